"""The ids by which a journal knows rows, and the checks on them."""

import re
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np

from skgrf._values import as_values, is_gap, plain, show
from skgrf._warnings import warn

_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{6})?([+-]\d\d:\d\d)?")


class RowsById:
    """Finds the row of a stored id. One that has left the pool gets the next number."""

    def __init__(self, keys: list) -> None:
        self.keys = list(keys)
        self._rows = {canonical(key): row for row, key in enumerate(keys)}
        self._rows |= {key: row for row, key in enumerate(keys)}

    def __getitem__(self, key: Any) -> int:
        if key not in self._rows:
            self._rows[key] = self._rows.setdefault(canonical(key), len(self.keys))
            if self._rows[key] == len(self.keys):
                self.keys.append(key)
        return self._rows[key]


def canonical(key: Any) -> Any:
    """Return one spelling for equal instants: in UTC, and midnight as its date."""
    if isinstance(key, tuple):
        return tuple(map(canonical, key))
    if isinstance(key, str) and _INSTANT.fullmatch(key):
        with suppress(ValueError, OverflowError):  # text that only looks like one
            instant = datetime.fromisoformat(key)
            instant = instant.astimezone(UTC) if instant.tzinfo else instant
            return instant.replace(tzinfo=None).isoformat().removesuffix("T00:00:00")
    return key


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
    for value in [e for e in ids if type(e) is float and abs(e) >= 2**53][:1]:
        warn(
            f"The id {value!r} is a float that has lost its last digits, so it may not "
            "be the id that a journal knows. Read the ids as integers or as text."
        )
    return ids, list(rows)


def warn_of_absent(keys: list, n_rows: int, has_lost_all: bool) -> None:
    """Warn if the ids past the pool's `n_rows` may be its own, written otherwise."""
    if len(keys) == n_rows:
        return
    # Only across types, since "01" and "1" may well be two ids.
    present = {(_digits(key), isinstance(key, str)): key for key in keys[:n_rows]}
    for key in keys[n_rows:]:
        twin = present.get((_digits(key), not isinstance(key, str)))
        if twin is not None:
            warn(
                f"The journal has the id {key!r} and the pool has {twin!r}. These are "
                "different ids, so the label stays behind. If they are the same row, "
                "give ids the type that it had."
            )
            return
    if has_lost_all:
        warn(
            "No labelled id of the journal is in the pool, so no label is used. The "
            f"journal has ids such as {keys[n_rows]!r}, and the pool such as "
            f"{keys[0]!r}. If they are the same rows, give the ids as they were."
        )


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
