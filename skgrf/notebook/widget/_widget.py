"""The labelling widget."""

from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets
from IPython import get_ipython

from skgrf._parameters import check_count, check_option
from skgrf.active import (
    ActiveLearner,
    as_rules,
    first_to_stop,
    offer_journal,
    session_of,
    stop_lookaheads,
    take_over_journal,
)
from skgrf.exceptions import JournalError
from skgrf.labels import new_class, read_number
from skgrf.notebook.widget._accuracy import AccuracyGauge, has_accuracy
from skgrf.notebook.widget._classes import note_of_fragment
from skgrf.notebook.widget._content import as_text
from skgrf.notebook.widget._controller import Controller
from skgrf.notebook.widget._history import history_page
from skgrf.notebook.widget._items import ItemView
from skgrf.notebook.widget._keys import key_name, tool_keys
from skgrf.notebook.widget._modes import MODES, count_labeled, latest_audit
from skgrf.notebook.widget._search import found_so_far
from skgrf.notebook.widget._steps import Record, describe, label_text
from skgrf.notebook.widget._turns import Turns

_ARROWS = {"ArrowLeft": -1, "ArrowRight": 1}
_ADVICE = {
    "audit": "An audit measures the predictions on rows drawn at random. A row that "
    "you skip counts against them.",
    "review": "The labels that the others bear out least come first. Stop when they "
    "are no longer wrong.",
}


class _Panel(anywidget.AnyWidget):
    """The part that runs in the browser. It puts whatever it is sent in as text."""

    _esm = Path(__file__).with_name("_panel.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("_panel.css").read_text(encoding="utf-8")
    question = traitlets.Dict().tag(sync=True)
    # Sent after the question, so that the person need not wait for it.
    estimate = traitlets.Unicode().tag(sync=True)
    history = traitlets.Dict().tag(sync=True)  # empty while it is closed


class LabelingWidget(ipywidgets.VBox):
    """Show a learner's queries in a notebook, and teach it the answers.

    Click a class, or click the widget once and use the keys shown on the buttons.
    For a regression, type a number. For several labels, switch tags on and save them.
    Give the learner a `journal`, or the labels last only as long as the kernel.

    Parameters
    ----------
    learner : ActiveLearner
        A fitted learner, which the widget changes.
    items : array-like, DataFrame, dict or callable, default=None
        What to show of each row of the pool, in the pool's order. A pool with ids also
        takes a dict by id, and one of node ids a pandas index. A function gets the row
        number, and may print, plot, or return anything that a notebook can display.
        By default, the pool's own row.

        A string is shown as text, and a table's row or a dict as a table. A 2-D or
        3-D array, a Pillow image, the `pathlib.Path` or the bytes of an image file
        are shown as a picture.
    classes : list, default=None
        Classes or tags to offer from the start, in the order of their keys. More can
        be added, unless the learner's own `classes` forbids it.
    budget : int, default=None
        The number of labels in all that the progress bar aims at.
    stop : callable or list of callable, default=None
        Rules as for `ActiveLearner.run`. The widget says when one of them or the
        budget is met, and lets the person go on.
    mode : {"query", "audit", "review"}, default=None
        The tab to start in: the learner's queries, the rows of its latest audit, or
        its `suspects`. By default the audit if it has pending rows, else the queries.
        Numbers and tags have no audit, and sequences have only the queries.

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
        mode: str | None = None,
    ) -> None:
        if not isinstance(learner, ActiveLearner):
            raise TypeError(f"learner must be an ActiveLearner, not {learner!r}.")
        if budget is not None:
            check_count("budget", budget, 1)
        self._controller = Controller(learner, classes)
        kind = "sequences" if self._controller.task == "classification" else "this task"
        name = "mode" if self._modes == list(MODES) else f"mode, for {kind},"
        check_option(name, mode, [None, *self._modes])
        self._budget, self._rules = budget, as_rules(stop)
        self._panel, self._output = _Panel(), ipywidgets.Output()
        self._view = ItemView(items, self._controller.session, self._output)
        self._gauge, self._turns = AccuracyGauge(), Turns()
        self._search: tuple[str, int] | None = None  # and page, of an open history
        # The row and position of a key that tagged nothing, while it may mislead.
        self._slip: tuple[int, int] | None = None
        self._n_audits = len(learner.audits_)
        self._controller.switch(mode or ("audit" if self._is_auditing() else "query"))
        super().__init__([self._panel, self._output])
        self.add_class("skgrf-labeling")
        self._output.add_class("skgrf-output")
        self._panel.on_msg(self._receive)
        if (shell := get_ipython()) is not None:  # once, however many widgets there are
            shell.events.register("pre_run_cell", stop_lookaheads)
        self._show()

    def __repr__(self) -> str:
        n_rows = self._controller.session.model.n_rows
        n_labeled = count_labeled(self._controller.learner)
        return f"<LabelingWidget: {n_labeled:,} of {n_rows:,} rows labelled>"

    def close(self) -> None:
        """Remove the widget, and end its work in the background."""
        if hasattr(self, "_controller"):  # also called after a refusal in __init__
            self._controller.lookahead.stop()
        super().close()

    def _display_(self) -> Any:
        """Give marimo the panel alone, since it shows no other kind of widget."""
        return self._panel

    def refresh(self) -> None:
        """Catch up with changes that other cells have made to the learner."""
        self._catch_up()
        self._show(is_break=True)

    @property
    def _modes(self) -> list[str]:
        model = self._controller.session.model
        if model.kind.lengths is not None:
            return ["query"]
        return (
            list(MODES) if model.kind.name == "classification" else ["query", "review"]
        )

    @property
    def _noun(self) -> str:
        return "tag" if self._controller.task == "multilabel" else "class"

    def _catch_up(self, mode: str | None = None) -> None:
        controller = self._controller
        session = session_of(controller.learner)
        # First, so that items that no longer fit the pool leave the widget behind.
        self._view = self._view.of_session(session)
        if session is not controller.session:
            self._gauge = AccuracyGauge()
        has_new_audit = len(session.ledger.draws) > self._n_audits
        self._n_audits = len(session.ledger.draws)
        is_due = has_new_audit and self._is_auditing()
        controller.switch(mode or ("audit" if is_due else controller.mode.name))

    def _is_auditing(self) -> bool:
        audit = latest_audit(self._controller.learner)
        return audit is not None and len(audit.pending) > 0

    def _receive(self, panel: _Panel, message: dict, buffers: list) -> None:
        try:
            self._handle(self._read_key(message))
            # Only here, since the rest of a cell would run beside it.
            self._controller.prepare()
        except KeyboardInterrupt:
            self._controller.lookahead.stop()
            self._controller.row = None
            self._show(error="Interrupted.", has_estimate=False, is_interrupted=True)
        except Exception as error:  # a callback's traceback would be seen by no one
            self._show(
                error=_explain(error),
                is_locked_out=isinstance(error, JournalError),
                typed=as_text(message.get("text", "")),
            )

    def _read_key(self, message: dict) -> dict:
        """Turn a key into an action. The page may not yet know a new class's key."""
        if message["action"] != "key":
            return message
        key, keys = message["key"], self._controller.keys
        meanings: dict[str, dict] = {
            key: {"action": tool} for tool, key in tool_keys(keys).items()
        }
        for label, each in keys.items():
            meanings[each] = {"action": "label", "label": label}
        for each, shift in _ARROWS.items():
            position = self._controller.position + shift
            meanings[each] = {"action": "move", "position": position}
        return message | meanings.get(key, {})

    def _handle(self, message: dict) -> None:
        controller, action = self._controller, message["action"]
        if action == "take_over":
            self._take_over()
        elif action == "switch":
            self._catch_up(message["mode"])
            self._show(is_break=True)
        elif action == "history":
            is_open = message["open"]
            self._search = (message["search"], message["page"]) if is_open else None
            if controller.is_current:
                self._show_history()
            else:
                self.refresh()
        elif not controller.is_current:
            self._catch_up()
            self._show(error="Another cell changed the learner. Please answer again.")
        elif not self._is_meant(action, message["turn"]):
            self._turns.refuse(message["turn"])
            question = self._panel.question
            n_ignored = question["n_ignored"] + 1
            self._panel.question = question | {"n_ignored": n_ignored}
        else:
            row, keys = controller.row, controller.keys
            chosen = controller.chosen
            note = self._act(message) + _moved_keys(keys, controller.keys, self._noun)
            is_toggle = action == "label" and chosen != controller.chosen
            if (
                is_toggle
                and row == controller.row
                and not self._panel.question["error"]
            ):
                # The item stays as it is, and where it was scrolled to.
                self._panel.question = (
                    self._panel.question | self._tags() | {"note": ""}
                )
                return
            # A refit for each tag of a sequence would hold up the typing.
            is_sequence = controller.session.model.kind.lengths is not None
            self._show(note, has_estimate=not is_sequence or row != controller.row)

    def _is_meant(self, action: str, turn: int) -> bool:
        """Tell whether the person knew, at this turn, what the action now does."""
        turns = self._turns
        if action == "undo" and not self._controller.can_undo_unseen:
            return turns.is_latest(turn)
        if action == "audit":  # a second click must not draw a second one
            return turns.is_latest(turn)
        if action in ("undo", "open"):
            return turns.is_unbroken(turn)
        return turns.showed_open_row(turn)

    def _act(self, message: dict) -> str:
        """Do what was asked, and return what to tell the person."""
        controller, action = self._controller, message["action"]
        if action in ("open", "move", "undo"):
            self._slip = None
        if action == "key":
            if controller.row is not None:
                self._slip = self._slip or (controller.row, controller.position)
            raise ValueError(f"No {self._noun} has the key {key_name(message['key'])}.")
        if action == "open":
            controller.open(message["row"])
            return ""
        if action == "audit":
            check_count("The number of rows", message["n_rows"], 1)
            controller.lookahead.stop()
            controller.learner.audit(message["n_rows"])
            self._catch_up()
            return ""
        if action == "undo":
            if controller.undoable is not None:
                return f"Undone: {self._describe(controller.undo())}."
            if not controller.steps:
                return "There is nothing to undo."
            return "Only learner.undo() takes back a batch, or an absent id's label."
        if controller.row is None:
            return ""
        if action == "move":
            controller.move(message["position"])
        elif action == "skip":
            controller.skip()
        elif action == "save":
            controller.answer(controller.chosen)
        elif action == "number":
            if not message["text"].strip():
                raise ValueError("Type a number first, or skip the row.")
            controller.answer(read_number(message["text"]))
        else:
            return self._answer(message)
        return ""

    def _answer(self, message: dict) -> str:
        controller = self._controller
        classes, position = list(controller.keys), controller.position
        if message["action"] == "new":
            known = controller.session.known._replace(classes=tuple(classes))
            label = new_class(message["text"], known, self._noun)
        elif "index" in message:
            label = self._turns.classes[message["turn"]][message["index"]]
        else:
            label = message["label"]
        if controller.task == "multilabel":
            is_on = message["action"] == "new" or label not in controller.chosen
            controller.switch_tag(label, is_on)
        else:
            self._gauge.note_answer(controller.answer(label), position)
        return note_of_fragment(label, classes, self._noun)

    def _take_over(self) -> None:
        session = self._controller.session
        assert session.journal is not None
        take_over_journal(session.journal.path)
        session.catch_up()
        self._catch_up()
        self._show("This widget has the journal, with every label.", is_break=True)

    def _describe(self, record: Record) -> str:
        name = self._controller.name_of(record["row"])
        return as_text(describe(record, name, self._controller.task))

    def _tags(self) -> dict[str, Any]:
        chosen = self._controller.chosen
        return {
            "chosen": [k for k, c in enumerate(self._controller.keys) if c in chosen]
        }

    def _show(
        self,
        note: str = "",
        *,
        error: str = "",
        is_break: bool = False,
        has_estimate: bool = True,
        **details: Any,
    ) -> None:
        controller, session = self._controller, self._controller.session
        if session.journal is not None:
            offer_journal(session.journal.path)
        is_break = is_break or bool(error)
        turn = self._turns.add(controller.row, list(controller.keys), is_break=is_break)
        try:
            item = self._view.show(
                controller.row, controller.position, controller.label
            )
        except Exception as failure:  # the row can still be skipped
            item = {}
            error = error or f"This item cannot be shown. {_explain(failure)}"
        error = f"{error} {self._note_of_slip(item.get('tokens'))}".strip()
        last = controller.undoable
        done, goal, progress = controller.mode.progress(controller.steps, self._budget)
        self._panel.question = {
            **item,
            **self._heading(),
            **self._tags(),
            **details,
            "task": controller.task,
            "found": found_so_far(controller.learner),
            "turn": turn,
            "row": controller.row,
            "mode": controller.mode.name,
            "modes": self._modes,
            "open": controller.row is not None,
            "is_revising": controller.is_revising,
            "classes": [
                {"name": as_text(label), "key": key, "count": controller.counts[label]}
                for label, key in controller.keys.items()
            ],
            "keys": tool_keys(controller.keys),
            "can_add": not session.answers.known.fixed,
            "can_undo": last is not None,
            "undo": "" if last is None else self._describe(last),
            "done": done,
            "progress": progress,
            "unfinished": [r for r in controller.unfinished if r != controller.row],
            "goal": goal,
            "journal": session.journal and as_text(Path(session.journal.path).name),
            "note": as_text(note).strip(),
            "error": as_text(error),
            "n_ignored": 0,
        }
        self._show_history()
        if has_estimate:
            controller.lookahead.stop_if_stale(controller.row)
            self._panel.estimate = self._estimate().strip()

    def _note_of_slip(self, tokens: list[dict] | None) -> str:
        """Go on telling of a lost key: one who types ahead is now a word out."""
        if not tokens or self._slip is None or self._slip[0] != self._controller.row:
            self._slip = None
            return ""
        position = self._slip[1]
        if position == self._controller.position:
            return ""
        word = tokens[position]["text"]
        return f"A key gave no tag at “{word}”. Check the tags from there on."

    def _show_history(self) -> None:
        search = self._search
        self._panel.history = (
            {}
            if search is None
            else history_page(self._controller, self._view, *search)
        )

    def _heading(self) -> dict[str, Any]:
        controller = self._controller
        if controller.row is None:
            return controller.mode.ending()
        title, label = _capital(controller.name_of(controller.row)), controller.label
        if controller.is_revising and label is None:
            title += ", now skipped"
        elif controller.is_revising and controller.session.model.kind.lengths is None:
            title += f", now labelled {label_text(label, controller.task)}"
        return {"title": as_text(title)}

    def _estimate(self) -> str:
        controller = self._controller
        if controller.mode.name in _ADVICE:
            return _ADVICE[controller.mode.name]
        text = ""
        try:
            if has_accuracy(controller):
                self._gauge.foresee(controller)
                text = self._gauge.text(controller)
        except Exception as error:  # labelling can go on without it
            text = f"No estimate of the accuracy. {_explain(error)}"
        if self._budget and count_labeled(controller.learner) >= self._budget:
            return f"{text} The budget is used up."
        try:
            rule = first_to_stop(self._rules, controller.learner)
        except Exception as error:
            return f"{text} A stopping rule failed. {_explain(error)}"
        name = getattr(rule, "__name__", rule)
        return as_text(text if rule is None else f"{text} You can stop, says {name}.")


def _moved_keys(before: dict[Any, str], after: dict[Any, str], noun: str) -> str:
    """Tell of the keys that a class named by a digit or a letter has moved."""
    old, new = (
        {f"The {noun} {label}": key for label, key in keys.items()}
        | {_capital(tool): key for tool, key in tool_keys(keys).items()}
        for keys in (before, after)
    )
    return "".join(
        f" {name} now has " + (f"the key {key_name(key)}." if key else "no key.")
        for name, key in new.items()
        if old.get(name, key) != key
    )


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _explain(error: Exception) -> str:
    kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
    return " ".join([f"{kind}{error}", *getattr(error, "__notes__", [])])
