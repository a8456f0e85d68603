"""Standing in for the browser: what it would be sent, and what it would send."""

import json

import numpy as np

from skgrf import ActiveLearner, KernelCRF, QueryStrategy


class InOrder(QueryStrategy):
    def scores(self, state):
        return -state.candidates


def start_tagging(journal=None, lengths=(3, 3, 3), constraints=None):
    pool = [np.arange(float(length))[:, None] + k for k, length in enumerate(lengths)]
    crf = KernelCRF(max_cliques=2, constraints=constraints, random_state=0)
    return ActiveLearner(crf, InOrder(), journal=journal).fit(pool)


def shown(widget):
    """Return all that the kernel has sent, as it would arrive."""
    panel = widget._panel
    page = panel.question | panel.editor | {"content": panel.item}
    page |= {"advice": panel.advice}
    return json.loads(json.dumps(page, ensure_ascii=False).encode())


class Page:
    """The part of `_panel.js` that routes keys, with a clock. It may lag."""

    def __init__(self, widget):
        self.widget, self.time = widget, 1000.0
        self.text, self.is_in_field, self.is_selected = "", False, False
        self.view, self._returned = {}, []
        self.n_presses = 0
        widget._panel.observe(self._note_text, "editor")
        self.look()

    def __getitem__(self, name):
        return self.view[name]

    def _note_text(self, change):
        self._returned += filter(None, [change.new["typed"]])

    def look(self):
        """Draw what the kernel has sent."""
        view, returned, self._returned = shown(self.widget), self._returned, []
        if view["number"] != self.view.get("number"):
            self.shown_at = self.time
        self.view = view
        for text in returned:
            self.is_selected = not (self.text or view["has_draft"])
            self.text, self.is_in_field = f"{text} {self.text}".strip(), True
        return self

    def read(self):
        """Take the time to read the page."""
        self.look().time += 1
        return self

    def send(self, action, **details):
        times = {"time": self.time, "shown_at": self.shown_at}
        message = {"action": action, "text": self.text, "version": self["version"]}
        if action != "type" and "Arrow" not in details.get("key", ""):
            self.text, self.is_in_field, self.is_selected = "", False, False
        self.widget._panel._handle_custom_msg(message | times | details, [])

    def do(self, action, **details):
        """Read the page, click, and see the result."""
        self.n_presses += 1
        self.read().send(action, **details)
        return self.look()

    def type(self, *keys):
        """Press keys with care. A name in brackets is one key, and so is a line end."""
        for key in _keys(keys):
            self.read()._press(key)
        return self.look()

    def burst(self, *keys, gap=0.1, lags=True):
        """Press keys quickly, and if the page `lags`, before it is drawn again."""
        for key in _keys(keys):
            self._press(key)
            if not lags:
                self.look()
            self.time += gap
        return self.look()

    def _press(self, key):
        self.n_presses += 1
        is_key = not (self.text or self.is_in_field)
        is_known = key in self.view.get("keys", [])
        if "has_spans" in self.view:
            is_known = key == "Backspace" or len(key.strip()) == 1
        if key == "Escape":
            self.text = ""
            self.send("clear")
        elif key == "Skip" or (key == "Undo" and not self.text):
            self.send(key.lower())
        elif key in ("ArrowUp", "ArrowDown"):
            self.text and self.send("press", key=key)
        elif "Arrow" in key:
            self.text or self.send("press", key=key)
        elif key == "Enter" or (is_key and is_known):
            self.send("press", key=key)
        elif key == " " and is_key:
            self.is_in_field = True
        elif key != "Undo":
            kept = "" if self.is_selected else self.text
            self.text = kept[:-1] if key == "Backspace" else kept + key
            self.is_in_field, self.is_selected = True, False
            self.send("type")

    def give(self, label):
        return self.do("click", name=str(label))

    def add(self, name):
        return self.type(" ", name, ["ArrowUp"], "\n")

    def history(self, search="", page=0):
        self.do("history", search=[search, page])
        return json.loads(json.dumps(self.widget._panel.history))

    @property
    def keys(self):
        return {each["name"]: each["key"] for each in self["classes"]}

    @property
    def names(self):
        return list(self.keys)

    def having(self, state):
        return [each["name"] for each in self["classes"] if each.get(state)]

    @property
    def tags(self):
        return [word.get("tag", "") for word in self["words"]]


def _keys(parts):
    return ["Enter" if key == "\n" else key for part in parts for key in part]


def labels_of(learner):
    labels = [learner._session.ledger.label_of(row) for row in learner.labeled_]
    return dict(zip(learner.labeled_.tolist(), labels, strict=True))
