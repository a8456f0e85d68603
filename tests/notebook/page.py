"""Standing in for the browser: what it would be sent, and what it would send."""

import json

import numpy as np

from skgrf import ActiveLearner, KernelCRF, QueryStrategy


class InOrder(QueryStrategy):
    def scores(self, state):
        return -state.candidates


def start_tagging(journal=None, lengths=(3, 3, 3)):
    pool = [np.arange(float(length))[:, None] + k for k, length in enumerate(lengths)]
    crf = KernelCRF(max_cliques=2, random_state=0)
    return ActiveLearner(crf, InOrder(), journal=journal).fit(pool)


def shown(widget):
    return json.loads(json.dumps(widget._panel.question, ensure_ascii=False).encode())


def press(widget, action, **details):
    message = {"action": action, "turn": shown(widget)["turn"]} | details
    widget._panel._handle_custom_msg(message, [])
    return shown(widget)


def type_ahead(widget, keys):
    """Press keys before the page has been drawn again."""
    turn = shown(widget)["turn"]
    return [press(widget, "key", key=key, turn=turn) for key in keys][-1]


def history(widget, search="", page=0):
    press(widget, "history", open=True, search=search, page=page)
    return json.loads(json.dumps(widget._panel.history))["lines"]


def keys_of(widget):
    return {each["name"]: each["key"] for each in shown(widget)["classes"]}


def names(widget):
    return list(keys_of(widget))


def labels_of(learner):
    labels = [np.asarray(each).tolist() for each in learner.labels_]
    return dict(zip(learner.labeled_.tolist(), labels, strict=True))
