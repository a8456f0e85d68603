"""Joining the examples of the list forms into one matrix, and splitting it again."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from skgrf._typing import Ints
from skgrf.crf.inputs._dicts import holds_dicts
from skgrf.crf.inputs._example import GraphExample


class PerExample(list):
    """A list of arrays, one for each example, that numpy reads as a 1-D object array.

    `cross_val_predict` concatenates the folds' predictions, which it cannot do with
    plain lists of arrays that differ in length.
    """

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if dtype not in (None, object):
            return np.array(list(self), dtype=dtype)
        return np.fromiter(self, dtype=object, count=len(self))


def is_example_list(X: Any) -> bool:
    """Tell a collection of chains or graphs from one table."""
    if isinstance(X, GraphExample):
        raise ValueError("X is a single GraphExample. Pass a list: [example].")
    if isinstance(X, Iterator):
        raise TypeError("X is an iterator, which can be read only once. Pass list(X).")
    if holds_dicts(X):
        return True
    is_series = getattr(X, "ndim", None) in (1, 3) and not sparse.issparse(X)
    if not (is_series or isinstance(X, list | tuple)) or not len(X):
        return False
    first = next(iter(X))
    if isinstance(first, list | tuple):
        return not len(first) or np.ndim(first[0]) > 0
    return isinstance(first, GraphExample) or np.ndim(first) >= 2


def example_tables(X: Any) -> list[Any]:
    """Return each example's features, checked to be tables with the same columns."""
    tables = [_table(example, i) for i, example in enumerate(X)]
    names = list(getattr(tables[0], "columns", ()))
    for i, table in enumerate(tables):
        if table.shape[1] != tables[0].shape[1]:
            raise ValueError(
                f"Example {i} has {table.shape[1]} features but example 0 has "
                f"{tables[0].shape[1]}. Give every example the same columns."
            )
        if names and list(getattr(table, "columns", names)) != names:
            raise ValueError(
                f"The columns of example {i} are not those of example 0. Give every "
                "example the same columns in the same order."
            )
    return tables


def example_lengths(X: Any) -> list[int]:
    """Return each example's number of positions."""
    if holds_dicts(X):
        return [len(sentence) for sentence in X]
    return [table.shape[0] for table in example_tables(X)]


def _table(example: Any, i: int) -> Any:
    table = example.features if isinstance(example, GraphExample) else example
    try:
        table = table if hasattr(table, "shape") else np.asarray(table)
    except ValueError as error:
        raise ValueError(
            f"The rows of example {i} differ in length. Give each the same features."
        ) from error
    if len(table.shape) != 2 or not table.shape[0]:
        raise ValueError(
            f"Example {i} has shape {table.shape}. Each example must be a 2-D array "
            "with one row for each position, and at least one row."
        )
    return table


def stack(tables: list[Any]) -> Any:
    """Put tables under one another. DataFrames stay a DataFrame."""
    if any(sparse.issparse(table) for table in tables):
        return sparse.vstack([sparse.csr_array(t) for t in tables], format="csr")
    if all(hasattr(table, "iloc") for table in tables):
        import pandas as pd

        return pd.concat(tables, ignore_index=True)
    return np.concatenate(tables)


def side_by_side(parts: list[Any]) -> Any:
    """Put matrices beside one another."""
    if any(sparse.issparse(part) for part in parts):
        return sparse.hstack([sparse.csr_array(p) for p in parts], format="csr")
    return np.hstack(parts)


def unstack(rows: Any, lengths: Ints | list[int]) -> PerExample:
    """Undo `stack`."""
    rows = rows.tocsr() if sparse.issparse(rows) else getattr(rows, "iloc", rows)
    return PerExample(rows[a:b] for a, b in pairwise(accumulate(lengths, initial=0)))
