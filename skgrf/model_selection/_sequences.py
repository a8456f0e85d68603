"""A splitter that keeps sequences whole."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import BaseCrossValidator, KFold
from sklearn.utils import check_consistent_length

from skgrf._typing import Ints
from skgrf.labels import (
    as_labels,
    find_missing,
    join_labels,
    number_sequences,
    split_table,
)


class SequenceKFold(BaseCrossValidator):
    """K-fold cross-validation over whole sequences.

    A sequence without any label cannot be scored, so it is in every training set
    and in no test set.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds.
    sequence_column : int or str, default=None
        The id column of a table. With None, X is a list of examples.
    shuffle : bool, default=False
        Whether to shuffle the sequences. Rows stay in order.
    missing_label : object, default="auto"
        The value that marks an unknown label, as for `KernelCRF`.
    random_state : int, RandomState or None, default=None
        Seeds the shuffle.

    Examples
    --------
    >>> from skgrf.model_selection import SequenceKFold
    >>> X = [["a", 0.1], ["a", 0.2], ["b", 0.3], ["b", 0.4], ["b", 0.5]]
    >>> for train, test in SequenceKFold(2, sequence_column=0).split(X):
    ...     print(train, test)
    [2 3 4] [0 1]
    [0 1] [2 3 4]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        sequence_column: Any = None,
        shuffle: bool = False,
        missing_label: Any = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_splits = n_splits
        self.sequence_column = sequence_column
        self.shuffle = shuffle
        self.missing_label = missing_label
        self.random_state = random_state

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Ints, Ints]]:
        """Generate the indices into X of each training and test set.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns), or list of examples
            As for `KernelCRF`.
        y : array-like of shape (n_rows,), or list of array-like, default=None
            Used only to find the sequences without labels.
        groups : ignored
            The sequences are read from X.

        Yields
        ------
        train, test : ndarray
            Rows of the table, or positions in the list.
        """
        sequence, labelled = self._sequences(X, y)
        if len(labelled) < self.n_splits:
            raise ValueError(
                f"{len(labelled)} sequences with labels cannot fill n_splits="
                f"{self.n_splits} folds. Lower n_splits, or label more sequences."
            )
        folds = KFold(
            self.n_splits, shuffle=self.shuffle, random_state=self.random_state
        )
        for _, held in folds.split(labelled):
            is_test = np.isin(sequence, labelled[held])
            yield np.flatnonzero(~is_test), np.flatnonzero(is_test)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return `n_splits`. The arguments are ignored."""
        return self.n_splits

    def _sequences(self, X: Any, y: Any) -> tuple[Ints, Ints]:
        """Return the sequence of each item of X, and the sequences with a label."""
        sequence: Ints
        owner: Ints
        if self.sequence_column is None:
            lengths = _lengths(X)
            sequence = np.arange(len(lengths))
            owner = np.repeat(sequence, lengths)
            labels = None if y is None else join_labels(y, lengths)
        else:
            check_consistent_length(X, y)
            sequence = owner = number_sequences(split_table(X, self.sequence_column)[1])
            labels = None if y is None else as_labels(y)
        if labels is not None:
            owner = owner[~find_missing(labels, self.missing_label)]
        return sequence, np.unique(owner)


def _lengths(examples: Any) -> list[int]:
    tables = [getattr(each, "features", each) for each in examples]
    if sparse.issparse(examples) or not all(map(_is_example, tables)):
        raise ValueError(
            "X is not a list of examples. For a table, name its id column with "
            "SequenceKFold(sequence_column=...)."
        )
    return [np.shape(table)[0] for table in tables]


def _is_example(table: Any) -> bool:
    """Tell a matrix, or a sentence of feature dicts, from one row of a table."""
    ndim = np.ndim(table)
    return ndim == 2 or (ndim == 1 and all(isinstance(x, Mapping) for x in table))
