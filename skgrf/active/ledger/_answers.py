"""The labels given so far, as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf._values import as_objects
from skgrf.active.ledger._entry import Changes
from skgrf.active.ledger._polls import Poll
from skgrf.labels import KnownClasses, LabelKind, as_classes


@dataclass(frozen=True, eq=False)
class Answers:
    """The labels and skips of a pool at one moment."""

    kind: LabelKind
    known: KnownClasses
    rows: Ints  # in the order first taught
    labels: np.ndarray  # theirs, as objects
    encoded: np.ndarray  # the same, from the kind's `encode`
    skipped: Ints
    ranks: Ints  # the ledger's, of `rows`
    skipped_ranks: Ints
    poll: Poll | None = None  # from which the rows with votes have their labels

    @classmethod
    def empty(cls, kind: LabelKind, known: KnownClasses) -> Self:
        """Start with no labels."""
        none, encoded = np.empty(0, np.intp), kind.encode([], as_classes(known.classes))
        return cls(kind, known, none, as_objects([]), encoded, none, none, none)

    @cached_property
    def classes(self) -> np.ndarray:
        """The known classes or tags."""
        return as_classes(self.known.classes)

    @property
    def codes(self) -> Ints:
        """The position in `classes` of each row's class."""
        return self.kind.codes(self.encoded)

    @property
    def y(self) -> np.ndarray:
        """The labels of `rows`, as an estimator takes them."""
        return self.kind.to_y(self.labels, self.encoded, self.classes)

    @property
    def weights(self) -> Floats | None:
        """What each label is worth, or None while there are no two people to weigh."""
        if self.poll is None or len(self.poll.people) < 2:
            return None
        weights, places = np.ones(len(self.rows)), self.voted
        weights[places] = self.poll.weights[
            self.poll.rows.searchsorted(self.rows[places])
        ]
        return weights

    @property
    def voted(self) -> Ints:
        """The positions in `rows` of those that have a vote."""
        rows = () if self.poll is None else self.poll.rows
        return np.flatnonzero(np.isin(self.rows, rows))

    def merged(self, poll: Poll | None) -> Self:
        """Return the answers in which the rows with votes have the labels of `poll`."""
        answers = replace(self, poll=poll)
        if poll is None:
            return answers
        places, labels, encoded = answers.voted, self.labels.copy(), self.encoded.copy()
        given = [poll.labels[row] for row in self.rows[places].tolist()]
        labels[places] = as_objects(given)
        encoded[places] = self.kind.encode(given, self.classes)
        return replace(answers, labels=labels, encoded=encoded)

    def changed(self, changes: Changes, known: KnownClasses) -> Self:
        """Return the answers after `changes`, which leave the `known` classes.

        A row has its first vote as its label until the answers are `merged`.
        """
        touched = np.fromiter(changes, np.intp, len(changes))
        entries = {row: entry for row, entry in changes.items() if entry is not None}
        new = {row: given[0] for row, e in entries.items() if (given := e.labels)}
        taught = {row: entries[row].rank for row in new}
        skips = {row: e.rank for row, e in entries.items() if row not in taught}
        rows, ranks, places = _merged(self.rows, self.ranks, touched, taught)
        skipped, skipped_ranks, _ = _merged(
            self.skipped, self.skipped_ranks, touched, skips
        )
        labels = np.concatenate([self.labels, as_objects(new.values())])[places]
        if known.classes == self.known.classes:  # the usual step reads only its own
            added = self.kind.encode(list(new.values()), self.classes)
            encoded = np.concatenate([self.encoded, added])[places]
        else:
            encoded = self.kind.encode(labels.tolist(), as_classes(known.classes))
        return replace(
            self,
            known=known,
            rows=rows,
            ranks=ranks,
            labels=labels,
            encoded=encoded,
            skipped=skipped,
            skipped_ranks=skipped_ranks,
        )


def _merged(
    rows: Ints, ranks: Ints, touched: Ints, added: dict[int, int]
) -> tuple[Ints, Ints, Ints]:
    """Return the rows and ranks in order, and their places among the old and added."""
    places = np.flatnonzero(np.r_[~np.isin(rows, touched), np.ones(len(added), bool)])
    rows = np.concatenate([rows, np.fromiter(added, np.intp)])
    ranks = np.concatenate([ranks, np.fromiter(added.values(), np.intp)])
    places = places[np.argsort(ranks[places], kind="stable")]
    return rows[places], ranks[places], places
