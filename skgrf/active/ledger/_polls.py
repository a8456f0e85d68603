"""Between people's labels and the arrays of `skgrf.votes`, for each kind of label."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf._values import as_objects
from skgrf.active.ledger._entry import Entry, Person
from skgrf.labels import Classes, LabelKind, Numbers, Sequences, TagSets, as_classes
from skgrf.votes import ClassConsensus, Consensus, NumberConsensus, TagConsensus, Votes


@dataclass(frozen=True, eq=False)
class Poll(ABC):
    """The votes at one moment. Their consensus is worked out when it is first read.

    Its arrays have an entry for each of `rows`, and a column for each of `classes`.
    """

    kind: LabelKind
    entries: dict[int, Entry]  # of the rows that have a vote, in the pool or not
    guesses: Floats | None = None  # the model's, with NaN where it is silent

    @cached_property
    def rows(self) -> Ints:
        """The rows that have a vote, in ascending order."""
        return np.array(sorted(self.entries), np.intp)

    @cached_property
    def people(self) -> list[Person]:
        """Those who have a vote, sorted."""
        return sorted({person for _, person, _ in self._cast}, key=str)

    @cached_property
    def classes(self) -> list:
        """The classes or tags in the labels of `rows`."""
        labels = (label for entry in self.entries.values() for label in entry.labels)
        used = (each for label in labels for each in self.kind.classes_in(label))
        return self.kind.arrange((), dict.fromkeys(used))

    @cached_property
    def votes(self) -> Votes:
        """The votes, whose values are the labels as they were given."""
        rows, people, labels = zip(*self._cast, strict=True)
        numbers = {person: k for k, person in enumerate(self.people)}
        codes = np.array([numbers[person] for person in people])
        return Votes(self.rows.searchsorted(np.array(rows)), codes, as_objects(labels))

    @cached_property
    def consensus(self) -> Consensus:
        """The merged votes."""
        return self._merge()

    @cached_property
    def labels(self) -> dict[int, Any]:
        """Each row's label: the owner's, or else the consensus."""
        merged = zip(self.rows.tolist(), self._decided, self._decode(), strict=True)
        return {row: label if own is None else own for row, own, label in merged}

    @cached_property
    def is_open(self) -> np.ndarray:
        """The rows on which the owner has not decided."""
        return np.array([label is None for label in self._decided])

    @property
    def weights(self) -> Floats:
        """What each row's label is worth, where the owner's is worth 1."""
        return self.consensus.weights

    @property
    def doubts(self) -> Floats:
        """How contested each row is, on any scale."""
        return 1 - self.consensus.certainty

    def gains(self, person: Person, spread: Floats | None = None) -> Floats:
        """Return what a person's vote would gain on `rows`, or on others' `spread`."""
        code = self.people.index(person) if person in self.people else None
        return self.consensus.gains(
            self.consensus.spread if spread is None else spread, code
        )

    def with_guesses(self, rows: Ints, outputs: Floats, classes: tuple) -> Self:
        """Return the poll with the model's left-out `outputs` at some of its rows."""
        outputs = self.read_outputs(outputs, classes)
        guesses = np.full((len(self.rows), *outputs.shape[1:]), np.nan)
        guesses[self.rows.searchsorted(rows)] = outputs
        return replace(self, guesses=guesses)

    def read_outputs(self, outputs: Floats, classes: tuple) -> Floats:
        """Return a model's outputs for its `classes` in the form of the poll's own."""
        return _columns(outputs, classes, self.classes)

    def spread_for(self, classes: tuple) -> Floats:
        """Return the consensus's probabilities of `classes`, or its deviations."""
        return _columns(self.consensus.spread, self.classes, classes)

    @cached_property
    def _cast(self) -> list[tuple[int, Person, Any]]:
        return [
            (row, person, label)
            for row, entry in self.entries.items()
            for person, label in entry.votes.items()
            if label is not None
        ]

    @property
    def _decided(self) -> list:
        return [self.entries[row].label for row in self.rows.tolist()]

    def _encoded(self) -> tuple[Votes, Floats]:
        """Return the votes, and the owner's labels or NaN, as the kind encodes them."""
        classes, own = as_classes(self.classes), self._decided
        values = self.kind.encode(self.votes.values.tolist(), classes)
        decided = np.full((len(own), *values.shape[1:]), np.nan)
        given = [label for label in own if label is not None]
        decided[~self.is_open] = self.kind.encode(given, classes)
        return self.votes._replace(values=values), decided

    @abstractmethod
    def _merge(self) -> Consensus:
        """Compute `consensus`."""

    @abstractmethod
    def _decode(self) -> list:
        """Return the consensus as a label for each row."""


class _ClassPoll(Poll):
    def read_outputs(self, outputs: Floats, classes: tuple) -> Floats:
        outputs = super().read_outputs(outputs, classes) + 1e-12
        return outputs / outputs.sum(axis=1, keepdims=True)

    def _merge(self) -> Consensus:
        votes, decided = self._encoded()
        return ClassConsensus(votes, len(self.classes), decided, self.guesses)

    def _decode(self) -> list:
        return [self.classes[code] for code in self.consensus.values]


class _TagPoll(Poll):
    @cached_property
    def classes(self) -> list:
        # If no vote holds a tag, all agree on the absence of one that has no name.
        return super().classes or [""]

    def _merge(self) -> Consensus:
        return TagConsensus(*self._encoded(), self.guesses)

    def _decode(self) -> list:
        return self.kind.from_y(
            self.consensus.values, as_objects(self.classes)
        ).tolist()


class _NumberPoll(Poll):
    @property
    def doubts(self) -> Floats:
        rows, _, values = self._encoded()[0]
        errors = values - self.consensus.values[rows]
        return np.bincount(rows, errors**2) / np.bincount(rows)

    def read_outputs(self, outputs: Floats, classes: tuple) -> Floats:
        return outputs.ravel()

    def spread_for(self, classes: tuple) -> Floats:
        return self.consensus.spread

    def _merge(self) -> Consensus:
        return NumberConsensus(*self._encoded(), self.guesses)

    def _decode(self) -> list:
        return self.consensus.values.tolist()


class _SequencePoll(Poll):
    """Merges position by position, and takes the vote that is nearest to the result.

    A mixture of votes could break the rules of a tagging scheme. The consensus has an
    entry for each position that has a vote.
    """

    @property
    def weights(self) -> Floats:
        return np.minimum.reduceat(self.consensus.weights, self._starts)

    @property
    def doubts(self) -> Floats:
        return np.add.reduceat(super().doubts, self._starts)

    def gains(self, person: Person, spread: Floats | None = None) -> Floats:
        return np.add.reduceat(super().gains(person), self._starts)

    @cached_property
    def _parts(self) -> tuple[Ints, Ints, Ints, Ints]:
        """The cells, as row and position; and each answer's vote, cell and class."""
        codes = {each: k for k, each in enumerate(self.classes)}
        rows, _, labels = self.votes
        parts = np.array(
            [
                (vote, row, position, codes[each])
                for vote, (row, label) in enumerate(zip(rows, labels, strict=True))
                for position, each in enumerate(label)
                if each is not None
            ]
        )
        cells, places = np.unique(parts[:, 1:3], axis=0, return_inverse=True)
        return cells, parts[:, 0], places.ravel(), parts[:, 3]

    @property
    def _starts(self) -> Ints:
        return self._parts[0][:, 0].searchsorted(np.arange(len(self.rows)))

    def _merge(self) -> Consensus:
        cells, votes, places, said = self._parts
        codes, own = {each: k for k, each in enumerate(self.classes)}, self._decided
        decided = [own[row] and codes.get(own[row][k]) for row, k in cells.tolist()]
        return ClassConsensus(
            Votes(places, self.votes.people[votes], said),
            len(codes),
            np.array(decided, float),
        )

    def _decode(self) -> list:
        _, votes, places, said = self._parts
        rows, people, labels = self.votes
        scores = np.bincount(votes, self.consensus.spread[places, said]).round(9)
        order = np.lexsort((people, -scores, rows))
        return labels[order[np.unique(rows[order], return_index=True)[1]]].tolist()


_POLLS = {
    Sequences: _SequencePoll,
    Classes: _ClassPoll,
    TagSets: _TagPoll,
    Numbers: _NumberPoll,
}


def poll_type(kind: LabelKind) -> Any:
    """Return the subclass of `Poll` for a kind of label, or raise TypeError."""
    for base, poll in _POLLS.items():
        if isinstance(kind, base):
            return poll
    raise TypeError(
        f"Votes cannot be merged for {kind.description}, but only for classes, tags, "
        "numbers and sequences. Leave by out."
    )


def _columns(table: Floats, names: Any, wanted: Any) -> Floats:
    """Return the `wanted` columns, with zeros for those that are not among `names`."""
    places = {name: k for k, name in enumerate(names)}
    padded = np.c_[table, np.zeros(len(table))]
    return padded[:, [places.get(name, -1) for name in wanted]]
