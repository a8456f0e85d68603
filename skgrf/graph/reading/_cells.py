"""The cells of a table as pandas and polars read it from a file."""

from typing import Any

import numpy as np

from skgrf._typing import Floats, Mask
from skgrf._values import as_values, is_gap, narrow


def split_frame(frame: Any) -> tuple[list, list]:
    """Return the column names and the columns. Default names become ints."""
    names = list(frame.columns)
    if hasattr(frame, "iloc"):
        return names, [frame.iloc[:, k] for k in range(len(names))]
    columns = [frame[name] for name in names]
    for start in (0, 1):  # polars' names for an array, and for a file with no header
        if names == [f"column_{k + start}" for k in range(len(names))]:
            return list(range(len(names))), columns
    return names, columns


def is_unnamed(name: Any) -> bool:
    """Tell whether a header cell was empty, as above a saved index."""
    text = str(name).strip()
    return not text or text.startswith(("Unnamed: ", "_duplicated_"))


def is_blank(values: np.ndarray) -> Mask:
    """Mark gaps, and the empty text that stands for them in a file read as text."""
    if values.dtype.kind not in "OU":
        return is_gap(values)
    empty = (isinstance(each, str) and not each.strip() for each in values.tolist())
    return is_gap(values) | np.fromiter(empty, dtype=bool, count=len(values))


def blank_rows(columns: list[np.ndarray]) -> Mask:
    """Mark the rows that are blank in every column."""
    blank = is_blank(columns[0])
    for column in columns[1:]:
        blank[blank] = is_blank(column[blank])
    return blank


def as_floats(values: np.ndarray) -> Floats:
    """Convert numbers or their text. A blank becomes NaN."""
    if values.dtype.kind in "OU":
        values = np.where(is_blank(values), "nan", values)
    return values.astype(np.float64)


def parse_number(value: Any) -> float | None:
    """Return the finite number that a value is or spells, if there is one."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if np.isfinite(number) else None


def as_ids(values: Any) -> np.ndarray:
    """Restore integer ids that a column of weights, or a gap, turned into floats."""
    ids = narrow(as_values(values))
    if ids.dtype.kind == "f" and (abs(ids) < 2.0**63).all() and (ids % 1 == 0).all():
        return ids.astype(np.int64)
    return ids
