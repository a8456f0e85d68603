"""The ids by which a journal knows rows, and the checks on them."""

import warnings
from collections.abc import Iterable, Mapping, Set
from datetime import date
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np

from skgrf._values import as_values, is_gap, show
from skgrf.active.ledger._ledger import plain


def check_ids(ids: Any, n_rows: int) -> tuple[list, list]:
    """Return each row's id as it was given, and its key: the form that is stored."""
    is_column = isinstance(ids, Iterable) and len(getattr(ids, "shape", [0])) == 1
    if not is_column or isinstance(ids, str | bytes | Set | Mapping):
        raise TypeError(
            "ids must be one column with an id for each row, such as df['id'] or "
            f"df.index, not a {type(ids).__name__}. For an id of several columns, "
            "pass a list of tuples."
        )
    ids = plain(list(ids))
    if len(ids) != n_rows:
        raise ValueError(
            f"The pool has {n_rows:,} rows, and ids has {len(ids):,} entries. Give one "
            "id for each row, in the pool's order."
        )
    rows: dict[Any, int] = {}
    for row, value in enumerate(ids):
        key = _key(value)
        if key is None:
            raise ValueError(
                f"The id of row {row} is missing: it is {show(value)}. Give every row "
                "an id, or drop the rows that have none."
            )
        if rows.setdefault(key, row) != row:
            raise ValueError(
                f"The id {show(value)} is repeated, in rows {rows[key]} and {row}. "
                "Give each row an id of its own, or drop the repeats."
            )
    return ids, list(rows)


def warn_of_retyped(keys: list, n_rows: int) -> None:
    """Warn if ids past the pool's `n_rows` are the pool's own, as numbers or text."""
    if len(keys) == n_rows:
        return
    # Only across types, since "01" and "1" may well be two ids.
    present = {(_digits(key), isinstance(key, str)): key for key in keys[:n_rows]}
    for key in keys[n_rows:]:
        twin = present.get((_digits(key), not isinstance(key, str)))
        if twin is not None:
            warnings.warn(
                f"The journal has the id {key!r} and the pool has {twin!r}. These are "
                "different ids, so the label stays behind. If they are the same row, "
                "give ids the type that it had.",
                stacklevel=4,
            )
            return


def _digits(key: Any) -> str:
    """Return an id as text, without the zeros that reading it as a number drops."""
    return str(key).removesuffix(".0").lstrip("0")


def _key(value: Any) -> Any:
    """Return an id in a type that JSON gives back, or None if it is missing."""
    if type(value) is int:
        return value
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | bytes):
        return value or None
    if isinstance(value, tuple):
        parts = tuple(map(_key, value))
        return None if None in parts else parts
    if not isinstance(value, list | np.ndarray) and is_gap(as_values([value]))[0]:
        return None
    if isinstance(value, int | float):
        return int(value) if value % 1 == 0 else value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, UUID):
        return str(value)
    raise TypeError(
        f"The id {value!r} is a {type(value).__name__}. Use text, numbers, dates, "
        "paths, UUIDs, bytes or tuples of these."
    )
