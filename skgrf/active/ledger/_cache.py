"""Following the labels at a cost that does not grow with their number."""

import threading
from collections import Counter
from typing import Any, NamedTuple

from skgrf._runtime import interrupts_deferred
from skgrf._values import show
from skgrf.active.ledger._answers import Answers
from skgrf.active.ledger._entry import Changes, Entry
from skgrf.active.ledger._polls import Poll
from skgrf.labels import KnownClasses

# The answers may be read in one thread while a step is taken in another.
_LOCK = threading.RLock()


class Update(NamedTuple):
    """Changes that have passed their checks."""

    changes: Changes
    counts: Counter  # how many labels each class gains
    known: KnownClasses  # afterwards
    arrivals: dict[Any, int]  # each class that was not known, with a row that has it
    has_labels: bool  # or else only skips change


class AnswerCache:
    """Keeps the known classes up to date, and makes `Answers` when they are read."""

    def __init__(self, answers: Answers) -> None:
        self.kind, self.known = answers.kind, answers.known
        self.counts: Counter = Counter()  # of the labels that hold each class
        self._answers = self._labeled = answers
        self._pending: Changes = {}
        self._has_new_labels = False
        self._poll = answers.poll

    @property
    def answers(self) -> Answers:
        """The current labels and skips."""
        if self._pending or self._has_new_labels:
            # A Ctrl-C could leave the lock held, and every other thread waiting.
            with interrupts_deferred(), _LOCK:
                answers = self._answers.changed(self._pending, self.known)
                if self._has_new_labels:
                    self._labeled = answers = answers.merged(self._poll)
                self._answers = answers
                self._pending, self._has_new_labels = {}, False
        return self._answers

    @property
    def labeled(self) -> Answers:
        """As `answers` but for the skips: the same object until a label changes."""
        return self.answers if self._has_new_labels else self._labeled

    def prepare(
        self, changes: Changes, entries: dict[int, Entry], declared: tuple
    ) -> Update:
        """Check `changes` to the ledger's `entries`, and the classes now `declared`."""
        old = [k for row in changes if row in entries for k in entries[row].labels]
        new = [(row, label) for row, e in changes.items() if e for label in e.labels]
        known = self.known
        if known.fixed and declared != known.declared:  # they have been renamed
            known = self.kind.declare(declared)
        before = set(known.classes)
        counts: Counter = Counter()
        arrivals: dict[Any, int] = {}
        for row, label in new:
            for each in self.kind.classes_in(label):
                counts[each] += 1
                if each not in before:
                    arrivals.setdefault(each, row)
        for label in old:
            counts.subtract(self.kind.classes_in(label))
        if known.fixed and arrivals:
            label, row = next(iter(arrivals.items()))
            noun = "label" if self.kind.noun == "class" else self.kind.noun
            raise ValueError(
                f"The {noun} {show(label)} of row {row} is not in classes, "
                f"{list(known.classes)}. Correct it, or use classes=None to accept "
                "new classes."
            )
        has_left = any(n + self.counts[each] == 0 for each, n in counts.items())
        if not known.fixed and (arrivals or has_left or declared != known.declared):
            classes = self.kind.arrange(declared, self._sum(counts))
            known = KnownClasses(tuple(classes), declared)
        has_labels = bool(old or new) or known != self.known
        return Update(changes, counts, known, arrivals, has_labels)

    def commit(self, update: Update, poll: Poll | None) -> None:
        """Take what `prepare` returned, and the votes as it leaves them."""
        with interrupts_deferred(), _LOCK:
            for each, n in update.counts.items():
                self.counts[each] += n
                if not self.counts[each]:
                    del self.counts[each]
            self._pending.update(update.changes)
            self.known = update.known
            self._has_new_labels |= update.has_labels or poll is not self._poll
            self._poll = poll

    def _sum(self, gains: Counter) -> Counter:
        total = self.counts.copy()
        total.update(gains)
        return +total
