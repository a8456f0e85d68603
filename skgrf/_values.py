"""Arrays of users' own values (labels, node names) that keep their types."""

from typing import Any

import numpy as np

from skgrf._typing import Mask


def as_values(values: Any) -> np.ndarray:
    """Convert to an array without turning -1 into "-1", or 1 beside a gap into 1.0."""
    if isinstance(values, list | tuple):
        if len(values) and isinstance(values[0], list | np.ndarray):
            return np.array(values, dtype=object)
        # fromiter keeps a tuple as one value, such as a node of a grid.
        return np.fromiter(values, dtype=object, count=len(values))
    if isinstance(values, range):
        return np.arange(values.start, values.stop, values.step)
    if hasattr(values, "isna") and np.any(values.isna()):  # pandas
        values = values.astype(object)
    elif hasattr(values, "has_nulls") and values.dtype.is_integer():  # polars
        values = as_values(values.to_list()) if values.has_nulls() else values
    return np.asarray(values)


def is_gap(values: np.ndarray) -> Mask:
    """Mark None, NaN and pandas' NA and NaT."""
    if values.dtype != object:
        return values != values
    return np.fromiter(map(_is_gap, values), dtype=bool, count=len(values))


def _is_gap(value: Any) -> bool:
    if value is None:
        return True
    try:
        return bool(value != value)
    except TypeError:  # pd.NA has no truth value
        return True


def narrow(values: np.ndarray) -> np.ndarray:
    """Give an object array of only numbers, or only text, its natural dtype."""
    if values.dtype != object or not len(values):
        return values
    types = set(map(type, values))
    for kind in (str, (int, float, np.number, np.bool_)):
        if all(issubclass(each, kind) for each in types):
            narrowed = np.array(values.tolist())
            return values if _rounds_integers(values, narrowed) else narrowed
    return values


def _rounds_integers(values: np.ndarray, narrowed: np.ndarray) -> bool:
    """Say whether numpy made inexact floats of integers, as of 2**63 + 5 beside 1."""
    if narrowed.dtype != np.float64:
        return False
    large = values[abs(narrowed) >= 2**53]
    return any(isinstance(each, int | np.integer) for each in large)


def show(value: Any) -> str:
    """Write a value for a message as the user would type it."""
    return repr(value.item() if isinstance(value, np.generic) else value)


def some(values: list) -> str:
    """Write the first few values for a message."""
    return ", ".join(map(show, values[:10])) + (", …" if len(values) > 10 else "")


def plain(value: Any) -> Any:
    """Return a value, or a list of them, in Python's own types rather than numpy's."""
    if isinstance(value, list):
        return [plain(each) for each in value]
    # A date in nanoseconds would become a number.
    is_plain = isinstance(value, np.generic) and value.dtype.kind not in "mM"
    return value.item() if is_plain else value


def as_objects(values: Any) -> np.ndarray:
    """Return a 1-D array of objects, also if they are lists of one length."""
    return np.fromiter(values, dtype=object)


def as_table(X: Any) -> np.ndarray:
    """Do as `as_values` does, also for a polars frame with both text and dates."""
    try:
        return as_values(X)
    except TypeError:  # polars asks numpy for one dtype that holds every column
        return np.array(X.rows(), dtype=object)
