"""One class for each row."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score

from skgrf._parameters import is_auto
from skgrf._typing import Floats, Ints, Mask
from skgrf._values import as_objects, narrow, plain, show
from skgrf.labels._kind import Cell, KnownClasses, LabelKind, Labels, as_column
from skgrf.labels._missing import (
    as_labels,
    encode_classes,
    find_blanks,
    find_missing,
    resolve_missing_label,
)
from skgrf.labels._new_classes import match_class, match_classes


class Classes(LabelKind):
    """A label is a class: text, a whole number or a boolean."""

    name = "classification"
    description = "classes"
    example = "StackedGRFClassifier()"
    has_classes = one_class_a_row = True

    def __init__(self, missing_label: Any = "auto") -> None:
        self.missing_label = missing_label

    def read(self, labels: Any, rows: Ints, known: KnownClasses) -> Labels:
        """Read labels among which -1 is a class, since each is meant as an answer."""
        values = as_column(labels, len(rows))
        marker = None if is_auto(self.missing_label) else self.missing_label
        blanks = find_blanks(values)  # as input() returns for Enter alone
        blanks[blanks] = [each not in known.classes for each in values[blanks]]
        is_labeled = ~(find_missing(values, marker) | blanks)
        return self._labels(rows[is_labeled], values[is_labeled], known)

    def read_y(
        self, y: Any, n_rows: int, known: KnownClasses, strict: bool = False
    ) -> Labels:
        y = y_column(y, n_rows)
        rows = np.flatnonzero(~self._find_gaps(y, known, strict))
        return self._labels(rows, y[rows], known)

    def parse(self, value: Any, known: KnownClasses) -> Any:
        return match_class(value, known, self.noun)

    def parse_column(
        self, cells: list[Cell], known: KnownClasses, decimal: str | None = None
    ) -> list:
        return match_classes(cells, known, self.noun)

    def check(self, row: int, label: Any) -> None:
        if isinstance(label, list | set | frozenset | dict | np.ndarray):
            raise ValueError(
                f"Unknown label type: {type(label).__name__}. Row {row} has "
                f"{show(label)}, where one class is due. For sets of tags use "
                "MultiLabelGRFClassifier() as the estimator, and for sequences a "
                "KernelCRF."
            )

    def classes_in(self, label: Any) -> list:
        return [label]

    def renamed(self, label: Any, names: dict) -> Any:
        if isinstance(label, list):  # a journal does not say that it holds sequences
            return [names.get(each, each) for each in label]
        return names.get(label, label)

    def arrange(self, declared: tuple, used: Iterable) -> list:
        distinct = as_objects(dict.fromkeys([*declared, *used]))
        return distinct[np.argsort(encode_classes(distinct)[1])].tolist()

    def encode(self, labels: list, classes: np.ndarray) -> np.ndarray:
        codes = {label: code for code, label in enumerate(plain(list(classes)))}
        return np.array([codes[label] for label in labels], np.intp)

    def codes(self, encoded: np.ndarray) -> Ints:
        return encoded

    def to_y(
        self, labels: np.ndarray, encoded: np.ndarray, classes: np.ndarray
    ) -> np.ndarray:
        return classes[encoded]

    def score(self, labels: list, predicted: np.ndarray, weights: Any = None) -> float:
        # scikit-learn refuses text beside numbers, which would count as all wrong.
        truth = narrow(as_objects(labels))
        return accuracy_score(truth, narrow(predicted), sample_weight=weights)

    def rank_doubts(self, y: np.ndarray, codes: Ints, held_out: Floats) -> Ints:
        is_own = codes[:, None] == np.arange(held_out.shape[1])
        rival = np.where(is_own, 0, held_out).max(axis=1)
        return np.lexsort((-rival, held_out[is_own]))

    def result_columns(
        self, y: np.ndarray, spread: Floats | None, taught: Ints, classes: np.ndarray
    ) -> dict[str, Any]:
        probability = np.full(len(y), np.nan)
        if spread is not None:
            codes = self.encode(plain(list(y)), classes)
            probability[:] = spread[np.arange(len(y)), codes]
        probability[taught] = 1
        return {"probability": probability}

    def _find_gaps(self, y: np.ndarray, known: KnownClasses, strict: bool) -> Mask:
        return find_missing(
            y, resolve_missing_label(y, self.missing_label, known, strict)
        )

    def _labels(self, rows: Ints, values: np.ndarray, known: KnownClasses) -> Labels:
        labels = plain(list(values))
        if values.dtype == object:
            for row, label in zip(rows.tolist(), labels, strict=True):
                Classes.check(self, row, label)
        # 1.0 and True are the known class 1, and must not change its type.
        same = {each: each for each in known.classes}
        return Labels(
            rows.tolist(), [same.setdefault(label, label) for label in labels]
        )


def y_column(y: Any, n_rows: int) -> np.ndarray:
    """Return a y that has one entry for each row of a table."""
    y = as_labels(y)
    if len(y) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows and y has {len(y)}. Give one entry of y for each row."
        )
    return y
