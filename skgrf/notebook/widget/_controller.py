"""What the widget's buttons do to the learner, with no browser in sight."""

import warnings
from typing import Any

import numpy as np

from skgrf._parameters import check_count
from skgrf._values import plain
from skgrf.active import (
    ActiveLearner,
    Lookahead,
    Person,
    Record,
    can_explain,
    labels_behind,
    session_of,
    take_over_journal,
)
from skgrf.labels import Labels, TagSets
from skgrf.notebook.widget._classes import listed_classes
from skgrf.notebook.widget._content import error_text
from skgrf.notebook.widget._editors import ClassEditor, Editor, Question, TagEditor
from skgrf.notebook.widget._history import History
from skgrf.notebook.widget._items import ItemView
from skgrf.notebook.widget._modes import (
    Mode,
    QueryMode,
    is_evidence,
    is_unfinished,
    label_for,
    modes_for,
    pending_rows,
)
from skgrf.notebook.widget._sequence_editors import SpanEditor, WordEditor, scheme_of


class Controller:
    """The open row, its item and its editor.

    All that must outlast the kernel is read from the learner's history.
    """

    def __init__(
        self,
        learner: ActiveLearner,
        view: ItemView,
        classes: Any,
        suggest: bool,
        by: Person | None,
    ) -> None:
        self.learner, self.view, self._suggest = learner, view, suggest
        self._classes = list(classes) if hasattr(classes, "__next__") else classes
        self.session, self.lookahead = session_of(learner), Lookahead(learner, by)
        self.by = by
        # A subclass's own methods may know nothing of people.
        self._voter = {} if by is None else {"by": by}
        self.mode: Mode = QueryMode(learner, self.lookahead, by)
        self._n_audits = self._n_jobs = 0
        self.n_opened = 0  # counts up whenever the page needs a new question
        self.open(None)

    @property
    def is_current(self) -> bool:
        """Whether nothing else has changed the learner since the row was opened."""
        session = session_of(self.learner)
        return session is self.session and session.ledger.n_steps == self._n_steps

    @property
    def undoable(self) -> Record | None:
        """The last step, if it is one's own and of one row: no key undoes a batch."""
        ledger, step = self.session.ledger, self.session.ledger.last_step
        if step is None or step.action == "rename" or len(ledger.undoable) != 1:
            return None
        return ledger.in_force[-1][0] if set(step.people) == {self.by} else None

    @property
    def undo_text(self) -> str:
        """What Undo would take back, in words."""
        if self.editor is not None and self.editor.edits:
            return self.editor.edits[-1][0]
        return "" if self.undoable is None else self.history.describe(self.undoable)

    @property
    def label(self) -> Any:
        """The open row's saved label, or None."""
        return None if self.row is None else label_for(self.session, self.row, self.by)

    def start(self, mode: str | None = None) -> None:
        """Catch up with the learner, and go to a tab: by default to any new test."""
        self.lookahead.stop()
        session = session_of(self.learner)
        # First, so that items that no longer fit the pool leave the widget behind.
        self.view = self.view.of_session(session)
        self._listed = listed_classes(self._classes, self.learner)
        self.session, modes = session, modes_for(session)
        self.history = History(session, self.view, self._editor_type(), self.by)
        if len(session.ledger.draws) > self._n_audits and pending_rows(self.learner):
            mode = mode or "audit"
        jobs = self.learner.certifications_
        if len(jobs) > self._n_jobs and not jobs[-1].done:
            mode = mode or "certify"
        self._n_audits, self._n_jobs = len(session.ledger.draws), len(jobs)
        mode_type = modes.get(mode or self.mode.name, QueryMode)
        self.mode = mode_type(self.learner, self.lookahead, self.by)
        self._advance()

    def open(self, row: int | None, draft: Any = None) -> None:
        """Show a row, and start its editor from its label or else from `draft`."""
        self.row, self._n_steps = row, self.session.ledger.n_steps
        self.n_opened += 1
        self.is_stuck = row is not None  # until its editor is there
        self.editor: Editor | None = None
        self.has_reasons = False
        self._show_item()
        if row is None:
            return
        editor, label = self.history.editor, self.label
        label = draft if label is None else label
        words = self.view.words(row)
        question = Question(self.session, self._listed, row, words, label, by=self.by)
        if editor.takes_guess and self._may_suggest(row, label):
            question = self._with_suggestion(question)
            # The reasons are labels, and a person sees no one else's.
            self.has_reasons = self.by is None and can_explain(self.session.model)
        self.editor, self.is_stuck = editor(question), False
        self.follow_cursor()

    def _show_item(self, position: int = 0) -> None:
        """Read the open row's item. One that fails can still be skipped."""
        self._position, self._is_shown = position, True
        try:
            self.content = self.view.show(self.row, position)
        except Exception as error:
            skip = "Skip" if self.label is None else "Keep"
            text = f"This item cannot be shown. Press {skip}. ({error_text(error)})"
            self.content, self._is_shown = [{"kind": "lack", "text": text}], False

    def follow_cursor(self) -> None:
        """Show the item of a sequence's position, such as a picture of a letter."""
        cursor = self.editor.cursor if self.editor else 0
        if self.view.follows_cursor and cursor != self._position:
            self._show_item(cursor)

    def prepare(self) -> None:
        """Start on the next pick in the background."""
        if self.mode.name == "query" and self.row is not None and self.is_current:
            self.lookahead.start(self.row)

    def answer(self, label: Any) -> None:
        """Save the open row's label, and move on. A review also saves a kept one."""
        assert self.row is not None
        if label != self.label or self.mode.name == "review":
            self.learner.teach([self.row], Labels([self.row], [label]), **self._voter)
        self._advance()

    def skip(self) -> None:
        """Set the open row aside or keep its label, and move on."""
        if self.label is not None:
            self.answer(self.label)
        else:
            self.learner.skip(self.row, **self._voter)
            self._advance()

    def forget(self, row: int) -> None:
        """Take a row's label away, and ask for it again."""
        self.learner.forget(row, **self._voter)
        self.open(row)

    def undo(self) -> str:
        """Take back the last edit or step, and return what to tell the person."""
        if self.editor is not None and self.editor.edits:
            return f"Undone: {self.editor.take_back()}."
        if (record := self.undoable) is None:
            if not self.session.ledger.in_force:
                return "There is nothing to undo."
            return (
                "The last step was of several rows, of one that has left the pool, or "
                "someone else's. Only learner.undo() in a cell takes it back."
            )
        self.learner.undo()
        self.open(record["row"], record["label"])  # most of it may have been right
        return f"Undone: {self.history.describe(record)}."

    def explain(self) -> str:
        """Return in words which labels weigh most in the field at the open row."""
        assert self.row is not None
        self.lookahead.stop()
        return self.history.reasons_text(*labels_behind(self.session.model, self.row))

    def take_over(self) -> None:
        """Take the journal back, with the labels that others have added."""
        assert self.session.journal is not None
        take_over_journal(self.session.journal.path)
        self.session.catch_up()
        self.start()

    def start_audit(self, n_rows: int) -> None:
        """Draw an audit, and go to its first row."""
        check_count("The number of rows", n_rows, 1)
        if not len(self.session.answers.rows):
            raise ValueError("There is nothing to test yet. Label some rows first.")
        self.lookahead.stop()
        # The tab has said that each audit's confidence holds for it alone.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "This is audit number")
            self.learner.audit(n_rows)
        self.start("audit")

    def end_audit(self) -> None:
        """End the latest audit at its last answer, or cancel one that has none."""
        self.learner.audits_[-1].close()
        self.start("audit")

    def _editor_type(self) -> type[Editor]:
        """Choose the editor for the kind of label. Any kind can be typed."""
        kind = self.session.kind
        if kind.lengths is not None:
            return SpanEditor if scheme_of(self.session, self._listed) else WordEditor
        if kind.one_class_a_row:
            return ClassEditor
        return TagEditor if isinstance(kind, TagSets) else Editor

    def _advance(self) -> None:
        try:
            rows = self.mode.next_rows()
        except BaseException:
            self.open(None)  # the answered row must not be answered again
            self.is_stuck = True
            raise
        self.open(rows[0] if rows else None)

    def _may_suggest(self, row: int, label: Any) -> bool:
        """Tell whether a guess could help, and would sway no evidence or vote."""
        return (
            self._suggest
            and self._is_shown
            and self.mode.name in ("query", "certify")
            and (label is None or is_unfinished(self.session, label))
            # The model has learnt from another's answer, and would give it away.
            and (label is not None or not self.session.ledger.has_label(row))
            and self.session.model.labels_differ
            and not is_evidence(self.learner, row)
        )

    def _with_suggestion(self, question: Question) -> Question:
        model, rows = self.session.model, np.array([question.row])
        try:
            guess = plain(np.asarray(model.guesses(rows)[0]).tolist())
            if model.kind.lengths is not None:  # buttons stay put within a sentence
                return question._replace(guess=guess)
            chances = model.chances(rows)[0]
        except ValueError:  # such as fewer labels than neighbours
            return question
        order = model.answers.classes[np.argsort(-chances, kind="stable")].tolist()
        first = model.kind.classes_in(guess)
        return question._replace(guess=guess, ranking=(*first, *order))
