"""The labels given so far, as arrays."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, Self

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf._values import as_values, is_gap, narrow, show
from skgrf.active._tags import arranged, check_tags
from skgrf.active._tasks import Task
from skgrf.active.ledger._ledger import Changes
from skgrf.labels import encode_classes

_NO_INTS: Any = partial(np.empty, 0, np.intp)


@dataclass(frozen=True, eq=False)
class Answers:
    """The labels of a pool at one moment: a class for each row, or for each position.

    A subclass holds the labels of another task.
    """

    fixed: bool = False  # whether new classes are refused
    classes: np.ndarray = field(default_factory=partial(np.empty, 0))
    known: tuple = ()  # the classes that need no label to count
    rows: Ints = field(default_factory=_NO_INTS)  # in the order first taught
    # Their labels, as the ledger has them.
    given: np.ndarray = field(default_factory=partial(np.empty, 0, object))
    # Each row's position in `classes`; a sequence's commonest.
    codes: Ints = field(default_factory=_NO_INTS)
    skipped: Ints = field(default_factory=_NO_INTS)
    ranks: Ints = field(default_factory=_NO_INTS)  # the ledger's, of `rows`
    skipped_ranks: Ints = field(default_factory=_NO_INTS)

    @classmethod
    def empty(cls, classes: Any, known: tuple = ()) -> Self:
        """Start with no labels, and with fixed `classes` unless that is None."""
        if classes is None:
            names = encode_classes(as_values(known))[0] if known else np.empty(0)
            return cls(False, names, known)
        values = _listed(classes)
        if not set(known) <= set(values.tolist()):
            raise ValueError(
                f"classes must list all of the frozen estimator's, {list(known)}."
            )
        return cls(True, encode_classes(values)[0])

    @property
    def labels(self) -> np.ndarray:
        """The label of each of `rows`."""
        if self.sequences:
            arrays = (narrow(as_values(each)) for each in self.sequences)
            return np.fromiter(arrays, object, len(self.sequences))
        return self.classes[self.codes]

    @cached_property
    def sequences(self) -> list[list]:
        """The labels of `rows`, if these are sequences."""
        is_sequence = len(self.given) and isinstance(self.given[0], list)
        return self.given.tolist() if is_sequence else []

    def classes_in(self, label: Any) -> list:
        """Return the classes that one row's label holds."""
        labels = label if isinstance(label, list) else [label]
        return [each for each in labels if each is not None]

    def check(self, standing: Iterable, new: dict[Any, int]) -> None:
        """Raise unless the `new` classes, each with its row, may join the others."""
        if self.fixed:
            self._look_up(new)
        else:
            encode_classes(
                as_values(list(dict.fromkeys([*self.known, *standing, *new])))
            )

    def changed(self, changes: Changes) -> Self:
        """Return the answers after `changes`, which alone are read one by one."""
        touched = np.fromiter(changes, np.intp, len(changes))
        entries = {row: entry for row, entry in changes.items() if entry is not None}
        taught = {row: e.rank for row, e in entries.items() if e.label is not None}
        skips = {row: e.rank for row, e in entries.items() if e.label is None}
        rows, ranks, places = _merged(self.rows, self.ranks, touched, taught)
        skipped, skipped_ranks, _ = _merged(
            self.skipped, self.skipped_ranks, touched, skips
        )
        new = np.fromiter((entries[row].label for row in taught), object, len(taught))
        merged = replace(
            self,
            rows=rows,
            ranks=ranks,
            given=np.concatenate([self.given, new])[places],
            skipped=skipped,
            skipped_ranks=skipped_ranks,
        )
        return merged._encoded(new.tolist(), places)

    def _encoded(self, new: list, places: Ints) -> Self:
        """Encode the `new` labels after the old ones, and keep those at `places`."""
        if self.sequences:
            return self._encoded_sequences()
        numbers = {label: k for k, label in enumerate(self.classes.tolist())}
        added = [numbers.setdefault(label, len(numbers)) for label in new]
        drafts = np.concatenate([self.codes, np.array(added, np.intp)])[places]
        firsts = np.full(len(numbers), len(drafts))
        np.minimum.at(firsts, drafts, np.arange(len(drafts)))
        firsts = np.sort(firsts[firsts < len(drafts)])
        codes = np.zeros(len(numbers), np.intp)
        classes, codes[drafts[firsts]] = self._encode(
            self.rows[firsts].tolist(), self.given[firsts].tolist()
        )
        return replace(self, classes=classes, codes=codes[drafts])

    def _encoded_sequences(self) -> Self:
        known = [self.classes_in(labels) for labels in self.sequences]
        lengths = [len(labels) for labels in known]
        owners = np.repeat(self.rows, lengths).tolist()
        classes, codes = self._encode(owners, list(chain.from_iterable(known)))
        parts = np.split(np.array(codes), np.cumsum(lengths)[:-1])
        commonest = np.array([np.bincount(part).argmax() for part in parts], np.intp)
        return replace(self, classes=classes, codes=commonest)

    def _encode(self, rows: list[int], labels: list) -> tuple[np.ndarray, list[int]]:
        if self.fixed:
            classes = self.classes
            positions = self._look_up(dict(zip(labels, rows, strict=True)))
        else:
            # Of equal labels, such as 1 and 1.0, the first sets the type.
            distinct = list(dict.fromkeys([*self.known, *labels]))
            classes, codes = encode_classes(as_values(distinct))
            positions = dict(zip(distinct, codes.tolist(), strict=True))
        return classes, [positions[label] for label in labels]

    def _look_up(self, rows: dict[Any, int], noun: str = "label") -> dict[Any, int]:
        positions = {label: code for code, label in enumerate(self.classes.tolist())}
        for label, row in rows.items():
            if label not in positions:
                raise ValueError(
                    f"The {noun} {show(label)} of row {row} is not in classes, "
                    f"{list(positions)}. Correct it, or use classes=None to accept "
                    "new classes."
                )
        return positions


@dataclass(frozen=True, eq=False)
class TargetAnswers(Answers):
    """Labels that are rows of numbers, and have no `codes`."""

    targets: Floats = field(default_factory=lambda: np.empty((0, 1)))


class ValueAnswers(TargetAnswers):
    """A float for each row."""

    @classmethod
    def empty(cls, classes: Any, known: tuple = ()) -> Self:
        if classes is not None:
            raise ValueError(
                "classes does not apply to a regression, whose labels are any numbers. "
                "Leave it out, or use a classifier as the estimator."
            )
        return cls()

    @property
    def labels(self) -> np.ndarray:
        return self.targets[:, 0].copy()

    def classes_in(self, label: Any) -> list:
        return []

    def _encoded(self, new: list, places: Ints) -> Self:
        return replace(self, targets=np.append(self.targets, new)[places, None])


class TagAnswers(TargetAnswers):
    """A list of tags for each row. `known` comes first in `classes`, in its order."""

    @classmethod
    def empty(cls, classes: Any, known: tuple = ()) -> Self:
        if classes is not None:
            known = tuple(check_tags(_listed(classes).tolist(), "classes"))
            known = tuple(sorted(known)) if isinstance(classes, set) else known
        targets: Any = np.empty((0, len(known)), bool)
        return cls(classes is not None, _as_array(known), known, targets=targets)

    @property
    def labels(self) -> np.ndarray:
        return self.targets.astype(int)

    @cached_property
    def sequences(self) -> list[list]:
        return []

    def check(self, standing: Iterable, new: dict[Any, int]) -> None:
        if self.fixed:
            self._look_up(new, "tag")
        else:
            arranged(self.known, [*standing, *new])

    def _encoded(self, new: list, places: Ints) -> Self:
        met = [*self.classes.tolist(), *self.known, *chain.from_iterable(new)]
        numbers = {tag: k for k, tag in enumerate(dict.fromkeys(met))}
        n_old, n_tags = self.targets.shape
        marks = np.zeros((n_old + len(new), len(numbers)), bool)
        marks[:n_old, :n_tags] = self.targets
        for row, tags in enumerate(new, n_old):
            marks[row, [numbers[tag] for tag in tags]] = True
        marks = marks[places]
        is_used = np.count_nonzero(marks, axis=0) > 0
        tags = arranged(self.known, [tag for tag, k in numbers.items() if is_used[k]])
        targets: Any = marks[:, [numbers[tag] for tag in tags]]
        return replace(self, classes=_as_array(tags), targets=targets)


ANSWERS: dict[Task, type[Answers]] = {
    "classification": Answers,
    "regression": ValueAnswers,
    "multilabel": TagAnswers,
}


def _listed(classes: Any) -> np.ndarray:
    values = as_values(list(classes) if isinstance(classes, set) else classes)
    if values.ndim != 1 or not len(values) or is_gap(values).any():
        raise ValueError(f"classes must list one or more labels, not {classes!r}.")
    return values


def _as_array(tags: Collection) -> np.ndarray:
    return narrow(as_values(list(tags)))


def _merged(
    rows: Ints, ranks: Ints, touched: Ints, added: dict[int, int]
) -> tuple[Ints, Ints, Ints]:
    """Return the rows and ranks in order, and their places among the old and added."""
    places = np.flatnonzero(np.r_[~np.isin(rows, touched), np.ones(len(added), bool)])
    rows = np.concatenate([rows, np.fromiter(added, np.intp)])
    ranks = np.concatenate([ranks, np.fromiter(added.values(), np.intp)])
    places = places[np.argsort(ranks[places], kind="stable")]
    return rows[places], ranks[places], places
