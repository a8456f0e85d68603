"""Telling sequences apart in X and y, and a splitter that keeps them whole."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import BaseCrossValidator, KFold
from sklearn.utils import check_consistent_length

from skgrf._labels import as_labels, find_missing
from skgrf._typing import Ints
from skgrf._values import as_values, is_gap, narrow


def split_table(X: Any, column: Any) -> tuple[Any, np.ndarray]:
    """Return a table without its id column, and that column."""
    if hasattr(X, "columns"):
        names = list(X.columns)
        index = column_index(column, names)
        others = np.delete(np.arange(len(names)), index).tolist()
        if hasattr(X, "iloc"):
            return X.iloc[:, others], as_values(X.iloc[:, index])
        return X[:, others], as_values(X[:, index])
    table: Any = sparse.csr_array(X) if sparse.issparse(X) else as_values(X)
    if table.ndim != 2:
        raise ValueError(
            "With sequence_column, X must be one 2-D table. For a list of examples, "
            "leave sequence_column=None."
        )
    index = column_index(column, list(range(table.shape[1])))
    ids = table[:, [index]]
    rest = table[:, np.delete(np.arange(table.shape[1]), index)]
    return rest, (ids.toarray() if sparse.issparse(ids) else ids).ravel()


def column_index(column: Any, names: list) -> int:
    """Find the id column by its name or, failing that, its position."""
    if column in names:
        return names.index(column)
    if isinstance(column, Integral) and -len(names) <= int(column) < len(names):
        return int(column) % len(names)
    renamed = [name for name in names if str(name).endswith(f"__{column}")]
    raise ValueError(
        f"sequence_column={column!r} is not one of the {len(names)} columns of X. Pass "
        "the table with its id column, named by position or, in a DataFrame, by name."
        + "".join(f" A transformer may have renamed it {name!r}." for name in renamed)
    )


def warn_of_doubtful_ids(X: Any, column: Any) -> None:
    """Warn if the id column looks like a feature, as after a transformer moved it."""
    ids = narrow(split_table(X, column)[1])
    distinct = set(ids.tolist())
    if ids.dtype.kind == "f" and (ids != np.floor(ids)).any():
        doubt = "holds fractions"
    elif len(distinct) == len(ids) > 1:
        doubt = "never repeats, so no sequence has two rows"
    elif distinct == {0, 1} and np.count_nonzero(ids[1:] != ids[:-1]) > 1:
        doubt = "switches between 0 and 1"
    else:
        return
    warnings.warn(
        f"sequence_column={column!r} names a column that {doubt}. Check that it holds "
        "the sequence ids: a ColumnTransformer may have moved or dropped them.",
        stacklevel=4,
    )


def number_sequences(ids: np.ndarray) -> Ints:
    """Give each row the number of its sequence, in order of first appearance."""
    gaps = np.flatnonzero(is_gap(ids))
    if len(gaps):
        raise ValueError(
            f"Row {gaps[0]} has no sequence id. Fill in the id column, or drop the row."
        )
    ids = narrow(ids)
    if ids.dtype == object:
        numbers: dict[Any, int] = {}
        return np.array([numbers.setdefault(name, len(numbers)) for name in ids])
    _, first, inverse = np.unique(ids, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def join_labels(y: Any, lengths: Any, name: str = "y") -> np.ndarray:
    """Lay the examples' labels end to end. None stands for an example with none."""
    if y is None:
        return as_labels(y)
    n_given = len(y) if hasattr(y, "__len__") else 0
    if n_given != len(lengths):
        raise ValueError(
            f"X has {len(lengths)} examples but {name} has {n_given}, so example "
            f"{min(n_given, len(lengths))} has no partner. Pass one array of labels "
            "for each example, or None for an example without labels."
        )
    parts = []
    for i, (labels, length) in enumerate(zip(y, lengths, strict=True)):
        part = np.full(length, None) if labels is None else as_values(labels)
        if part.shape != (length,):
            raise ValueError(
                f"Example {i} has {length} positions but its labels in {name} have "
                f"shape {part.shape}. Pass one label a position, None where unknown."
            )
        parts.append(part)
    is_mixed = len({part.dtype.kind for part in parts}) > 1
    return np.concatenate(parts, dtype=object if is_mixed else None)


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
        """Return the number of folds.

        Parameters
        ----------
        X, y, groups : ignored

        Returns
        -------
        n_splits : int
        """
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
    shapes = [
        getattr(each, "shape", None) or np.shape(getattr(each, "features", each))
        for each in examples
    ]
    if any(len(shape) != 2 for shape in shapes) or sparse.issparse(examples):
        raise ValueError(
            "X is not a list of examples. For a table, name its id column with "
            "SequenceKFold(sequence_column=...)."
        )
    return [shape[0] for shape in shapes]
