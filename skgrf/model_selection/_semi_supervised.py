"""A splitter that tests only labelled rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator, check_cv
from sklearn.utils import check_consistent_length

from skgrf._labels import as_labels, encode_labels
from skgrf._typing import Ints


class SemiSupervisedSplit(BaseCrossValidator):
    """Split the labelled rows, and keep every unlabelled row in training.

    Test folds hold only labelled rows, so every stock scorer works on them.

    Parameters
    ----------
    cv : int or splitter, default=3
        How to split the labelled rows. An integer means that many stratified folds.
    missing_label : object, default="auto"
        The value that marks an unlabelled row, as for `GRFClassifier`.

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
        y : array-like of shape (n_samples,)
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
        """Return the number of splits.

        Parameters
        ----------
        X, y, groups : array-like, default=None
            As for `split`. `y` is needed where the number depends on the data.

        Returns
        -------
        n_splits : int
        """
        if y is None:
            return check_cv(self.cv).get_n_splits()
        cv, problem, _ = self._labeled_problem(y, groups)
        return cv.get_n_splits(*problem)

    def _labeled_problem(self, y: Any, groups: Any) -> tuple[Any, tuple, Ints]:
        _, codes = encode_labels(as_labels(y), self.missing_label)
        labeled = np.flatnonzero(codes >= 0)
        if not len(labeled):
            raise ValueError("y has no labelled row to test on. Label some rows first.")
        groups = None if groups is None else np.asarray(groups)[labeled]
        cv = check_cv(self.cv, codes[labeled], classifier=True)
        return cv, (labeled, codes[labeled], groups), np.flatnonzero(codes < 0)
