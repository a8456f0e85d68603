"""Telling sequences apart in X and y."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from skgrf._typing import Ints
from skgrf._values import as_values, is_gap, narrow
from skgrf._warnings import warn
from skgrf.labels._missing import as_labels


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
    warn(
        f"sequence_column={column!r} names a column that {doubt}. Check that it holds "
        "the sequence ids: a ColumnTransformer may have moved or dropped them."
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
    if isinstance(y, Iterator):
        raise TypeError(f"{name} is an iterator. Pass list({name}).")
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
        parts += [part] * bool(length)
    if not parts:
        return np.empty(0, dtype=object)
    is_mixed = len({part.dtype.kind for part in parts}) > 1
    return np.concatenate(parts, dtype=object if is_mixed else None)
