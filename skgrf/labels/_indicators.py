"""Tags as a matrix of 0 and 1, and telling that from other forms of y."""

import re
from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skgrf._typing import Floats, Ints
from skgrf._values import as_values, is_gap, show


def is_table(y: Any) -> bool:
    """Tell whether `y` has rows and columns."""
    return y is not None and (issparse(y) or as_values(y).ndim == 2)


def holds_classes(y: Any) -> bool:
    """Tell a vector or a column of classes from indicators, and from sets of tags."""
    if y is None:
        return True
    if not is_table(y):
        return not any(is_collection(each) for each in np.atleast_1d(as_values(y)))
    if issparse(y) or isinstance(y, list) or np.shape(y)[1] != 1:
        return False
    return not all(map(is_mark, as_values(y).ravel()))


def check_single_tags(classes: Any) -> None:
    """Refuse a vector for tags whose texts are several tags each."""
    for each in classes:
        if isinstance(each, str) and re.search(r"[;|]|,\S|^\[.*\]$", each):
            raise ValueError(
                f"y holds the text {str(each)!r}, which would be one tag. Give a set "
                "of tags for each row, as by y.str.split(';'), or indicators."
            )


def is_collection(value: Any) -> bool:
    """Tell a list, set or array from a single label."""
    return hasattr(value, "__len__") and not isinstance(value, str | bytes)


def is_unlabeled(value: Any) -> bool:
    """Tell whether a single value is a gap or -1."""
    if hasattr(value, "__len__"):
        return False
    return bool(is_gap(as_values([value]))[0] or value == -1)


def is_mark(value: Any) -> bool:
    """Tell whether a value could be one indicator."""
    is_number = isinstance(value, Real | np.bool_)
    return is_unlabeled(value) or (is_number and value in (0, 1))


def could_be_indicators(label: Any) -> bool:
    """Tell whether a value could be one row's indicators."""
    if not is_collection(label) or isinstance(label, Set | Mapping):
        return False
    return len(label) > 0 and all(map(is_mark, label))


def as_matrix(labels: Any, rows: Ints) -> Floats:
    """Return a table, or a list of its lines, as floats with NaN for a gap or -1."""
    if len(getattr(labels, "shape", ())) == 2:
        cells = np.asarray(labels)
    else:
        width = next(len(each) for each in labels if not is_unlabeled(each))
        lines = [[None] * width if is_unlabeled(e) else list(e) for e in labels]
        if any(len(line) != width for line in lines):
            raise ValueError(
                "The rows of indicators differ in length. Give each a 0 or 1 for every "
                "tag, or give a set of tags for each row."
            )
        cells = np.array(lines, dtype=object)
    if not cells.shape[1]:
        raise ValueError("The indicators have no column. Give one for each tag.")
    if cells.dtype.kind not in "biuf":
        flat = cells.astype(object).ravel()
        flat[is_gap(flat)] = np.nan
        for k, cell in enumerate(flat):
            if not isinstance(cell, Real | np.bool_):
                raise ValueError(
                    f"Row {rows[k // cells.shape[1]]} has {show(cell)} among its "
                    "indicators. Give 0 or 1 in every column, or a set for each row."
                )
        cells = flat.reshape(cells.shape)
    marks = cells.astype(np.float64)
    marks[marks == -1] = np.nan
    return marks


def check_marks(marks: Floats, rows: Ints, tags: list) -> None:
    """Refuse a row that is neither all 0 and 1, nor all gaps."""
    is_labeled = ~np.isnan(marks).all(axis=1, keepdims=True)
    for k, column in np.argwhere((marks != 0) & (marks != 1) & is_labeled)[:1]:
        mark = marks[k, column]
        raise ValueError(
            f"Row {rows[k]} has {'a gap or -1' if np.isnan(mark) else f'{mark:g}'} for "
            f"the tag {tags[column]!r}. Give 0 or 1 for every tag, or -1 or NaN "
            "throughout an unlabelled row."
            + " For probabilities, cross_val_predict renumbers those: leave them out."
            * bool(mark == 2)
        )
