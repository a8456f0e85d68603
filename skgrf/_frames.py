"""Noticing the usual mistakes with DataFrames, without importing pandas or polars."""

from typing import Any

import numpy as np

from skgrf._values import as_values, is_gap, show


def check_same_order(name: str, values: Any, *orders: Any) -> None:
    """Refuse `values` if its index lists the rows of one of `orders` in another order.

    Each is a pandas object, or an array of what else may name the rows, such as nodes.
    """
    if not hasattr(values, "iloc"):
        return
    indexes = [each.index for each in orders if hasattr(each, "iloc")]
    if any(map(values.index.equals, indexes)):
        return
    own, names = values.index.tolist(), [each.tolist() for each in indexes]
    if own != list(range(len(own))):  # or else it names nothing
        lists = (
            e for e in orders if getattr(e, "ndim", 0) == 1 and not hasattr(e, "iloc")
        )
        names += [each.tolist() for each in lists]
    own, names = list(map(str, own)), [list(map(str, each)) for each in names]
    if own not in names and any(_is_shuffled(own, each) for each in names):
        raise ValueError(
            f"The index of {name} lists the same rows in another order, but rows are "
            f"paired by position. Reorder it with {name}.loc[...], or pass "
            f"{name}.to_numpy() to mean this."
        )


def _is_shuffled(own: list[str], other: list[str]) -> bool:
    """Tell whether two lists have the same names, or nearly, in another order."""
    shared = set(own) & set(other)
    is_numbered = own == list(map(str, range(len(own))))  # it may have been reset
    if len(own) != len(other) or len(shared) < len(set(own)) * (
        1 if is_numbered else 0.9
    ):
        return False
    return [e for e in own if e in shared] != [e for e in other if e in shared]


def advice_on_text(X: Any) -> str | None:
    """Say what in `X` is not numbers, and how to encode it. None if all are."""
    if hasattr(X, "columns"):
        names = [name for name in X.columns if not _holds_numbers(X[name])]
        if not names:
            return None
        listed = ", ".join(map(show, names[:10])) + ", ..." * (len(names) > 10)
        return (
            f"X has columns that do not hold numbers: {listed}. Drop them, or encode "
            "them in a pipeline, such as skrub.tabular_pipeline(estimator) or one that "
            "starts with a ColumnTransformer."
        )
    is_flat = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    if is_flat and isinstance(next(iter(X), None), str):
        return (
            "X holds text. For documents, use make_pipeline(TfidfVectorizer(), "
            "estimator). For node ids, pass their graph, as in GRFClassifier(graph)."
        )
    return None


def _holds_numbers(column: Any) -> bool:
    values = as_values(column).ravel()
    if values.dtype.kind in "mM":
        return False
    try:
        values[~is_gap(values)].astype(np.float64)
    except (TypeError, ValueError):
        return False
    return True
