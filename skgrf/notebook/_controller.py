"""What the widget's buttons do, with no widget in sight."""

from numbers import Number
from typing import Any

import numpy as np

from skgrf.active import (
    ActiveLearner,
    matching,
    plain,
    session_of,
    tidy,
    whole_number,
)


class Controller:
    """The row in front of the person, and the classes to choose from.

    A sequence is labelled one position at a time, each as a step of its own.
    """

    def __init__(self, learner: ActiveLearner, classes: Any) -> None:
        self.learner = learner
        self.session = session_of(learner)
        self.classes: list = []  # changed only at its end, so that no key moves
        self.row: int | None = None
        self._n_steps = -1  # how many the learner had taken when `row` was chosen
        if isinstance(classes, str):
            raise TypeError(f"classes must be a list of labels, not {classes!r}.")
        self._offered = [] if classes is None else [plain(each) for each in classes]
        known = self.session.answers.classes.tolist()
        strange = [each for each in self._offered if each not in known]
        if strange and self.session.answers.fixed:
            raise ValueError(
                f"{strange[0]!r} is not among the learner's classes, {known}. Add it "
                "there, or leave classes out."
            )

    @property
    def is_current(self) -> bool:
        """Whether nothing else has changed the learner since `row` was chosen."""
        session = session_of(self.learner)
        return session is self.session and session.ledger.n_steps == self._n_steps

    @property
    def can_undo(self) -> bool:
        """Whether the last step is of one row. One key must not wipe out a batch."""
        return len(self.session.ledger.undoable) == 1

    @property
    def draft(self) -> list:
        """The labels of a sequence's positions, up to the last that has one."""
        assert self.row is not None
        return self._draft_of(self.row)

    def advance(self, row: int | None = None) -> None:
        """Go to `row`, or else to an unfinished sequence or the learner's next pick."""
        self.session, self.row = session_of(self.learner), None
        self._n_steps = self.session.ledger.n_steps
        self._list_classes()
        row = self._unfinished() if row is None else row
        self.row = self._pick() if row is None else row

    def label(self, label: Any) -> None:
        """Teach the row, or its next position."""
        assert self.row is not None
        lengths = self.session.model.lengths
        if lengths is not None:
            draft = [*self.draft, label]
            label = draft + [None] * (lengths[self.row] - len(draft))
        self.learner.teach([self.row], [label])

    def skip(self) -> int | None:
        """Set the row aside, or the rest of a sequence. Return the next row."""
        assert self.row is not None
        if self.session.ledger.label_of(self.row) is None:
            self.learner.skip(self.row)
        return self._pick()

    def undo(self) -> int | None:
        """Take back the last step, and return its row if that is open again."""
        row = int(self.learner.undo()[0])
        is_sequence = self.session.model.lengths is not None
        if is_sequence and self._is_unfinished(row):
            return row
        return None if row in self.session.ledger.entries else row

    def read_class(self, text: str) -> Any:
        """Return the class typed: a known one if it is only spelt otherwise."""
        if not tidy(text):
            raise ValueError("Type the name of the new class first.")
        found = matching(text, self.classes)
        if len(found) > 1:
            raise ValueError(f"{text!r} could be any of {found}. Use a button.")
        if found:
            return found[0]
        if not self.classes or not isinstance(self.classes[0], Number):
            return tidy(text)
        if whole_number(text) is None:
            raise ValueError(
                f"The classes are whole numbers, and {text!r} is not. Give the new "
                "class a number."
            )
        return whole_number(text)

    def counts(self) -> list[int]:
        """Return how many labels each of `classes` has."""
        answers = self.session.answers
        if answers.sequences:
            labels = [label for each in answers.sequences for label in each]
            return [labels.count(each) for each in self.classes]
        totals = np.bincount(answers.codes, minlength=len(answers.classes)).tolist()
        by_class = dict(zip(answers.classes.tolist(), totals, strict=True))
        return [by_class.get(each, 0) for each in self.classes]

    def _pick(self) -> int | None:
        return next(iter(self.learner.query().tolist()), None)

    def _list_classes(self) -> None:
        """Add classes in the order that they came, which a resumed session repeats."""
        answers = self.session.answers
        known = answers.classes.tolist()
        if answers.sequences:
            met = [plain(label) for each in answers.sequences for label in each]
        else:
            met = answers.labels.tolist()
        listed = self.learner.classes if answers.fixed else []
        listed = known if isinstance(listed, set) else [plain(each) for each in listed]
        wanted = dict.fromkeys([*self._offered, *listed, *met])
        while self.classes and self.classes[-1] not in wanted:
            self.classes.pop()  # a slip that was undone
        order = dict.fromkeys([*self.classes, *wanted])
        self.classes = [each for each in order if each is not None]

    def _draft_of(self, row: int) -> list:
        labels = plain(self.session.ledger.label_of(row)) or []
        while labels and labels[-1] is None:
            labels.pop()
        return labels

    def _is_unfinished(self, row: int) -> bool:
        lengths = self.session.model.lengths
        return lengths is not None and 0 < len(self._draft_of(row)) < lengths[row]

    def _unfinished(self) -> int | None:
        rows = self.session.ledger.undoable
        return rows[0] if len(rows) == 1 and self._is_unfinished(rows[0]) else None
