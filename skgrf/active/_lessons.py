"""Checking the rows and the classes that are taught."""

from typing import Any, NamedTuple

import numpy as np

from skgrf._typing import Ints
from skgrf._values import as_values, narrow, show
from skgrf.labels import find_missing

_ROWS_OF_IDS = "To find the rows of ids, use pandas.Index(ids).get_indexer(wanted)."


class Lesson(NamedTuple):
    """Labels that have been read, as the ledger keeps them."""

    rows: list[int]
    labels: list
    columns: tuple = ()  # the tags of an indicator matrix, in its order


def check_rows(rows: Any, n_rows: int) -> Ints:
    """Return one or more row numbers of the pool as an array."""
    rows = narrow(np.atleast_1d(as_values(rows)))
    if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
        raise ValueError(
            "rows must be row numbers of the pool, as query returns them, not "
            f"{rows.dtype} of shape {rows.shape}. {_ROWS_OF_IDS}"
        )
    rows = rows.astype(np.intp)
    outside = rows[(rows < 0) | (rows >= n_rows)]
    if len(outside):
        raise ValueError(
            f"Row {outside[0]} is not in the pool, whose rows are 0 to {n_rows - 1}. "
            f"Pass row numbers as query returns them, not ids. {_ROWS_OF_IDS}"
        )
    return rows


def check_labels(labels: Any, rows: Ints, missing_label: Any) -> np.ndarray:
    """Return one real label for each of `rows` as an array."""
    labels = np.atleast_1d(as_values(labels))
    if labels.shape not in [(len(rows),), (len(rows), 1)]:
        raise ValueError(
            f"There are {len(rows)} rows, but labels has shape {labels.shape}. Give "
            "one label for each row."
        )
    labels = labels.ravel()
    missing = find_missing(labels, missing_label)
    missing[~missing] = labels[~missing] == ""  # as when Enter alone answers input()
    if missing.any():
        raise ValueError(
            f"The label of row {rows[missing][0]} is {show(labels[missing][0])}, which "
            "means unlabelled. Give it a class, or leave the row out."
        )
    return labels
