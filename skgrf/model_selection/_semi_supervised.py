"""A splitter that tests only labelled rows."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.model_selection import BaseCrossValidator, PredefinedSplit, check_cv
from sklearn.utils import check_consistent_length

from skgrf._typing import Ints, Mask
from skgrf._values import is_gap, narrow
from skgrf.labels import (
    as_indicators,
    as_labels,
    as_numbers,
    encode_labels,
    holds_classes,
    is_table,
)


class SemiSupervisedSplit(BaseCrossValidator):
    """Split the labelled rows, and keep every unlabelled row in training.

    Test folds hold only labelled rows. To score probabilities where a fold may lack a
    class, use `~skgrf.probability_scorer`.

    Parameters
    ----------
    cv : int or splitter, default=3
        How to split the labelled rows. An integer means that many folds, which are
        stratified for classes, however rare.
    missing_label : object, default="auto"
        The value that marks an unlabelled row, as for `GRFClassifier`. Measurements
        and indicator matrices are read as their estimators read them. Measurements
        that are all whole numbers look like classes: pass None here, and a `KFold`.

    Examples
    --------
    >>> from skgrf.model_selection import SemiSupervisedSplit
    >>> y = [0, 0, -1, 1, 1, -1]
    >>> for train, test in SemiSupervisedSplit(2).split(y, y):
    ...     print(train, test)
    [1 2 4 5] [0 3]
    [0 2 3 5] [1 4]
    """

    # Passes groups on when metadata routing is enabled.
    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, cv: Any = 3, *, missing_label: Any = "auto") -> None:
        self.cv = cv
        self.missing_label = missing_label

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Ints, Ints]]:
        """Generate the row numbers of each training and test set.

        Parameters
        ----------
        X : array-like of shape (n_samples, ...)
            Only its length is used.
        y : array-like of shape (n_samples,) or (n_samples, n_tags)
            Labels, with the unlabelled rows marked.
        groups : array-like of shape (n_samples,), default=None
            Passed on to `cv`.

        Yields
        ------
        train, test : ndarray
            Row numbers.
        """
        check_consistent_length(X, y, groups)
        cv, (labeled, *rest), unlabeled = self._labeled_problem(y, groups)
        for train, test in cv.split(labeled, *rest):
            yield np.sort(np.concatenate([labeled[train], unlabeled])), labeled[test]

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits. Pass `y` where that depends on the data."""
        if y is None:
            return check_cv(self.cv).get_n_splits()
        cv, problem, _ = self._labeled_problem(y, groups)
        return cv.get_n_splits(*problem)

    def _labeled_problem(self, y: Any, groups: Any) -> tuple[Any, tuple, Ints]:
        targets, is_labeled = self._read(y)
        labeled = np.flatnonzero(is_labeled)
        if not len(labeled):
            raise ValueError("y has no labelled row to test on. Label some rows first.")
        groups = None if groups is None else np.asarray(groups)[labeled]
        cv = self._splitter(targets[labeled])
        return cv, (labeled, targets[labeled], groups), np.flatnonzero(~is_labeled)

    def _splitter(self, targets: np.ndarray) -> Any:
        if not isinstance(self.cv, Integral) or targets.dtype.kind == "f":
            return check_cv(self.cv)
        n_splits, counts = int(self.cv), np.bincount(targets)
        if counts.max() == 1:  # measurements that happen to be whole
            return check_cv(n_splits)
        if counts.min() >= n_splits or not 2 <= n_splits <= len(targets):
            return check_cv(n_splits, targets, classifier=True)
        # StratifiedKFold objects to classes with fewer rows than there are folds. So
        # the rows are dealt out in turn, class after class.
        ranks = np.argsort(np.argsort(targets, kind="stable"))
        return PredefinedSplit(ranks % n_splits)

    def _read(self, y: Any) -> tuple[np.ndarray, Mask]:
        """Return indicators, measurements or class numbers, and the labelled rows."""
        if np.shape(y)[1] > 1 if is_table(y) else not holds_classes(y):
            indicators = as_indicators(y)[0]
            return indicators, ~np.isnan(indicators[:, 0])
        if issparse(y):
            y = y.toarray()
        labels = as_labels(np.ravel(y) if is_table(y) else y)  # such as a single tag
        known = narrow(labels[~is_gap(labels)])
        if known.dtype.kind == "f" and (known != np.round(known)).any():
            numbers = as_numbers(labels)
            return numbers, ~np.isnan(numbers)
        codes = encode_labels(labels, self.missing_label)[1]
        return codes, codes >= 0
