"""A scorer of probabilities for few labels."""

from typing import Any

import numpy as np
from sklearn.utils import get_tags

from skgrf._parameters import is_auto, parameters_named
from skgrf._typing import Floats
from skgrf.labels import (
    as_indicators,
    as_labels,
    encode_classes,
    find_missing,
    holds_classes,
    is_table,
    rows_to_score,
)


def probability_scorer(
    estimator: Any, X: Any, y: Any, sample_weight: Any = None
) -> float:
    """Score probabilities by minus the Brier score. Pass it as ``scoring=``.

    A row's loss is the squared error of its probabilities, summed over the classes or
    tags. Unlabelled rows are ignored. A class that the estimator has not seen has
    probability 0, which costs at most 2, where a log loss would be infinite.

    Parameters
    ----------
    estimator : classifier
        Fitted, with ``predict_proba``. Its ``missing_label``, if it has one, marks the
        unlabelled rows. Otherwise -1 does, unless it is a class.
    X : array-like or sparse matrix
        As for ``predict_proba``.
    y : array-like of shape (n_samples,) or (n_samples, n_tags)
        Classes, or indicators of any number of tags.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each row.

    Returns
    -------
    score : float
        Minus the mean loss of the labelled rows, so 0 is the best.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from skgrf import probability_scorer
    >>> model = DummyClassifier().fit([[0], [1]], ["ash", "oak"])
    >>> probability_scorer(model, [[0], [1], [2]], ["oak", "yew", None])
    -1.0
    """
    probabilities = estimator.predict_proba(X)
    if isinstance(probabilities, list):  # from a binary classifier for each tag
        pairs = zip(probabilities, estimator.classes_, strict=True)
        probabilities = np.column_stack([p @ (values == 1) for p, values in pairs])
    if _holds_tags(estimator, y, probabilities):
        truth = _tag_indicators(estimator, y, probabilities.shape[1])
        is_labeled = ~np.isnan(truth[:, 0])
        truth, probabilities, weights = rows_to_score(
            truth, probabilities, sample_weight, is_labeled
        )
        # Sets may hold tags that the estimator has never seen.
        unseen = truth.shape[1] - probabilities.shape[1]
        errors = np.pad(probabilities, [(0, 0), (0, unseen)]) - truth
        losses = np.sum(errors**2, axis=1)
    else:
        labels = as_labels(y)
        is_labeled = ~find_missing(labels, _missing_label(estimator))
        labels, probabilities, weights = rows_to_score(
            labels, probabilities, sample_weight, is_labeled
        )
        losses = _class_losses(estimator.classes_, labels, probabilities)
    return -float(np.average(losses, weights=weights))


def _holds_tags(estimator: Any, y: Any, probabilities: Floats) -> bool:
    """Tell indicators from classes, which may come as a single column too."""
    if not is_table(y):
        return not holds_classes(y)
    tags = get_tags(estimator)
    takes_tags = tags.classifier_tags.multi_label or tags.target_tags.multi_output
    return np.shape(y)[1] > 1 or (probabilities.shape[1] == 1 and takes_tags)


def _tag_indicators(estimator: Any, y: Any, n_tags: int) -> Floats:
    """Return the indicators, with their columns in the estimator's order."""
    is_named = all(np.isscalar(each) for each in estimator.classes_)
    return as_indicators(y, estimator.classes_ if is_named else range(n_tags))[0]


def _missing_label(estimator: Any) -> Any:
    for marker in parameters_named(estimator, "missing_label").values():
        if not is_auto(marker):
            return marker
    return None if -1 in estimator.classes_.tolist() else -1


def _class_losses(
    classes: np.ndarray, labels: np.ndarray, probabilities: Floats
) -> Floats:
    # Encoded together, so that text among numbers is refused, not taken as a new class.
    codes = encode_classes(np.concatenate([classes, labels], dtype=object))[1]
    truth = codes[len(classes) :, None] == codes[: len(classes)]
    return np.sum((probabilities - truth) ** 2, axis=1) + ~truth.any(axis=1)
