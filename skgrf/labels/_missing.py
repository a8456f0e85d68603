"""Reading partly labelled targets."""

from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_consistent_length, column_or_1d

from skgrf._parameters import is_auto
from skgrf._typing import Ints, Mask
from skgrf._values import as_values, is_gap, narrow, show
from skgrf._warnings import warn
from skgrf.labels._kind import KnownClasses
from skgrf.labels._new_classes import warn_of_spellings

_IS_CLASS = "give the estimator missing_label=None, or list it in a learner's classes."


def as_labels(y: Any) -> np.ndarray:
    """Convert `y` to a 1-D array whose entries keep their types."""
    if y is None:
        raise ValueError(
            "This estimator requires y to be passed, but the target y is None."
        )
    y = as_values(y)
    return y if y.ndim == 1 else column_or_1d(y, warn=True)


def marker_among(classes: Any, missing_label: Any) -> Any:
    """Return what marks an unlabelled row, once these `classes` are known."""
    if not is_auto(missing_label):
        return missing_label
    return None if -1 in classes or "" in classes else -1


def resolve_missing_label(
    y: np.ndarray,
    missing_label: Any,
    known: KnownClasses = KnownClasses(),  # noqa: B008  (it cannot change)
    strict: bool = False,
) -> Any:
    """Return the value that marks an unlabelled row of `y`, or None for gaps alone.

    This warns wherever y could mean something else. If `strict`, it refuses to guess
    that -1 is a class.
    """
    values = y[~(is_gap(y) | find_blanks(y))]
    if missing_label is not None and not known.fixed and y.dtype.kind in "OU":
        texts = (each for each in values.tolist() if isinstance(each, str))
        warn_of_spellings(texts, known.classes)
    if not is_auto(missing_label):
        return missing_label
    for text in ("-1", "nan"):  # what a gap turns into in an array of text
        if (
            y.dtype.kind in "OU"
            and text not in known.classes
            and (values == text).any()
        ):
            warn(
                f"y holds the text {text!r}, which is read as a class. If it means "
                f"unlabelled, pass missing_label={text!r}. If it is a class, "
                f"{_IS_CLASS}"
            )
    if known.classes:
        return marker_among(known.classes, missing_label)
    minus, plus = values == -1, values == 1
    if not minus.any() or minus.all():
        return -1
    if len(values) < len(y):
        if narrow(values).dtype.kind in "if":
            warn(
                "y holds -1 as well as None, NaN or blanks, and all are read as "
                "unlabelled. To mean that, pass missing_label=-1. If -1 is a class, "
                f"{_IS_CLASS}"
            )
        return -1
    if not (minus | plus).all():
        return -1
    remedy = (
        "If -1 means unlabelled, mark those rows with None, or give the estimator "
        f"missing_label=-1. If it is a class, {_IS_CLASS}"
    )
    if strict:
        raise ValueError(f"y holds only -1 and 1, which may be two classes. {remedy}")
    warn(f"y holds only -1 and 1, so they are read as two classes. {remedy}")
    return None


def find_missing(y: np.ndarray, missing_label: Any) -> Mask:
    """Mark the unlabelled rows. None, NaN and pd.NA always are.

    So is blank text, unless `missing_label` is None, which takes y as it is.
    """
    if is_auto(missing_label):
        missing_label = resolve_missing_label(y, missing_label)
    missing = is_gap(y)
    if not is_gap(as_values([missing_label]))[0]:
        missing[~missing] = y[~missing] == missing_label
    return missing if missing_label is None else missing | find_blanks(y)


def find_blanks(y: np.ndarray) -> Mask:
    """Mark text that is empty, or only spaces."""
    if y.dtype.kind not in "OU":
        return np.zeros(len(y), bool)
    blanks = (isinstance(each, str) and not each.strip() for each in y.tolist())
    return np.fromiter(blanks, bool, len(y))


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
