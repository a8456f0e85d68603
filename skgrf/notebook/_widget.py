"""The labelling widget."""

from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets
from IPython import get_ipython
from IPython.display import display

from skgrf._parameters import check_count
from skgrf.active import (
    ActiveLearner,
    as_rules,
    first_to_stop,
    item_getter,
    positions_of,
)
from skgrf.notebook._accuracy import AccuracyGauge
from skgrf.notebook._content import Content, as_content, as_text, is_word, with_figures
from skgrf.notebook._controller import Controller

# S, U and N are skip, undo and a new class.
_KEYS = "1234567890abcdefghijklmopqrtvwxyz"


class _Panel(anywidget.AnyWidget):
    """The part that runs in the browser. It puts whatever it is sent in as text."""

    _esm = Path(__file__).with_name("_panel.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("_panel.css").read_text(encoding="utf-8")
    question = traitlets.Dict().tag(sync=True)
    # Sent after the question, so that the person need not wait for it.
    estimate = traitlets.Unicode().tag(sync=True)


class LabelingWidget(ipywidgets.VBox):
    """Show a learner's queries in a notebook, and teach it the answers.

    Click a class, or click the widget once and use the keys shown on the buttons.
    Give the learner a `journal`, or the labels last only as long as the kernel.

    Parameters
    ----------
    learner : ActiveLearner
        A fitted learner, which the widget changes.
    items : array-like, DataFrame, dict or callable, default=None
        What to show of each row of the pool, in the pool's order. A pool of node ids
        also takes a dict or a pandas index of ids. A function gets the row number,
        and may print, plot, or return anything that a notebook can display.
        By default, the pool's own row.

        A string is shown as text, and a table's row or a dict as a table. A 2-D or
        3-D array, a Pillow image, the `pathlib.Path` or the bytes of an image file
        are shown as a picture.
    classes : list, default=None
        Classes to offer from the start, in the order of their keys. More can be
        added, unless the learner's own `classes` forbids it.
    budget : int, default=None
        The number of labels in all that the progress bar aims at.
    stop : callable or list of callable, default=None
        Rules as for `ActiveLearner.run`. The widget says when one of them or the
        budget is met, and lets the person go on.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skgrf import ActiveLearner
    >>> from skgrf.notebook import LabelingWidget
    >>> digits = load_digits()
    >>> learner = ActiveLearner().fit(digits.data)
    >>> LabelingWidget(learner, digits.images, classes=range(10))
    <LabelingWidget: 0 of 1,797 rows labelled>
    """

    def __init__(
        self,
        learner: ActiveLearner,
        items: Any = None,
        *,
        classes: Any = None,
        budget: int | None = None,
        stop: Any = None,
    ) -> None:
        if not isinstance(learner, ActiveLearner):
            raise TypeError(f"learner must be an ActiveLearner, not {learner!r}.")
        if budget is not None:
            check_count("budget", budget, 1)
        self._controller = Controller(learner, classes)
        self._items, self._budget, self._rules = items, budget, as_rules(stop)
        self._get_item = item_getter(items, self._controller.session.model)
        self._gauge = AccuracyGauge()
        self._turn = 0
        self._controller.advance()
        self._panel, self._output = _Panel(), ipywidgets.Output()
        super().__init__([self._panel, self._output])
        self.add_class("skgrf-labeling")
        self._panel.on_msg(self._receive)
        self._show()

    def __repr__(self) -> str:
        session = self._controller.session
        n_labels, n_rows = len(session.answers.rows), session.model.n_rows
        return f"<LabelingWidget: {n_labels:,} of {n_rows:,} rows labelled>"

    def refresh(self) -> None:
        """Catch up with changes that other cells have made to the learner."""
        self._controller.advance()
        self._get_item = item_getter(self._items, self._controller.session.model)
        self._show()

    def _receive(self, panel: _Panel, message: dict, buffers: list) -> None:
        # Anything else answers a question that is gone, as a second click does.
        if message.get("turn") != self._turn:
            return
        try:
            if self._controller.is_current:
                self._show(self._act(message))
            else:
                self.refresh()
                self._show(
                    error="Another cell changed the learner. Please answer again."
                )
        except Exception as error:  # a callback's traceback would be seen by no one
            self._show(error=_explain(error))

    def _act(self, message: dict) -> str:
        """Do what was asked, move on, and return what to tell the person."""
        controller, action = self._controller, message["action"]
        if action == "undo":
            if not controller.can_undo:
                return ""
            was_label = controller.session.ledger.label_of(
                controller.session.ledger.undoable[0]
            )
            row = controller.undo()
            if was_label is not None:
                self._gauge.note_undo()
            controller.advance(row)
            return "Undone."
        if controller.row is None:
            return ""
        row = controller.row
        if action == "skip":
            controller.advance(controller.skip())
            return f"Row {row} skipped."
        is_new = action == "new"
        label = (
            controller.read_class(message["text"])
            if is_new
            else controller.classes[message["index"]]
        )
        position = (
            None if controller.session.model.lengths is None else len(controller.draft)
        )
        controller.label(label)
        self._gauge.note_answer(controller, label, position)
        controller.advance()
        return f"Row {row} labelled {as_text(label)}"

    def _show(self, note: str = "", error: str = "") -> None:
        controller, session = self._controller, self._controller.session
        try:
            item = self._item()
        except Exception as failure:  # the row can still be skipped
            item, error = {}, f"This item cannot be shown. {_explain(failure)}"
        self._turn += 1
        names = [as_text(label) for label in controller.classes]
        self._panel.question = item | {
            "turn": self._turn,
            "title": self._title(),
            "open": controller.row is not None,
            "classes": [
                {"name": name, "key": key, "count": count}
                for name, key, count in zip(
                    names, _keys(names), controller.counts(), strict=True
                )
            ],
            "can_add": not session.answers.fixed,
            "can_undo": controller.can_undo,
            "n_labeled": len(session.answers.rows),
            "n_skipped": len(session.answers.skipped),
            "goal": int(self._budget or session.model.n_rows),
            "journal": session.journal and as_text(Path(session.journal.path).name),
            "note": note,
            "error": as_text(error),
        }
        self._panel.estimate = self._estimate()

    def _title(self) -> str:
        row, session = self._controller.row, self._controller.session
        if row is None:
            is_done = len(session.ledger.entries) == session.model.n_rows
            return "Every row is labelled or skipped" if is_done else "No row to show"
        ids = session.model.ids
        return f"Row {row}" + ("" if ids is None else f", node {as_text(ids[row])}")

    def _item(self) -> dict[str, Any]:
        """Return the row's content, and send what has none to the output area."""
        row = self._controller.row
        if get_ipython() is not None:  # elsewhere it prints terminal codes
            self._output.clear_output()
        if row is None:
            return {}
        failure = None
        with self._output:  # which would swallow an error
            try:
                item, figures = with_figures(lambda: self._get_item(row))
                item, tokens = self._split_sequence(item, row)
                return {"content": figures + _contents(item), "tokens": tokens}
            except Exception as error:
                failure = error
        raise failure or KeyboardInterrupt

    def _split_sequence(self, item: Any, row: int) -> tuple[Any, list[dict]]:
        """Return what to show of the next position, and a token for each position."""
        model = self._controller.session.model
        if model.lengths is None:
            return item, []
        draft, names = self._controller.draft, list(range(model.lengths[row]))
        if not callable(self._items) or isinstance(item, list):
            parts = positions_of(item, row, model)
            names = [p if is_word(p) else k for k, p in enumerate(parts)]
            item = None if is_word(parts[len(draft)]) else parts[len(draft)]
        labels = ["" if label is None else as_text(label) for label in draft]
        labels += [""] * (len(names) - len(draft))
        return item, [
            {"text": as_text(name), "label": label, "next": k == len(draft)}
            for k, (name, label) in enumerate(zip(names, labels, strict=True))
        ]

    def _estimate(self) -> str:
        controller = self._controller
        try:
            self._gauge.foresee(controller)
            text = self._gauge.text(controller)
        except Exception as error:  # labelling can go on without it
            text = f"No estimate of the accuracy. {_explain(error)}"
        if self._budget and len(controller.session.answers.rows) >= self._budget:
            return f"{text}. The budget is used up."
        try:
            rule = first_to_stop(self._rules, controller.learner)
        except Exception as error:
            return f"{text}. A stopping rule failed. {_explain(error)}"
        name = getattr(rule, "__name__", rule)
        return as_text(text if rule is None else f"{text}. You can stop, says {name}.")


def _keys(names: list[str]) -> list[str]:
    """Give each class a key while they last: its name if that is a free key."""
    free, keys = list(_KEYS), []
    for name in names:
        key = name.lower() if name.lower() in free else "".join(free[:1])
        free = [each for each in free if each != key]
        keys.append(key)
    return keys


def _contents(item: Any) -> list[Content]:
    content = None if item is None else as_content(item)
    if content is None and item is not None:
        display(item)
    return [] if content is None else [content]


def _explain(error: Exception) -> str:
    return " ".join(
        [f"{type(error).__name__}: {error}", *getattr(error, "__notes__", [])]
    )
