"""Noticing the usual mistakes with DataFrames, without importing pandas or polars."""

from typing import Any

import numpy as np

from skgrf._values import as_values, is_gap, show
from skgrf._warnings import warn


def warn_of_other_order(name: str, values: Any, X: Any, keys: Any = None) -> None:
    """Warn if the index of `values` lists the rows of `X`, but in another order.

    `keys` is what else may name the rows, such as their node ids.
    """
    if not hasattr(values, "iloc"):
        return
    index = values.index
    if hasattr(X, "iloc") and index.equals(X.index):
        return
    orders = [X.index.tolist()] if hasattr(X, "iloc") else []
    own = index.tolist()
    if keys is not None and own != list(range(len(own))):  # or else it names nothing
        orders.append(keys.tolist())
    if own not in orders and any(
        len(order) == len(own) and set(order) == set(own) for order in orders
    ):
        warn(
            f"The index of {name} lists the same rows in another order, but rows are "
            f"paired by position. Reorder it with {name}.loc[...], or pass "
            f"{name}.to_numpy() to mean this."
        )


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
