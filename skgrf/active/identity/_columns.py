"""A pool as numbers and text, whatever its container and dtypes.

Journals store hashes of these, so what they are for a given pool must never change.
"""

import hashlib
import json
from datetime import date, time, timedelta
from numbers import Number
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np
from scipy import sparse

from skgrf._typing import Floats
from skgrf._values import as_table, is_gap


def split_columns(X: Any, lone_ids: bool = True) -> tuple[Any, list[list]]:
    """Return the columns of numbers as a matrix, and the other columns as lists.

    With `lone_ids`, a table's only column counts as text if it holds whole numbers,
    since ids must be exact however large they are.
    """
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        if X.shape[1] > 1:
            return X, []
        X = X.toarray()
    table = as_table(X if hasattr(X, "shape") or isinstance(X, range) else list(X))
    table = table.reshape(len(table), -1)
    if table.dtype.kind in "biuf" and table.shape[1] > 1:
        return table, []
    numbers, text = [], []
    for column in table.T:
        values = _as_numbers(column)
        is_lone = lone_ids and table.shape[1] == 1
        if values is None or (is_lone and (np.floor(values) == values).all()):
            is_plain = column.dtype.kind in "iuU"
            text.append(column.tolist() if is_plain else list(map(_cell, column)))
        else:
            numbers.append(values)
    return np.reshape(numbers, (len(numbers), len(table))).T, text


def _as_numbers(column: np.ndarray) -> Floats | None:
    if column.dtype.kind in "biuf":
        return column.astype(np.float64)
    if column.dtype != object:
        return None
    kinds = set(map(type, column))
    if not all(issubclass(each, Number | np.bool_) or _is_gap(each) for each in kinds):
        return None
    return np.where(is_gap(column), np.nan, column).astype(np.float64)


def _is_gap(kind: type) -> bool:
    return kind.__name__ in ("NoneType", "NAType", "NaTType")


def _cell(value: Any) -> Any:
    """Return a value as JSON would hold it, whatever type it came in."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str):
        return value
    if _is_gap(type(value)) or (isinstance(value, float) and value != value):
        return None
    if isinstance(value, Number):
        number: Any = value
        return int(number) if number % 1 == 0 else f"{float(np.float32(number)):.6g}"
    if isinstance(value, list | tuple):
        return [_cell(each) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(map(_cell, value), key=repr)
    if isinstance(value, dict):
        return {str(key): _cell(each) for key, each in value.items()}
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return _cell(value.total_seconds())
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, bytes):
        return value.hex()
    raise TypeError(
        f"A journal cannot recognise a pool that holds {type(value).__name__} objects. "
        "Pass X as numbers or text, such as features or file names."
    )


def hash_text(value: Any) -> str:
    """Return the SHA-256 of what `split_columns` gives as text."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()
