"""The labels given so far, and the checks on new ones."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from skgrf._labels import encode_classes, find_missing
from skgrf._typing import Ints
from skgrf._values import as_values, is_gap, narrow, show
from skgrf.active._ledger import Entry

_ROWS_OF_IDS = "To find the rows of ids, use pandas.Index(ids).get_indexer(wanted)."


@dataclass(frozen=True)
class Answers:
    """The labels of a pool, as arrays."""

    fixed: bool  # whether new classes are refused
    classes: np.ndarray
    rows: Ints  # in the order first taught
    codes: Ints  # each row's position in `classes`; a sequence's commonest
    skipped: Ints
    sequences: list[list]  # the labels of `rows`, if these are sequences
    known: tuple = ()  # the classes that need no label to count

    @classmethod
    def empty(cls, classes: Any, known: tuple = ()) -> Self:
        """Start with no labels, and with fixed `classes` unless that is None."""
        none = np.empty(0, np.intp)
        if classes is None:
            names = encode_classes(as_values(known))[0] if known else np.empty(0)
            return cls(False, names, none, none, none, [], known)
        values = as_values(list(classes) if isinstance(classes, set) else classes)
        if values.ndim != 1 or not len(values) or is_gap(values).any():
            raise ValueError(f"classes must list one or more labels, not {classes!r}.")
        if not set(known) <= set(values.tolist()):
            raise ValueError(
                f"classes must list all of the frozen estimator's, {list(known)}."
            )
        return cls(True, encode_classes(values)[0], none, none, none, [])

    def updated(self, entries: dict[int, Entry]) -> Self:
        """Return the answers that `entries` hold, or raise if they are not classes."""
        order = sorted(entries, key=entries.__getitem__)
        rows = [row for row in order if entries[row].label is not None]
        skipped = [row for row in order if entries[row].label is None]
        labels = [entries[row].label for row in rows]
        sequences = labels if labels and isinstance(labels[0], list) else []
        if sequences:
            classes, codes = self._encode_sequences(rows, sequences)
        else:
            classes, codes = self._encode(rows, labels)
        return replace(
            self,
            classes=classes,
            rows=np.array(rows, np.intp),
            codes=np.array(codes, np.intp),
            skipped=np.array(skipped, np.intp),
            sequences=sequences,
        )

    @property
    def labels(self) -> np.ndarray:
        """The label of each of `rows`."""
        if self.sequences:
            arrays = (narrow(as_values(each)) for each in self.sequences)
            return np.fromiter(arrays, object, len(self.sequences))
        return self.classes[self.codes]

    def _encode(self, rows: list[int], labels: list) -> tuple[np.ndarray, list[int]]:
        try:
            # Of equal labels, such as 1 and 1.0, the first sets the type.
            distinct = list(dict.fromkeys([*self.known, *labels]))
        except TypeError as error:
            raise ValueError(
                f"Unknown label type: {error}. Use only numbers or only text."
            ) from None
        if self.fixed:
            classes, positions = self.classes, self._look_up(distinct, rows, labels)
        else:
            classes, codes = encode_classes(as_values(distinct))
            positions = dict(zip(distinct, codes.tolist(), strict=True))
        return classes, [positions[label] for label in labels]

    def _encode_sequences(
        self, rows: list[int], sequences: list[list]
    ) -> tuple[np.ndarray, list[int]]:
        known = [[each for each in labels if each is not None] for labels in sequences]
        lengths = [len(labels) for labels in known]
        owners = np.repeat(rows, lengths).tolist()
        classes, codes = self._encode(owners, list(chain.from_iterable(known)))
        parts = np.split(np.array(codes), np.cumsum(lengths)[:-1])
        return classes, [int(np.bincount(part).argmax()) for part in parts]

    def _look_up(self, distinct: list, rows: list[int], labels: list) -> dict[Any, int]:
        positions = {label: code for code, label in enumerate(self.classes.tolist())}
        for label in distinct:
            if label not in positions:
                raise ValueError(
                    f"The label {show(label)} of row {rows[labels.index(label)]} is "
                    f"not in classes, {list(positions)}. Correct it, or use "
                    "classes=None to accept new classes."
                )
        return positions


def check_rows(rows: Any, n_rows: int) -> Ints:
    """Return one or more row numbers of the pool as an array."""
    rows = narrow(np.atleast_1d(as_values(rows)))
    if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
        raise ValueError(
            "rows must be row numbers of the pool, as query returns them, not "
            f"{rows.dtype} of shape {rows.shape}. {_ROWS_OF_IDS}"
        )
    rows = rows.astype(np.intp)
    outside = rows[(rows < 0) | (rows >= n_rows)]
    if len(outside):
        raise ValueError(
            f"Row {outside[0]} is not in the pool, whose rows are 0 to {n_rows - 1}. "
            f"Pass row numbers as query returns them, not ids. {_ROWS_OF_IDS}"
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
    missing[~missing] = labels[~missing] == ""  # as when Enter alone answers input()
    if missing.any():
        raise ValueError(
            f"The label of row {rows[missing][0]} is {show(labels[missing][0])}, which "
            "means unlabelled. Give it a class, or leave the row out."
        )
    return labels
