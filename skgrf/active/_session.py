"""Changing the labels: checked first, then put on disk, then given to the model."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from skgrf._frames import check_same_order
from skgrf._runtime import interrupts_deferred
from skgrf._typing import Ints
from skgrf._values import plain, show
from skgrf._warnings import warn
from skgrf.active.adapters import Adapter
from skgrf.active.identity import PoolIdentity
from skgrf.active.journal import Contents, Journal, check_journal
from skgrf.active.ledger import (
    AnswerCache,
    Answers,
    Closing,
    Draw,
    Event,
    JobStep,
    Ledger,
    Step,
    Update,
    poll_type,
)
from skgrf.hints import Hints, hinted_classes
from skgrf.labels import KnownClasses, Labels, check_spellings

# Jupyter may handle a widget's click in one thread while a cell runs in another.
_ONE_STEP_AT_A_TIME = threading.RLock()


@contextmanager
def _atomic() -> Iterator[None]:
    with interrupts_deferred(), _ONE_STEP_AT_A_TIME:
        yield


class Session:
    """A model, the steps taken so far, and the journal that keeps them.

    Each method takes its step wholly, or raises and changes nothing.
    """

    def __init__(
        self, model: Adapter, classes: Any, ids: Any = None, trust_ids: bool = False
    ) -> None:
        self.model, self.kind = model, model.kind
        self.pool, self._trust_ids = PoolIdentity(model, ids), trust_ids
        # The ids as a journal stores them, and then those that have left the pool.
        self.keys = self.pool.keys
        self.ledger = Ledger(model.n_rows, self.kind)
        self.journal: Journal | None = None
        # The classes of `classes`, of a frozen estimator, or of the columns of y.
        self._start = self.kind.declare(classes, model.trained_classes)
        self._cache = AnswerCache(Answers.empty(self.kind, self._start))
        model.follow(self._cache)

    @property
    def answers(self) -> Answers:
        """The current labels and skips. The model has no voice in merging votes."""
        return self._cache.answers

    @property
    def known(self) -> KnownClasses:
        """The classes or tags so far."""
        return self._cache.known

    @property
    def counts(self) -> dict[Any, int]:
        """How often each class or tag is in a label."""
        return self._cache.counts

    @property
    def retired(self) -> dict:
        """The present name of each class that has been renamed, and is not in use."""
        renames = self.ledger.renames
        numbers: dict[Any, int] = {}
        for step in renames.steps:
            numbers |= dict.fromkeys(step.names, step.number)
            for new in step.names.values():  # the name now means another class
                numbers.pop(new, None)
        gone = numbers.keys() - self.known.classes
        return {
            old: renames.follow(old, k) for old, k in numbers.items() if old in gone
        }

    def start(
        self,
        y: Any,
        journal: Journal | None,
        sought: tuple = (),
        hints: Hints | None = None,
    ) -> None:
        """Play or create any journal, and take the labels of `y` that it lacks.

        `sought` holds the target of a search. A refusal leaves the file untouched.
        """
        if journal is None:
            given = self._unheard(y, sought, strict=False)
            self._take_hints(hints, (*given.labels, *sought))
            self.take("teach", *given)
            return
        with journal.opening(self.pool.keys) as contents:
            self._play(contents, journal.path)
            # A wrong guess at what y means would stay in the journal.
            rows, labels, _ = self._unheard(y, sought, strict=True)
            self._take_hints(hints, (*labels, *sought))
            if contents.header is None and self.kind.keeps_class_order:
                self.ledger = Ledger(self.model.n_rows, self.kind, self.known.declared)
            first = self._prepare("teach", rows, labels) if rows else None
            journal.begin(contents, self.pool, self.ledger.columns)
            self.journal = journal
            if first is not None:
                self._commit(*first)

    def catch_up(self) -> None:
        """Take the journal again, with the steps that others have added to it."""
        assert self.journal is not None
        with _atomic():
            self.start(None, self.journal)

    def refresh(self) -> None:
        """Play the steps that others have added to the journal, and take no lock."""
        with _atomic():
            contents = self.journal and self.journal.read_new(self.pool.keys)
            if (
                self.journal
                and contents
                and contents.ledger.n_steps > self.ledger.n_steps
            ):
                self._play(contents, self.journal.path)
                self.journal.follow(contents)

    def teach(
        self,
        rows: Ints,
        labels: Any,
        new_classes: tuple = (),
        sought: tuple = (),
        by: list | None = None,
    ) -> None:
        """Take labels as one step, and read them first unless they are `Labels`."""
        with _atomic():
            if isinstance(labels, Labels):
                self.take("teach", *labels, by=by)
                return
            read = self.kind.read_answers(labels, rows, self.known)
            given: dict[tuple, Any] = {}
            people = by or [None] * len(rows)
            for row, person, label in zip(read.rows, people, read.labels, strict=True):
                if given.setdefault((row, person), label) != label:
                    raise ValueError(
                        f"Row {row} is given twice, as {show(given[row, person])} and "
                        f"as {show(label)}. Keep one."
                    )
            if not given:
                return
            step, update = self._prepare("teach", *read, by=by)
            listed = {*new_classes, *sought, *read.columns}
            new = {e: row for e, row in update.arrivals.items() if e not in listed}
            others = [each for each in update.known.classes if each not in new]
            check_spellings(new, [*others, *listed], self.kind.noun)
            for old in new.keys() & self.retired if new else ():
                raise ValueError(
                    f"The label {show(old)} of row {new[old]} has been renamed to "
                    f"{show(self.retired[old])}. Give that, or to bring the old "
                    f"{self.kind.noun} back, list it in new_classes."
                )
            self._commit(step, update)

    def take(
        self,
        action: str,
        rows: list[int],
        labels: list | None = None,
        columns: tuple = (),
        by: list | None = None,
    ) -> None:
        """Take a step whose rows and labels have been read."""
        with _atomic():
            if rows:
                self._commit(*self._prepare(action, rows, labels, columns, by))

    def rename(self, names: dict) -> None:
        """Give classes other `names`, which have been read, as one step."""
        with _atomic():
            if names:
                listed = self.known.classes if self.known.fixed else ()
                step = self.ledger.propose_rename(names, listed)
                self._commit(step, self._check(step))

    def undo(self) -> list[int]:
        """Take back the last step in force, and return its rows in the pool."""
        with _atomic():
            rows = self.ledger.last_rows
            absent = [row for row in rows if row >= self.model.n_rows]
            if absent and self.keys:
                warn(
                    f"The step that is undone includes {len(absent)} ids that are not "
                    f"in the pool now, such as {self.keys[absent[0]]!r}. It is taken "
                    "back for them too."
                )
            if self.ledger.in_force:
                self._commit(*self._prepare("undo", rows, None))
        return [row for row in rows if row < self.model.n_rows]

    def draw(self, rows: Ints, classes: list, predictions: Ints, sample: Ints) -> Draw:
        """Start an audit."""
        with _atomic():
            draw = Draw(self.ledger.n_steps, rows, classes, predictions, sample)
            self._record(draw)
        return draw

    def close_audit(self, draw: Draw, size: int, pending: list[int]) -> None:
        """End an audit at the first `size` of its rows."""
        with _atomic():
            self._record(Closing(self.ledger.n_steps, draw.number, size, pending))

    def certify(self, *steps: JobStep) -> None:
        """Take steps of a certification, which get their numbers here."""
        with _atomic():
            for step in steps:
                self._record(replace(step, number=self.ledger.n_steps))

    def _prepare(
        self,
        action: str,
        rows: list[int],
        labels: list | None,
        columns: tuple = (),
        by: list | None = None,
    ) -> tuple[Step, Update]:
        ledger = self.ledger
        if by is not None:
            poll_type(self.kind)  # refuses a kind whose votes cannot be merged
        step = ledger.propose(action, rows, labels, by)
        if action == "teach" and self.kind.keeps_class_order:
            columns = self._declared(ledger.columns + columns, ledger.renames.steps)
            step = replace(step, columns=None if columns == ledger.columns else columns)
        return step, self._check(step)

    def _check(self, step: Step) -> Update:
        ledger = self.ledger
        declared = self._declared(
            ledger.columns_after(step), ledger.renames_after(step)
        )
        return self._cache.prepare(ledger.changes(step), ledger.entries, declared)

    def _declared(self, columns: tuple, renames: list[Step]) -> tuple:
        """Return the classes that need no label, given the ledger's `columns`."""
        declared, fixed = self._start.declared, self._start.fixed
        for step in renames:
            # A list of classes that the user has changed since then stands as it is.
            if not fixed or set(declared) == set(step.listed):
                renamed = tuple(dict.fromkeys(step.names.get(e, e) for e in declared))
                declared = tuple(self.kind.arrange(renamed, ()))
        if fixed or not columns:
            return declared
        return tuple(dict.fromkeys(declared + columns))

    def _commit(self, step: Step, update: Update) -> None:
        self._record(step)
        self._cache.commit(update, self.ledger.poll)
        self._update_model()

    def _update_model(self) -> None:
        renames = tuple(step.names for step in self.ledger.renames.steps)
        if (hints := self.model.hints) is not None and hints.renames != renames:
            self.model.set_hints(replace(hints, renames=renames))
        self.model.follow(self._cache)

    def _declare(self, start: KnownClasses) -> None:
        """Replace the classes that need no label."""
        self._start = start
        declared = self._declared(self.ledger.columns, self.ledger.renames.steps)
        self._cache.commit(self._cache.prepare({}, {}, declared), self.ledger.poll)
        self._update_model()

    def _take_hints(self, hints: Hints | None, coming: tuple) -> None:
        """Make the hints' classes known, spelt as the known or `coming` ones are."""
        if hints is None:
            return
        self.model.set_hints(hints)
        known, start = self.known, self._start
        names = known.classes + (() if known.fixed else coming)
        known = known._replace(classes=tuple(dict.fromkeys(names)))
        marker = getattr(self.kind, "missing_label", "auto")
        earlier = [old for step in self.ledger.renames.steps for old in step.names]
        hinted = hinted_classes(hints, known, marker, earlier)
        if not start.fixed:
            declared = tuple(self.kind.arrange(start.declared, hinted))
            start = KnownClasses(declared, declared)
        self._declare(start)

    def _record(self, step: Event) -> None:
        if self.journal is not None:
            self.journal.record(step, self.pool, self.keys)
        self.ledger.take(step)

    def _play(self, contents: Contents, path: str) -> None:
        """Replace the steps by a journal's."""
        if contents.header is None:
            return
        check_journal(contents, self.pool, path, self._trust_ids)
        ledger, cache = (
            contents.ledger,
            AnswerCache(Answers.empty(self.kind, self._start)),
        )
        ledger.kind = self.kind
        declared = self._declared(ledger.columns, ledger.renames.steps)
        cache.commit(cache.prepare(dict(ledger.entries), {}, declared), ledger.poll)
        self.ledger, self._cache = ledger, cache
        self.keys = contents.keys or self.pool.keys
        self._update_model()

    def _unheard(self, y: Any, sought: tuple, strict: bool) -> Labels:
        """Take on the columns of `y`, and return its labels of rows with no history."""
        if y is None:
            return Labels([], [])
        check_same_order("y", y, self.model.X)
        self.pool.check_order("y", y, np.arange(self.model.n_rows))
        rows, labels, columns = self._read_y(y, sought, strict)
        if columns and not self.known.fixed:
            self._declare(KnownClasses(columns, columns))
        past: dict[int, list] = {}
        for record in self.ledger.history:
            past.setdefault(record["row"], []).append(record["label"])
        given = dict(zip(rows, labels, strict=True))
        clashes = [k for k in given if k in past and plain(given[k]) not in past[k]]
        for row in clashes[:1]:
            warn(
                f"y disagrees with the journal on {len(clashes)} rows, such as row "
                f"{row}, which is {show(given[row])} in y and {past[row][-1]!r} in "
                "the journal. The journal stands. Use teach to change a label."
            )
        rows = [row for row in given if row not in past]
        labels = [given[row] for row in rows]
        if retired := self.retired:
            labels = [self.kind.renamed(label, retired) for label in labels]
        return Labels(rows, labels)

    def _read_y(self, y: Any, sought: tuple, strict: bool) -> Labels:
        """Read a y that has the present names, or those from before any rename."""
        known = self.known._replace(classes=self.known.classes + sought)
        try:
            return self.kind.read_y(y, self.model.n_rows, known, strict)
        except ValueError:
            if not self.ledger.renames.steps:
                raise
        first = self.ledger.first_columns
        known = self._start if known.fixed else KnownClasses(first, first)
        return self.kind.read_y(y, self.model.n_rows, known, strict)
