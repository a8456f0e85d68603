"""Following the labels at a cost that does not grow with their number."""

import threading
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from skgrf._runtime import interrupts_deferred
from skgrf.active._tags import arranged
from skgrf.active.ledger._answers import Answers
from skgrf.active.ledger._ledger import Changes, Entry

# The answers may be read in one thread while a step is taken in another.
_LOCK = threading.RLock()


@dataclass(frozen=True)
class Update:
    """Changes that have passed their checks."""

    changes: Changes
    counts: Counter  # how many labels each class gains
    known: tuple
    has_labels: bool  # or else only skips change


class Tally:
    """Checks each step by the classes' counts, and makes `Answers` when they are read.

    Those follow from the last ones and the steps since.
    """

    def __init__(self, answers: Answers) -> None:
        self.fixed, self.known = answers.fixed, answers.known
        self._start = self._answers = self._labeled = answers
        self._counts: Counter = Counter()
        self._pending: Changes = {}
        self._has_new_labels = False

    @property
    def answers(self) -> Answers:
        """The labels and skips as they stand."""
        if self._pending or self._has_new_labels:
            # A Ctrl-C could leave the lock held, and every other thread waiting.
            with interrupts_deferred(), _LOCK:
                answers = replace(self._answers, known=self.known)
                self._answers = answers.changed(self._pending)
                if self._has_new_labels:
                    self._labeled = self._answers
                self._pending, self._has_new_labels = {}, False
        return self._answers

    @property
    def labeled(self) -> Answers:
        """As `answers` but for the skips: the same object until a label changes."""
        return self.answers if self._has_new_labels else self._labeled

    @property
    def met(self) -> set:
        """The classes of `answers`, without making those."""
        return {*self._start.classes.tolist(), *self._counts}

    @property
    def tags(self) -> list:
        """The same for tags, which have an order."""
        return arranged(self.known, self._counts)

    def prepare(
        self, changes: Changes, entries: dict[int, Entry], known: tuple | None = None
    ) -> Update:
        """Check `changes` to the ledger's `entries`, and any new `known` classes."""
        known = self.known if known is None else known
        old = [entries[row].label for row in changes if row in entries]
        new = {row: entry.label for row, entry in changes.items() if entry}
        counts: Counter = Counter()
        arrivals: dict[Any, int] = {}
        try:
            for row, label in new.items():
                for each in self._start.classes_in(label):
                    counts[each] += 1
                    if each not in self._counts:
                        arrivals.setdefault(each, row)
        except TypeError as error:
            raise ValueError(
                f"Unknown label type: {error}. Use only numbers or only text. For "
                "sets of tags, use MultiLabelGRFClassifier() as the estimator."
            ) from None
        for label in old:
            counts.subtract(self._start.classes_in(label))
        if arrivals or known != self.known:
            standing = [each for each, n in self._counts.items() if n + counts[each]]
            replace(self._start, known=known).check(standing, arrivals)
        has_labels = any(label is not None for label in [*old, *new.values()])
        return Update(changes, counts, known, has_labels or known != self.known)

    def commit(self, update: Update) -> None:
        """Take what `prepare` returned."""
        with interrupts_deferred(), _LOCK:
            for each, n in update.counts.items():
                self._counts[each] += n
                if not self._counts[each]:
                    del self._counts[each]
            self._pending.update(update.changes)
            self.known = update.known
            self._has_new_labels |= update.has_labels
