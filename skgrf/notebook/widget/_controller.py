"""What the widget's buttons do, with no widget in sight."""

from collections import Counter
from typing import Any

from skgrf._values import plain
from skgrf.active import ActiveLearner, Lookahead, session_of
from skgrf.notebook.widget._classes import offered_classes
from skgrf.notebook.widget._keys import class_keys
from skgrf.notebook.widget._modes import MODES, Mode, QueryMode
from skgrf.notebook.widget._search import with_target
from skgrf.notebook.widget._steps import (
    Record,
    changed_positions,
    classes_met,
    is_unfinished,
    next_position,
)


class Controller:
    """The row in front of the person, and the classes to choose from.

    A sequence is labelled one position at a time, each as a step of its own. A row's
    tags are chosen first, and then saved as one step. All that must outlast the kernel
    is read from the learner's history.
    """

    def __init__(self, learner: ActiveLearner, classes: Any) -> None:
        self.learner = learner
        self.session = session_of(learner)
        self._offered = with_target(offered_classes(classes, learner), learner)
        self.lookahead = Lookahead(learner)
        self.mode: Mode = QueryMode(learner, self.lookahead)
        self.row: int | None = None
        self.position = 0  # in a sequence
        # The open row's unsaved tags, and whether each is on. Any of them may be new.
        self._draft: dict[Any, bool] = {}
        # The position that was open at each step taken here, by the step's number.
        self._own_steps: dict[int, int] = {}
        self._read()

    @property
    def task(self) -> str:
        """Whether a label is a class, a number or a set of tags."""
        return self.session.model.kind.name

    @property
    def chosen(self) -> list:
        """The tags that are switched on."""
        return [tag for tag, is_on in self._draft.items() if is_on]

    @property
    def is_current(self) -> bool:
        """Whether nothing else has changed the learner since `row` was chosen."""
        session = session_of(self.learner)
        return session is self.session and session.ledger.n_steps == self._n_steps

    @property
    def undoable(self) -> Record | None:
        """The last step, if it is of one row. One key must not wipe out a batch."""
        return self.steps[-1][0] if len(self.session.ledger.undoable) == 1 else None

    @property
    def can_undo_unseen(self) -> bool:
        """Whether the last step was taken here, so that the person knows of it."""
        return self.undoable is not None and self.undoable["step"] in self._own_steps

    @property
    def label(self) -> Any:
        """The row's label so far, or None."""
        return None if self.row is None else self.label_of(self.row)

    @property
    def is_revising(self) -> bool:
        """Whether the row has had its answer before."""
        return self.row in self.session.ledger.entries and not is_unfinished(self.label)

    @property
    def unfinished(self) -> list[int]:
        """The sequences whose ends have no labels."""
        entries = self.session.ledger.entries
        return [row for row, entry in entries.items() if is_unfinished(entry.label)]

    def label_of(self, row: int) -> Any:
        """Return a row's label, or None."""
        return plain(self.session.ledger.label_of(row))

    def name_of(self, row: int) -> str:
        """Return what the person knows a row by."""
        if self.session.pool.ids is not None:
            return f"row {row}, id {self.session.pool.ids[row]}"
        nodes = self.session.model.ids
        return f"row {row}" + ("" if nodes is None else f", node {nodes[row]}")

    def switch(self, mode: str) -> None:
        """Start on the rows of a mode."""
        self.lookahead.stop()
        self.mode = MODES[mode](self.learner, self.lookahead)
        self.advance()

    def advance(self) -> None:
        """Go to the sequence that was being tagged, or to the mode's next row."""
        self._draft = {}
        self._read()
        self.row = None  # should the pick fail
        rows = self._under_way() or self.mode.next_rows(self.steps)
        if rows:
            self.open(rows[0])

    def prepare(self) -> None:
        """Start on the next pick in the background."""
        if self.mode.name == "query" and self.row is not None and self.is_current:
            self.lookahead.start(self.row)

    def open(self, row: int) -> None:
        """Go to a row, and in an unfinished sequence to its next position."""
        self.row = row
        self.position = next_position(self.label) if is_unfinished(self.label) else 0
        if self.task == "multilabel":
            self._choose(self.label or [])

    def switch_tag(self, tag: Any, is_on: bool) -> None:
        """Switch a tag of the open row on or off, and save nothing yet."""
        self._draft[tag] = is_on
        if tag not in self.keys:
            self._read()

    def move(self, position: int) -> None:
        """Go to another position of the sequence, if there is one."""
        if 0 <= position < self._length():
            self.position = position

    def answer(self, label: Any) -> Record:
        """Teach the row or its position, move on, and return the step."""
        if self.session.model.kind.lengths is not None:
            labels = self.label or [None] * self._length()
            labels[self.position] = label
            label = labels
        record = self._teach(label)
        if self.position + 1 < self._length():
            self.position += 1
        else:
            self.advance()
        return record

    def skip(self) -> None:
        """Set the row aside or keep its label, and move on."""
        if self.row not in self.session.ledger.entries:
            self.learner.skip(self.row)
            self._note_step()
        elif self.row in self._under_way() or self._is_reviewing():
            # A step that changes nothing saves that the row is to stay as it is.
            self._teach(self.label)
        self.advance()

    def undo(self) -> Record:
        """Take back the last step, go to where it was taken, and return it."""
        record = self.undoable
        assert record is not None
        self.learner.undo()
        self._read()
        self.open(record["row"])
        if self.task == "multilabel" and self.label is None:
            self._choose(record["label"] or [])  # most of them were right
        if record["step"] in self._own_steps:
            self.position = self._own_steps[record["step"]]
        elif self._length() > 1:
            self.position = next(iter(changed_positions(record)), self.position)
        return record

    def _teach(self, label: Any) -> Record:
        # A list of tags that are numbers could be taken for indicators.
        label = set(label) if self.task == "multilabel" else label
        self.learner.teach([self.row], [label])
        return self._note_step()

    def _choose(self, tags: list) -> None:
        self._draft = dict.fromkeys(tags, True)
        self._read()

    def _is_reviewing(self) -> bool:
        return self.mode.name == "review" and self.label is not None

    def _length(self) -> int:
        lengths = self.session.model.kind.lengths
        return 1 if lengths is None or self.row is None else int(lengths[self.row])

    def _note_step(self) -> Record:
        self._read()
        record = self.steps[-1][0]
        self._own_steps[record["step"]] = self.position
        return record

    def _read(self) -> None:
        """Catch up with the learner's steps and classes."""
        if session_of(self.learner) is not self.session:
            self.session, self._own_steps = session_of(self.learner), {}
        ledger = self.session.ledger
        self._n_steps, self.steps = ledger.n_steps, ledger.in_force
        self.counts: Counter = Counter()
        self.keys: dict[Any, str] = {}
        if self.task != "regression":
            self._read_classes()

    def _read_classes(self) -> None:
        answers, ledger = self.session.answers, self.session.ledger
        has_tags = self.task == "multilabel"
        self.counts.update(self.session.counts)
        absent = [[{"label": plain(entry.label)}] for entry in ledger.absent.values()]
        known = answers.classes.tolist() + (
            [] if answers.known.fixed else classes_met(absent)
        )
        listed = self._offered + offered_classes(self.learner.classes, self.learner)
        listed += ledger.columns
        known += self._draft
        met = listed + classes_met(self.steps) + list(self._draft)
        keys = class_keys(list(dict.fromkeys(met)), with_shift=has_tags)
        # A class whose labels were all corrected has no button, but keeps its key.
        self.keys = {c: key for c, key in keys.items() if c in listed or c in known}

    def _under_way(self) -> list[int]:
        """Return the unfinished sequences whose last step was one tag, latest first."""
        unfinished = set(self.unfinished)
        if not unfinished:
            return []
        latest = {record["row"]: step for step in self.steps for record in step}
        steps = [latest[row] for row in unfinished if len(latest[row]) == 1]
        records = sorted((step[0] for step in steps), key=lambda each: -each["step"])
        return [each["row"] for each in records if len(changed_positions(each)) == 1]
