"""Playing steps into the labels and skips that they leave."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from skgrf._values import plain
from skgrf.active.ledger._entry import Changes, Entry, Person
from skgrf.active.ledger._polls import Poll, poll_type
from skgrf.active.ledger._renames import Renames
from skgrf.active.ledger._steps import Closing, Draw, Event, Freeze, Goal, Round, Step
from skgrf.labels import LabelKind

Record = dict[str, Any]  # an entry of `history_`. Only a person's has the key "by"
_UNASKED = Entry(0, None)


class Ledger:
    """Plays steps, whether they are new or come from a journal.

    Ids that have left the pool have the numbers from `n_rows` on.
    """

    def __init__(self, n_rows: int, kind: LabelKind, columns: tuple = ()) -> None:
        self.n_rows, self.kind = n_rows, kind
        self.entries: dict[int, Entry] = {}  # of the pool's rows
        self.absent: dict[int, Entry] = {}
        self.draws: list[Draw] = []
        self.closed: dict[int, int] = {}  # the size of each closed audit, by its number
        # Each certification's goal and later steps, by the goal's number.
        self.jobs: dict[int, tuple[Goal, list[Freeze | Round]]] = {}
        self.history: list[Record] = []
        # The last record of each row and person, who is None for the owner.
        self.latest: dict[tuple[int, Person | None], Record] = {}
        self.people: set[Person] = set()  # all who have ever answered
        self.renames = Renames()
        self._voted: dict[int, Entry] = {}
        self._poll: Poll | None = None
        self.n_steps = 0
        # For each step that has not been undone: its records, and what it replaced.
        self.in_force: list[list[Record]] = []
        self._replaced: list[Changes] = []
        self._steps: list[Step] = []
        # The tags that have a column, at the start and after each step in force.
        self._columns = [columns]

    @property
    def columns(self) -> tuple:
        """The tags that have a column whether or not a label holds them."""
        return self._columns[-1]

    @property
    def first_columns(self) -> tuple:
        """The `columns` before any step."""
        return self._columns[0]

    @property
    def classes(self) -> list:
        """The classes or tags in all the labels, which takes a pass over them."""
        labels = (label for _, entry in self._all_entries() for label in entry.labels)
        # A journal does not say that it holds sequences.
        parts = (each if isinstance(each, list) else [each] for each in labels)
        used = (each for part in parts for each in part if each is not None)
        return list(dict.fromkeys([*self.columns, *used]))

    @property
    def poll(self) -> Poll | None:
        """The votes, if there are any. The model has no voice in it."""
        if self._poll is None and self._voted:
            self._poll = poll_type(self.kind)(self.kind, self._voted.copy())
        return self._poll

    @property
    def evidence(self) -> list[int]:
        """The rows that audits and certifications have drawn."""
        rounds = (e for _, steps in self.jobs.values() for e in steps)
        drawn = [each.rows for each in rounds if isinstance(each, Round)]
        drawn += [draw.rows[draw.sample].tolist() for draw in self.draws]
        return [row for rows in drawn for row in rows]

    @property
    def last_step(self) -> Step | None:
        """The step that an undo would take back."""
        return self._steps[-1] if self._steps else None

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
        """Return the owner's label of `row`, or else the votes' consensus, or None."""
        if (label := self.answer_of(row)) is not None or row not in self._voted:
            return label
        assert self.poll is not None
        return self.poll.labels[row]

    def answer_of(self, row: int, person: Person | None = None) -> Any:
        """Return a person's vote on `row`, or the owner's label. Either may be None."""
        return _answer(self.entry_of(row), person)

    def has_label(self, row: int, person: Person | None = None) -> bool:
        """Tell whether `row` has a vote by a person or, for None, any label at all."""
        if person is None and row in self._voted:
            return True
        return self.answer_of(row, person) is not None

    def has_skip(self, row: int, person: Person | None = None) -> bool:
        """Tell whether the owner has set `row` aside, or else the person has."""
        entry = self.entry_of(row)
        if entry is None or entry.answer_of(person) is not None:
            return False
        return person in entry.votes or not (entry.votes or entry.labels)

    def renamed(self, label: Any, since: int = 0) -> Any:
        """Return in the present names a label that is in those before step `since`."""
        for names in self.renames.since(since):
            label = self.kind.renamed(label, names)
        return label

    def records(self, ids: list | None) -> list[Record]:
        """Return `history` for users: with any `ids`, and no row for an absent one."""
        history = self.history.copy()
        if self.people:
            history = [record | {"by": record.get("by")} for record in history]
        if ids is None:
            return history
        return [
            record | {"row": row if row < self.n_rows else None, "id": ids[row]}
            for record in history
            for row in [record["row"]]
        ]

    def propose(
        self, action: str, rows: list[int], labels: Any = None, by: list | None = None
    ) -> Step:
        """Return the next step, without taking it."""
        if action == "undo":
            labels = [_answer(self._replaced[-1][row], None) for row in rows]
        return Step(self.n_steps, action, rows, labels or [None] * len(rows), by=by)

    def propose_rename(self, names: dict, listed: tuple = ()) -> Step:
        """Return the step that gives classes other `names`, without taking it."""
        step = Step(self.n_steps, "rename", [], [], names=names, listed=listed)
        changes = self._changes(step)
        labels = [_answer(entry, None) for entry in changes.values()]
        columns = tuple(dict.fromkeys(names.get(tag, tag) for tag in self.columns))
        return replace(step, rows=list(changes), labels=labels, columns=columns or None)

    def changes(self, step: Step) -> Changes:
        """Return the entries that `step` would give to rows of the pool."""
        return {row: e for row, e in self._changes(step).items() if row < self.n_rows}

    def columns_after(self, step: Step) -> tuple:
        """Return `columns` as `step` would leave them."""
        if step.action == "undo":
            return self._columns[-2]
        return self.columns if step.columns is None else step.columns

    def renames_after(self, step: Step) -> list[Step]:
        """Return the renames that `step` would leave in force."""
        renames = self.renames.steps
        if step.action == "undo":
            return [each for each in renames if each is not self.last_step]
        return [*renames, step] if step.action == "rename" else renames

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
        records = []
        for row, person, label in self._answers(step, changes):
            old = self.entry_of(row)
            record = self.latest[row, person] = {
                "step": step.number,
                "action": step.action,
                "row": row,
                "label": plain(label),
                "previous": old and plain(old.answer_of(person)),
                "time": step.time,
            }
            if person is not None:
                record["by"] = person
            records.append(record)
        self.history += records
        self.people.update(step.by or ())
        if step.action == "undo":
            if self._steps.pop().action == "rename":
                self.renames.undo(step.number)
            self.in_force.pop()
            self._replaced.pop()
            self._columns.pop()
        else:
            if step.action == "rename":
                self.renames.add(step, {*self.classes, *step.listed})
            self._steps.append(step)
            self.in_force.append(records)
            self._columns.append(self.columns_after(step))
            self._replaced.append({row: self.entry_of(row) for row in changes})
        for row, entry in changes.items():
            self._put(row, entry)

    def _put(self, row: int, entry: Entry | None) -> None:
        place = self.entries if row < self.n_rows else self.absent
        if self._voted.pop(row, None) is not None:
            self._poll = None
        if entry is None:
            place.pop(row, None)
            return
        place[row] = entry
        if entry.votes and any(vote is not None for vote in entry.votes.values()):
            self._voted[row], self._poll = entry, None

    def _answers(self, step: Step, changes: Changes) -> Iterable[tuple]:
        """Return the row, the person and the new label of each answer in `step`."""
        if step.action in ("teach", "skip") or step.by:
            return zip(step.rows, step.people, step.labels, strict=True)
        if step.action == "undo":
            pairs = [(record["row"], record.get("by")) for record in self.in_force[-1]]
        else:
            pairs = [
                (row, person)
                for row in step.rows
                for person in _changed(self.entry_of(row), changes[row]) or [None]
            ]
        return [(k, by, _answer(changes[k], by)) for k, by in dict.fromkeys(pairs)]

    def _changes(self, step: Step) -> Changes:
        if step.action == "undo":
            return self._replaced[-1]
        if step.action == "rename":
            return self._renamed_entries(step.names)
        changes: Changes = {}
        answers = step.rows, step.people, step.labels
        for place, (row, person, label) in enumerate(
            zip(*answers, strict=True), len(self.history)
        ):
            old = changes.get(row) or self.entry_of(row)
            if step.action == "forget":
                changes[row] = (
                    old.without(person) if old and person is not None else None
                )
                continue
            rank, own, votes = old or _UNASKED
            rank = rank if old and old.labels else place
            if person is not None:
                changes[row] = Entry(rank, own, votes | {person: label})
            else:  # the owner's skip replaces those of people
                changes[row] = Entry(rank, label, {} if label is None else votes)
        return changes

    def _renamed_entries(self, names: dict) -> Changes:
        changes: Changes = {}
        # By rank, since row numbers differ between fits, and a journal lists the rows.
        for row, old in sorted(self._all_entries(), key=lambda item: item[1].rank):
            new = old.translated(lambda label: self.kind.renamed(label, names))
            if new != old:
                changes[row] = new
        return changes

    def _all_entries(self) -> list[tuple[int, Entry]]:
        return [*self.entries.items(), *self.absent.items()]


def _answer(entry: Entry | None, person: Person | None) -> Any:
    return None if entry is None else entry.answer_of(person)


def _changed(old: Entry | None, new: Entry | None) -> list[Person | None]:
    """Return those whose answers differ between two entries."""
    people = [None, *old.votes] if old else []
    return [each for each in people if _answer(old, each) != _answer(new, each)]
