"""A class for each position of a sequence, or for each vertex of a graph."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from skgrf._parameters import is_auto
from skgrf._typing import Ints, Mask
from skgrf._values import as_objects, as_values, is_gap, narrow, plain
from skgrf._warnings import warn
from skgrf.labels._classes import Classes, y_column
from skgrf.labels._kind import KnownClasses, Labels
from skgrf.labels._missing import find_missing, marker_among
from skgrf.labels._sequence_tables import join_labels


class Sequences(Classes):
    """A label is a list of classes, with None where one is unknown.

    A person types one position's class at a time. Journals store them as classes.

    Parameters
    ----------
    missing_label : object, default="auto"
        As for the estimator.
    lengths : ndarray of shape (n_sequences,), default=None
        The number of positions in each. Only stored labels can be read without it.
    lines : ndarray of shape (n_positions,), default=None
        Each position's line, if the pool is one table.
    check_tags : callable, default=None
        Takes a row and its label, and raises if the estimator's constraints forbid it.
    scheme : {"bio", "bioes"}, default=None
        How the classes mark entities, if the estimator's constraints say so.
    """

    description = "a class for each position of a sequence"
    example = "KernelCRF()"
    one_class_a_row = False
    lengths: Ints

    def __init__(
        self,
        missing_label: Any = "auto",
        lengths: Any = None,
        lines: Ints | None = None,
        check_tags: Callable[[int, list], None] | None = None,
        scheme: str | None = None,
    ) -> None:
        super().__init__(missing_label)
        self.lengths, self._lines, self._check_tags = lengths, lines, check_tags
        self.scheme = scheme

    def read(self, labels: Any, rows: Ints, known: KnownClasses) -> Labels:
        is_sized = hasattr(labels, "__len__") and not isinstance(labels, str)
        labels = list(labels) if is_sized else [labels]
        if len(rows) == 1 and labels and not np.ndim(labels[0]):
            labels = [labels]  # one sequence's labels, not wrapped in a list
        if len(labels) != len(rows):
            raise ValueError(
                f"There are {len(rows)} rows, but labels has length {len(labels)}. "
                "Give one array of labels for each sequence."
            )
        pairs = zip(rows.tolist(), labels, strict=True)
        return self._checked([(row, self._read_one(row, e, known)) for row, e in pairs])

    def read_y(
        self, y: Any, n_rows: int, known: KnownClasses, strict: bool = False
    ) -> Labels:
        if self._lines is None:
            flat = join_labels(y, self.lengths)
        else:
            flat = y_column(y, len(self._lines))[self._lines]
        tags = _with_none(flat, self._find_gaps(flat, known, strict))
        spans = pairwise([0, *self.lengths.cumsum()])
        return self._checked([(row, tags[a:b]) for row, (a, b) in enumerate(spans)])

    def format(self, label: Any) -> str:
        return " ".join("?" if each is None else str(each) for each in label)

    def overwrites(self, old: Any, new: Any) -> bool:
        return any(a is not None and a != b for a, b in zip(old, new, strict=True))

    def check(self, row: int, label: Any) -> None:
        if not isinstance(label, list) or len(label) != self.lengths[row]:
            raise ValueError(
                f"Row {row} has {self.lengths[row]} positions, but its label is "
                f"{label!r}. Give one class for each, with None where unknown."
            )

    def classes_in(self, label: Any) -> list:
        return [each for each in label if each is not None]

    def encode(self, labels: list, classes: np.ndarray) -> np.ndarray:
        """Return each sequence's commonest class, which the graph strategies use."""
        counts = (Counter(sorted(self.classes_in(label))) for label in labels)
        return super().encode([each.most_common(1)[0][0] for each in counts], classes)

    def to_y(
        self, labels: np.ndarray, encoded: np.ndarray, classes: np.ndarray
    ) -> np.ndarray:
        return as_objects(narrow(as_objects(label)) for label in labels)

    def change(self, then: np.ndarray, now: np.ndarray) -> float:
        return super().change(np.concatenate(then), np.concatenate(now))

    def _read_one(self, row: int, labels: Any, known: KnownClasses) -> list:
        values = as_values(labels)
        if values.shape != (self.lengths[row],):
            raise ValueError(
                f"Row {row} has {self.lengths[row]} positions, but its labels have "
                f"shape {values.shape}. Give one for each, with None where unknown."
            )
        missing = find_missing(values, marker_among(known.classes, self.missing_label))
        has_minus_one = (
            is_auto(self.missing_label) and (missing & ~is_gap(values)).any()
        )
        if has_minus_one and {*values[~missing].tolist(), *known.classes} == {1}:
            warn(
                f"Row {row} holds only -1 and 1, and -1 is read as unknown. If it is a "
                "class, give the learner classes=[-1, 1] and teach the row again. If "
                "not, give the KernelCRF missing_label=-1 to silence this warning."
            )
        return _with_none(values, missing)

    def _checked(self, pairs: list[tuple[int, list]]) -> Labels:
        """Return the rows that have a class anywhere."""
        pairs = [(row, label) for row, label in pairs if self.classes_in(label)]
        for row, label in pairs:
            for each in label:
                super().check(row, each)
            if self._check_tags is not None:
                self._check_tags(row, label)
        return Labels([row for row, _ in pairs], [label for _, label in pairs])


def _with_none(values: np.ndarray, missing: Mask) -> list:
    labels = values.astype(object)
    labels[missing] = None
    return plain(labels.tolist())
