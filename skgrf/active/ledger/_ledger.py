"""Playing steps into the labels and skips that they leave."""

from typing import Any, NamedTuple

from skgrf._values import plain
from skgrf.active.ledger._steps import Closing, Draw, Event, Freeze, Goal, Round, Step

Record = dict[str, Any]  # an entry of `history_`


class Entry(NamedTuple):
    """What is known of a row that is no longer a candidate."""

    rank: int  # the place in the history, for the order first taught
    label: Any  # None if the row is skipped


Changes = dict[int, Entry | None]


class Ledger:
    """Plays steps, whether they are new or come from a journal.

    Ids that have left the pool have the numbers from `n_rows` on.
    """

    def __init__(self, n_rows: int, columns: tuple = ()) -> None:
        self.n_rows = n_rows
        self.entries: dict[int, Entry] = {}  # of the pool's rows
        self.absent: dict[int, Entry] = {}
        self.draws: list[Draw] = []
        self.closed: dict[int, int] = {}  # the size of each closed audit, by its number
        # Each certification's goal and later steps, by the goal's number.
        self.jobs: dict[int, tuple[Goal, list[Freeze | Round]]] = {}
        self.history: list[Record] = []
        self.latest: dict[int, Record] = {}  # each row's last record
        self.n_steps = 0
        # For each step that has not been undone: its records, and what it replaced.
        self.in_force: list[list[Record]] = []
        self._replaced: list[Changes] = []
        # The tags that have a column, at the start and after each step in force.
        self._columns = [columns]

    @property
    def columns(self) -> tuple:
        """The tags that have a column whether or not a label holds them."""
        return self._columns[-1]

    @property
    def last_rows(self) -> list[int]:
        """The rows of the step that an undo would take back."""
        return list(self._replaced[-1]) if self._replaced else []

    @property
    def undoable(self) -> list[int]:
        """As `last_rows`, but none if any of them has left the pool."""
        rows = self.last_rows
        return rows if max(rows, default=0) < self.n_rows else []

    def entry_of(self, row: int) -> Entry | None:
        """Return what is known of `row`, whether or not it is in the pool."""
        return self.entries.get(row) or self.absent.get(row)

    def label_of(self, row: int) -> Any:
        """Return the label of `row`, or None."""
        return _label(self.entry_of(row))

    def records(self, ids: list | None) -> list[Record]:
        """Return `history` for users: with any `ids`, and no row for an absent one."""
        if ids is None:
            return self.history.copy()
        return [
            record | {"row": row if row < self.n_rows else None, "id": ids[row]}
            for record in self.history
            for row in [record["row"]]
        ]

    def propose(self, action: str, rows: list[int], labels: Any = None) -> Step:
        """Return the next step, without taking it."""
        if action == "undo":
            labels = [_label(self._replaced[-1][row]) for row in rows]
        return Step(self.n_steps, action, rows, labels or [None] * len(rows))

    def changes(self, step: Step) -> Changes:
        """Return the entries that `step` would give to rows of the pool."""
        return {row: e for row, e in self._changes(step).items() if row < self.n_rows}

    def columns_after(self, step: Step) -> tuple:
        """Return `columns` as `step` would leave them."""
        if step.action == "undo":
            return self._columns[-2]
        return self.columns if step.columns is None else step.columns

    def take(self, step: Event) -> None:
        """Apply `step`."""
        if isinstance(step, Draw):
            self.draws.append(step)
        elif isinstance(step, Closing):
            self.closed[step.audit] = step.size
        elif isinstance(step, Goal):
            self.jobs[step.number] = step, []
        elif isinstance(step, Freeze | Round):
            self.jobs[step.job][1].append(step)
        else:
            self._change_labels(step)
        self.n_steps += 1

    def _change_labels(self, step: Step) -> None:
        changes = self._changes(step)
        records = [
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
        self.history += records
        self.latest.update(zip(step.rows, records, strict=True))
        if step.action == "undo":
            self.in_force.pop()
            self._replaced.pop()
            self._columns.pop()
        else:
            self.in_force.append(records)
            self._columns.append(self.columns_after(step))
            self._replaced.append({row: self.entry_of(row) for row in changes})
        for row, entry in changes.items():
            place = self.entries if row < self.n_rows else self.absent
            if entry is None:
                place.pop(row, None)
            else:
                place[row] = entry

    def _changes(self, step: Step) -> Changes:
        if step.action == "undo":
            return self._replaced[-1]
        if step.action == "forget":
            return dict.fromkeys(step.rows)
        changes: Changes = {}
        pairs = zip(step.rows, step.labels, strict=True)
        for place, (row, label) in enumerate(pairs, len(self.history)):
            old = changes.get(row) or self.entry_of(row)
            rank = old.rank if old and old.label is not None else place
            changes[row] = Entry(rank, label)
        return changes


def _label(entry: Entry | None) -> Any:
    return None if entry is None else entry.label
