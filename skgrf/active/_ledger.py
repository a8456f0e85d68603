"""The steps of a session, and the labels and skips that they leave."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np

ACTIONS = ("teach", "skip", "forget", "undo")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Step:
    """One call that changed the learner."""

    number: int
    action: str
    rows: list[int]
    # Each row's label after the step, or None. A sequence's label is a list.
    labels: list[Any]
    time: str = field(default_factory=_now)


class Entry(NamedTuple):
    """What is known of a row that is no longer a candidate."""

    rank: tuple[int, int]  # the step and the place in it, for the order first taught
    label: Any  # None if the row is skipped


Changes = dict[int, Entry | None]


class Ledger:
    """Plays steps, whether they are new or come from a journal."""

    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
        self.history: list[dict[str, Any]] = []
        self.n_steps = 0
        # For each step that stands, the entries that it replaced.
        self._replaced: list[Changes] = []

    @property
    def undoable(self) -> list[int]:
        """The rows of the step that an undo would take back."""
        return list(self._replaced[-1]) if self._replaced else []

    def label_of(self, row: int) -> Any:
        """Return the label of `row`, or None."""
        return _label(self.entries.get(row))

    def propose(self, action: str, rows: list[int], labels: Any = None) -> Step:
        """Return the next step, without taking it."""
        if action == "undo":
            labels = [_label(self._replaced[-1][row]) for row in rows]
        return Step(self.n_steps, action, rows, labels or [None] * len(rows))

    def after(self, step: Step) -> dict[int, Entry]:
        """Return the entries as `step` would leave them."""
        return _changed(self.entries.copy(), self._changes(step))

    def take(self, step: Step) -> None:
        """Apply `step`."""
        changes = self._changes(step)
        self.history += [
            {
                "step": step.number,
                "action": step.action,
                "row": row,
                "label": plain(label),
                "previous": plain(self.label_of(row)),
                "time": step.time,
            }
            for row, label in zip(step.rows, step.labels, strict=True)
        ]
        if step.action == "undo":
            self._replaced.pop()
        else:
            self._replaced.append({row: self.entries.get(row) for row in changes})
        _changed(self.entries, changes)
        self.n_steps += 1

    def _changes(self, step: Step) -> Changes:
        if step.action == "undo":
            return self._replaced[-1]
        if step.action == "forget":
            return dict.fromkeys(step.rows)
        changes: Changes = {}
        for place, (row, label) in enumerate(zip(step.rows, step.labels, strict=True)):
            old = changes.get(row) or self.entries.get(row)
            rank = old.rank if old and old.label is not None else (step.number, place)
            changes[row] = Entry(rank, label)
        return changes


def plain(label: Any) -> Any:
    """Return a label in Python's own types rather than numpy's."""
    if isinstance(label, list):
        return [plain(each) for each in label]
    # A date in nanoseconds would become a number.
    is_plain = isinstance(label, np.generic) and label.dtype.kind not in "mM"
    return label.item() if is_plain else label


def _label(entry: Entry | None) -> Any:
    return None if entry is None else entry.label


def _changed(entries: dict[int, Entry], changes: Changes) -> dict[int, Entry]:
    for row, entry in changes.items():
        if entry is None:
            entries.pop(row, None)
        else:
            entries[row] = entry
    return entries
