"""The labelling widget: the page's messages in, and what it draws out."""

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
    read_person,
    session_of,
    stop_lookaheads,
)
from skgrf.exceptions import JournalError
from skgrf.notebook.widget._content import as_text, error_text
from skgrf.notebook.widget._controller import Controller
from skgrf.notebook.widget._editors import Editor
from skgrf.notebook.widget._items import ItemView
from skgrf.notebook.widget._modes import count_labeled, modes_for, unfinished_rows

# No one reads an item this fast, so an earlier key was meant for the one before.
_READING_SECONDS = 0.4
_TOO_SOON = "A key or click came too soon to be meant for this item, and was ignored."
# The editor's method for an action, and the entries of the message that it takes.
_EDITS = {
    "press": ["key"],
    "click": ["name"],
    "select": ["first", "last", "is_resize"],
    "add": [],
    "save": [],
    "save_own": [],
}


class _Panel(anywidget.AnyWidget):
    """The part that runs in the browser. It puts whatever it is sent in as text."""

    _esm = Path(__file__).with_name("_panel.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("_panel.css").read_text(encoding="utf-8")
    question = traitlets.Dict().tag(sync=True)  # changes with the row
    item: traitlets.List = traitlets.List().tag(sync=True)
    editor = traitlets.Dict().tag(sync=True)  # changes with each key
    # Sent after the question, so that the person need not wait for the stopping rules.
    advice = traitlets.Unicode().tag(sync=True)
    history = traitlets.Dict().tag(sync=True)  # empty while it is closed


class LabelingWidget(ipywidgets.VBox):
    """Show a learner's queries in a notebook, and teach it the answers.

    Click a class, or click the widget once and use the keys: Enter accepts the
    suggestion, a digit gives its button's class, and letters find a class by name.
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
    by : str or int, default=None
        Who is answering. The answers are then that person's votes, and no one else's
        are shown. Without it they are the owner's, who sees the votes and can settle
        them in the Review tab.
    classes : list, default=None
        Classes or tags to offer from the start, in the order of their keys. More can
        be added, unless the learner's own `classes` forbids it.
    budget : int, default=None
        The number of labels in all, or of votes `by` the person, that the progress bar
        aims at.
    stop : callable or list of callable, default=None
        Rules as for `ActiveLearner.run`. The widget says when one of them or the
        budget is met, and lets the person go on.
    mode : {"query", "certify", "audit", "review"}, default=None
        The tab to start in: the learner's queries, the rows of its latest `certify` or
        `audit`, or its `suspects`. By default the audit if it has pending rows, else a
        job that is not done, else the queries. Numbers and tags have no audit, and
        sequences have only the queries.
    suggest : bool, default=True
        Whether to put the likeliest classes first, and to fill in predicted tags and
        entities for the person to confirm. Rows that count as evidence get none.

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
        by: Any = None,
        classes: Any = None,
        budget: int | None = None,
        stop: Any = None,
        mode: str | None = None,
        suggest: bool = True,
    ) -> None:
        if not isinstance(learner, ActiveLearner):
            raise TypeError(f"learner must be an ActiveLearner, not {learner!r}.")
        if budget is not None:
            check_count("budget", budget, 1)
        if not isinstance(suggest, bool):
            raise TypeError(f"suggest must be True or False, not {suggest!r}.")
        session = session_of(learner)
        if mode == "certify" and not session.ledger.jobs:
            raise ValueError("There is no job yet. Call learner.certify first.")
        modes = [None, *modes_for(session)]
        check_option(f"mode, for {session.kind.description},", mode, modes)
        self._budget, self._rules = budget, as_rules(stop)
        self._panel, output = _Panel(), ipywidgets.Output()
        view = ItemView(items, session, output)
        person = read_person(by, session.ledger)
        self._controller = Controller(learner, view, classes, suggest, person)
        self._controller.start(mode)
        self._search: list | None = None  # the text and page of an open history
        # Each message names the version of the page that the person had before them.
        self._version = 0
        self._oldest = 0  # that may be answered: since then, no new row and no error
        self._ignored_at = 0.0  # the time of the last key that was ignored
        super().__init__([self._panel, output])
        self.add_class("skgrf-labeling")
        output.add_class("skgrf-output")
        self._panel.on_msg(self._receive)
        if (shell := get_ipython()) is not None:  # once, however many widgets there are
            shell.events.register("pre_run_cell", stop_lookaheads)
        self._show()

    def __repr__(self) -> str:
        session = session_of(self._controller.learner)
        done, n_rows = count_labeled(session), session.model.n_rows
        return f"<LabelingWidget: {done:,} of {n_rows:,} rows labelled>"

    def close(self) -> None:
        """Remove the widget, and end its work in the background."""
        if hasattr(self, "_controller"):  # also called after a refusal in __init__
            self._controller.lookahead.stop()
        super().close()

    def refresh(self) -> None:
        """Catch up with changes that other cells have made to the learner."""
        self._controller.start()
        self._show()

    def _display_(self) -> Any:
        """Give marimo the panel alone, since it shows no other kind of widget."""
        return self._panel

    # Taking the page's messages.

    def _receive(self, panel: _Panel, message: dict, buffers: list) -> None:
        controller = self._controller
        ledger, n_steps = controller.session.ledger, controller.session.ledger.n_steps
        try:
            self._show(**self._handle(message))
            controller.prepare()  # only here, or a cell's rest would run beside it
        except (Exception, KeyboardInterrupt) as error:  # no one would see a traceback
            controller.lookahead.stop()
            is_saved = ledger.n_steps > n_steps
            typed = "" if is_saved else _taken_text(message)
            self._show(**_explain(error, is_saved), typed=typed)

    def _handle(self, message: dict) -> dict[str, Any]:
        """Do what was asked if it was meant, and return what to tell the person."""
        controller, action = self._controller, message["action"]
        has_edits = controller.editor is not None and bool(controller.editor.edits)
        dropped = "Your changes to the item that was open were not saved." * has_edits
        if action == "history":
            self._search = message["search"]
        if action == "switch":
            controller.start(message["mode"])
            return {"note": dropped}
        elif action == "take_over":
            controller.take_over()
            return {"note": "You can go on here. This may be a new item, so read it."}
        elif not controller.is_current:
            return self._catch_up(is_typing=action == "type")
        elif action == "history":
            self._show_history()
        elif action == "open":
            controller.open(message["row"])
            return {"note": dropped}
        elif action == "explain":
            note = controller.explain() if controller.has_reasons else ""
            return {"note": note, "typed": message["text"]}
        elif action != "clear" and not self._is_meant(message):
            return self._ignore(message)
        elif action == "undo":
            return {"note": controller.undo()}
        elif action == "forget":
            controller.forget(message["row"])
            return {"note": f"This item has no label now. {dropped}".strip()}
        elif action == "audit":
            controller.start_audit(message["n_rows"])
        elif action == "end_audit":
            controller.end_audit()
        elif action == "skip" and controller.row is not None:
            controller.skip()
            return {"note": dropped}
        elif controller.editor is not None:
            return self._edit(controller.editor, message)
        return {}

    def _is_meant(self, message: dict) -> bool:
        """Tell whether the person can have known what the action does now."""
        action, editor = message["action"], self._controller.editor
        is_seen = message["version"] == self._version
        if message["version"] < self._oldest:
            return False
        if action == "undo":  # a saved step is taken back only once its name was shown
            return is_seen or bool(editor and editor.edits)
        # A pause is needed after an ignored key too, or the end of a burst would count.
        pause = message["time"] - max(message["shown_at"], self._ignored_at)
        return action in ("audit", "end_audit") or pause >= _READING_SECONDS

    def _ignore(self, message: dict) -> dict[str, Any]:
        editor, self._ignored_at = self._controller.editor, message["time"]
        if editor is not None:
            editor.type("" if _taken_text(message) else message["text"])
        if message["action"] == "type":  # it stays in the field, for a later Enter
            return {}
        error, last = _TOO_SOON, self._controller.undo_text
        if last and not (
            editor and editor.edits
        ):  # a name's first key may have saved it
            error += f" Last saved: {last}. Press Undo to take that back."
        is_edit = message["text"] or message.get("key", "Enter") != "Enter"
        if editor is not None and editor.has_draft and is_edit:
            editor.mistake = editor.mistake or error  # the next keys count on it
        earlier = self._panel.editor
        if earlier["error"] and message["version"] < self._oldest:  # not yet seen
            return {name: earlier[name] for name in ("error", "detail", "remedy")}
        return {"error": error}

    def _edit(self, editor: Editor, message: dict) -> dict[str, Any]:
        action, typed = message["action"], _taken_text(message)
        if action in ("clear", "select"):
            editor.clear()
        if message["text"] != editor.text:
            editor.type(message["text"])
        if action not in _EDITS:
            return {}
        try:
            if editor.mistake:
                raise ValueError(editor.mistake)
            is_seen = message["version"] == self._version or action in ("add", "click")
            if typed and not (is_seen or editor.is_unambiguous()):
                raise ValueError("Several names match. Check the marked one.")
            label = getattr(editor, action)(*(message[e] for e in _EDITS[action]))
        except ValueError as error:
            # Typed text comes back to the field, and so holds up the keys by itself.
            if editor.has_draft and not typed and action == "press":
                editor.mistake = str(error)
            return {"error": f"Nothing was saved. {error}", "typed": typed}
        if label is not None:
            self._controller.answer(label)
        return {}

    def _catch_up(self, is_typing: bool) -> dict[str, Any]:
        controller, row = self._controller, self._controller.row
        controller.start()
        error = "Nothing was saved, because the labels were changed elsewhere. "
        if controller.row == row:
            return {"error": f"{error}Please answer again."}
        error += "This is a new item: read it before you answer."
        if is_typing and controller.editor:  # the rest of the text is for the old item
            controller.editor.mistake = error
        return {"error": error}

    # Drawing the page.

    def _show(self, **notice: Any) -> None:
        controller, panel = self._controller, self._panel
        controller.follow_cursor()
        editor = controller.editor
        is_new = panel.question.get("number") != controller.n_opened
        self._version += 1
        if editor is not None and editor.mistake:
            notice |= {"error": f"{editor.mistake} Press Esc to go on.", "remedy": "OK"}
        if is_new or (notice.get("error") and notice.get("remedy") != "OK"):
            self._oldest = self._version
        texts = dict.fromkeys(["note", "error", "detail", "typed"], "")
        texts |= {"remedy": "Go on" * controller.is_stuck, "undo": controller.undo_text}
        with panel.hold_sync():
            if is_new:
                panel.question = self._question()
            panel.item = controller.content or panel.question.get("content", [])
            panel.editor = (editor.view() if editor else {}) | {
                **{name: as_text(text) for name, text in (texts | notice).items()},
                "version": self._version,
                "has_draft": editor is not None and editor.has_draft,
            }
        if is_new:
            self._show_history()
            controller.lookahead.stop_if_stale(controller.row)
            advice = self._when_to_stop(), panel.question.get("advice", "")
            panel.advice = as_text(" ".join(advice).strip())

    def _question(self) -> dict[str, Any]:
        controller, session = self._controller, self._controller.session
        page = controller.mode.page(controller.row)
        row, label, journal = controller.row, controller.label, session.journal
        if journal is not None:
            offer_journal(journal.path)
        if row is not None:
            title = "R" + controller.view.name_of(row)[1:]
            if label is None and session.ledger.has_skip(row, controller.by):
                title += ", now skipped"
            elif label is not None and session.kind.lengths is None:
                title += f", now labelled {controller.history.label_text(row, label)}"
            page["title"] = title
            if controller.by is None and (votes := controller.history.votes_text(row)):
                page["votes"] = votes
        done, goal, progress = controller.mode.progress(self._budget)
        return page | {
            "number": controller.n_opened,
            "row": row,
            "mode": controller.mode.name,
            "modes": list(modes_for(session)),
            "has_label": label is not None,
            "has_reasons": controller.has_reasons,
            "done": done,
            "goal": goal,
            "progress": progress,
            "unfinished": [
                each for each in unfinished_rows(session, controller.by) if each != row
            ],
            "journal": journal and as_text(Path(journal.path).name),
        }

    def _show_history(self) -> None:
        search, history = self._search, self._controller.history
        self._panel.history = {} if search is None else history.page(*search)

    def _when_to_stop(self) -> str:
        controller = self._controller
        if controller.mode.name != "query":
            return ""
        if (
            self._budget
            and count_labeled(controller.session, controller.by) >= self._budget
        ):
            return "The budget is used up."
        try:
            rule = first_to_stop(self._rules, controller.learner)
        except Exception as error:  # labelling can go on without it
            return f"A stopping rule failed. {error_text(error)}"
        name = getattr(rule, "__name__", rule)
        return "" if rule is None else f"You can stop, says {name}."


def _taken_text(message: dict) -> str:
    """Return the text that the page emptied its field of, to send the message."""
    is_taken = message["action"] in ("add", "click", "save")
    return message["text"] if is_taken or message.get("key") == "Enter" else ""


def _explain(error: BaseException, is_saved: bool) -> dict[str, str]:
    """Say what happened, whether the answer was saved, and which button to press."""
    saved = "Your answer was saved." if is_saved else "Nothing was saved."
    if type(error) is ValueError and not is_saved:
        return {"error": f"{saved} {error}"}
    cause, remedy = "Something went wrong in the program.", "Go on"
    if isinstance(error, JournalError):
        cause, remedy = "The file of labels is in use elsewhere.", "Take over"
    elif isinstance(error, OSError) and not is_saved:
        cause = "The file of labels cannot be written. Check its disk and folder."
    elif isinstance(error, KeyboardInterrupt):
        cause = "The work was interrupted."
    text = f"{saved} {cause} Press “{remedy}” to continue here."
    return {"error": text, "detail": error_text(error), "remedy": remedy}
