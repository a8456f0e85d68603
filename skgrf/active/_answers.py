"""The labels given so far, and the checks on new ones."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skgrf._labels import encode_classes, find_missing
from skgrf._typing import Ints
from skgrf._values import as_values, is_gap, narrow, show


@dataclass(frozen=True)
class Answers:
    """The labels of a pool. Adding to them makes a new object, or raises."""

    n_rows: int
    fixed: bool  # whether new classes are refused
    classes: np.ndarray
    rows: Ints  # in the order first taught
    codes: Ints  # the position in `classes` of each of `rows`

    @classmethod
    def empty(cls, n_rows: int, classes: Any) -> Self:
        """Start with no labels, and with fixed `classes` unless that is None."""
        none = np.empty(0, np.intp)
        if classes is None:
            return cls(n_rows, False, np.empty(0), none, none)
        values = as_values(list(classes) if isinstance(classes, set) else classes)
        if values.ndim != 1 or not len(values) or is_gap(values).any():
            raise ValueError(f"classes must list one or more labels, not {classes!r}.")
        return cls(n_rows, True, encode_classes(values)[0], none, none)

    def add(self, rows: Ints, labels: np.ndarray) -> Self:
        """Return the answers with `labels` for `rows`, which replace earlier ones."""
        given = dict(zip(self.rows.tolist(), self.classes[self.codes], strict=True))
        given.update(zip(rows.tolist(), labels, strict=True))
        values = list(given.values())
        if self.fixed:
            classes, codes = self.classes, self._look_up(list(given), values)
        else:
            classes, codes = encode_classes(as_values(values))
        taught = np.fromiter(given, np.intp, len(given))
        return type(self)(self.n_rows, self.fixed, classes, taught, codes)

    def _look_up(self, rows: list[int], labels: list) -> Ints:
        positions = {label: code for code, label in enumerate(self.classes.tolist())}
        for row, label in zip(rows, labels, strict=True):
            if label not in positions:
                raise ValueError(
                    f"The label {show(label)} of row {row} is not in classes, "
                    f"{list(positions)}. Correct it, or use classes=None to accept "
                    "new classes."
                )
        return np.array([positions[label] for label in labels], np.intp)


def check_rows(rows: Any, n_rows: int) -> Ints:
    """Return one or more row numbers of the pool as an array."""
    rows = narrow(np.atleast_1d(as_values(rows)))
    if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
        raise ValueError(
            "rows must be row numbers of the pool, as query returns them, not "
            f"{rows.dtype} of shape {rows.shape}."
        )
    rows = rows.astype(np.intp)
    outside = rows[(rows < 0) | (rows >= n_rows)]
    if len(outside):
        raise ValueError(
            f"Row {outside[0]} is not in the pool, whose rows are 0 to {n_rows - 1}. "
            "Pass row numbers as query returns them, not node ids."
        )
    return rows


def check_labels(labels: Any, rows: Ints, missing_label: Any) -> np.ndarray:
    """Return one real label for each of `rows` as an array."""
    labels = np.atleast_1d(as_values(labels))
    if labels.shape not in [(len(rows),), (len(rows), 1)]:
        raise ValueError(
            f"There are {len(rows)} rows, but labels has shape {labels.shape}. Give "
            "one label for each row."
        )
    labels = labels.ravel()
    missing = find_missing(labels, missing_label)
    if missing.any():
        raise ValueError(
            f"The label of row {rows[missing][0]} is {show(labels[missing][0])}, which "
            "means unlabelled. Give it a class, or leave the row out."
        )
    return labels
