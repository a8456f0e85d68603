"""Reading partly labelled targets."""

import warnings
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_consistent_length, column_or_1d

from skgrf._parameters import is_auto
from skgrf._typing import Ints, Mask
from skgrf._values import as_values, is_gap, narrow, show


def as_labels(y: Any) -> np.ndarray:
    """Convert `y` to a 1-D array whose entries keep their types."""
    if y is None:
        raise ValueError(
            "This estimator requires y to be passed, but the target y is None."
        )
    y = as_values(y)
    return y if y.ndim == 1 else column_or_1d(y, warn=True)


def resolve_missing_label(y: np.ndarray, missing_label: Any) -> Any:
    """Return the value that marks an unlabelled row of `y`, or None for gaps alone."""
    if not is_auto(missing_label):
        return missing_label
    warn_of_doubtful_gaps(y)
    if is_gap(y).any():
        return -1
    minus, plus = y == -1, y == 1
    if minus.any() and plus.any() and (minus | plus).all():
        warnings.warn(
            "y holds only -1 and 1, so they are read as two classes. If -1 means "
            "unlabelled, pass missing_label=-1. If it is a class, pass "
            "missing_label=None to silence this warning.",
            stacklevel=3,
        )
        return None
    return -1


def warn_of_doubtful_gaps(y: np.ndarray) -> None:
    """Warn where "auto" may mistake a class for a gap, or a gap for a class."""
    gaps = is_gap(y)
    _warn_of_textual_gaps(y[~gaps])
    if gaps.any():
        _warn_of_two_kinds_of_gap(narrow(y[~gaps]))


def _warn_of_two_kinds_of_gap(labels: np.ndarray) -> None:
    """Warn of -1 among numbers whose gaps are already marked in another way."""
    if labels.dtype.kind in "if" and (labels == -1).any() and (labels != -1).any():
        warnings.warn(
            "y holds -1 as well as None or NaN, and all are read as unlabelled. If -1 "
            "is a class, pass missing_label=None. If not, pass missing_label=-1 to "
            "silence this warning.",
            stacklevel=5,
        )


def _warn_of_textual_gaps(y: np.ndarray) -> None:
    """Warn of what a gap turns into in an array of text."""
    for text in ("-1", "nan", ""):
        if y.dtype.kind in "OU" and (y == text).any():
            warnings.warn(
                f"y holds the text {text!r}, which is read as a class. If it means "
                f"unlabelled, pass missing_label={text!r}. If it is a class, pass "
                "missing_label=None to silence this warning.",
                stacklevel=5,
            )


def find_missing(y: np.ndarray, missing_label: Any) -> Mask:
    """Mark the unlabelled rows: None, NaN and pd.NA always are."""
    marker = resolve_missing_label(y, missing_label)
    missing = is_gap(y)
    if not is_gap(as_values([marker]))[0]:
        missing[~missing] = y[~missing] == marker
    return missing


def encode_classes(labels: np.ndarray) -> tuple[np.ndarray, Ints]:
    """Return the sorted classes of labels without gaps, and each label's number."""
    labels = narrow(labels)
    if labels.dtype.kind in "fc":
        odd = ~np.isfinite(labels) | (labels != np.round(labels))
        if odd.any():
            raise ValueError(
                f"Unknown label type: continuous. The label {show(labels[odd][0])} "
                "is not a class: use whole numbers or text."
            )
    try:
        return np.unique(labels, return_inverse=True)
    except TypeError:
        examples = {type(label): show(label) for label in labels}
        raise ValueError(
            "Unknown label type: the labels cannot be sorted, as with "
            f"{' and '.join(examples.values())}. Use only numbers or only text."
        ) from None


def encode_labels(y: np.ndarray, missing_label: Any) -> tuple[np.ndarray, Ints]:
    """Return the sorted classes, and each row's class number or -1 if unlabelled."""
    known = ~find_missing(y, missing_label)
    codes = np.full(len(y), -1)
    classes, codes[known] = encode_classes(y[known])
    return classes, codes


def score_labeled(
    predicted: np.ndarray, y: Any, missing_label: Any, sample_weight: Any
) -> float:
    """Return the accuracy of `predicted` on the labelled rows of `y`."""
    y = as_labels(y)
    known = ~find_missing(y, missing_label)
    y, predicted, weights = rows_to_score(y, predicted, sample_weight, known)
    return accuracy_score(narrow(y), narrow(predicted), sample_weight=weights)


def rows_to_score(
    y: np.ndarray, predicted: np.ndarray, sample_weight: Any, known: Mask
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return the `known` rows of the three."""
    if not known.any():
        raise ValueError(
            "y has no labelled row to score. In cross-validation, pass "
            "cv=skgrf.model_selection.SemiSupervisedSplit()."
        )
    check_consistent_length(predicted, y, sample_weight)
    weights = None if sample_weight is None else np.asarray(sample_weight)[known]
    return y[known], predicted[known], weights
