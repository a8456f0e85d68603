"""Recognising a pool on another machine, in another dtype or container.

Journals store these results, so what they are for a given pool must never change.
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
from sklearn.utils import gen_batches

from skgrf._typing import Floats, Ints
from skgrf._values import as_values, is_gap
from skgrf.graph import Network

_N_SUMS = 8
# Relative to the norm: over a hundred times the rounding to single precision.
_TOLERANCE = 1e-5
_N_LINKS = 32
# A graph that has lost nearly all its edges is another graph.
_MIN_LINKS_KEPT = 0.2


def fingerprint(
    X: Any, network: Network | None, lengths: Ints | None
) -> dict[str, Any]:
    """Describe a pool: its text and ids by a hash, its numbers by a few sums."""
    numbers, text = _split(X)
    sums, norm = _project(numbers)
    return {
        "shape": list(numbers.shape),
        "text": _digest(text if lengths is None else [*text, lengths.tolist()]),
        "sums": sums.tolist(),
        "norm": norm,
        "links": _sample_links(network),
    }


def difference(
    stored: dict[str, Any], pool: dict[str, Any], network: Network | None
) -> str | None:
    """Say how `pool` differs from the `stored` one, or return None if it does not."""
    (was_rows, was_columns), (n_rows, n_columns) = stored["shape"], pool["shape"]
    if was_rows != n_rows:
        return f"that had {was_rows:,} rows, and X has {n_rows:,}"
    if was_columns != n_columns:
        return f"that had {was_columns:,} columns of numbers, and X has {n_columns:,}"
    gap = np.abs(np.subtract(stored["sums"], pool["sums"])).max()
    if stored["text"] != pool["text"] or gap > _TOLERANCE * stored["norm"]:
        return "X has other values, or its rows are in another order"
    if network is not None and stored["links"] and pool["links"]:
        kept = np.mean([_is_link(network, *ends) for ends in stored["links"]])
        if kept < _MIN_LINKS_KEPT:
            return "the node numbers are the same, but the graph has other edges"
    return None


def row_key(row: int, item: Any) -> str:
    """Return a short code for a row's number and for `item`, a pool of that row."""
    numbers, text = _split(item)
    numbers = numbers.toarray() if sparse.issparse(numbers) else numbers
    with np.errstate(over="ignore"):
        rounded = np.nan_to_num(numbers.astype("<f4")) + 0  # the sum turns -0 into 0
    # It starts with a letter, so that no spreadsheet takes it for a number.
    return "k" + _digest([row, text, rounded.tobytes().hex()])[:6]


def _split(X: Any) -> tuple[Any, list[list]]:
    """Return the columns of numbers as a matrix, and the other columns as lists."""
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        if X.shape[1] > 1:
            return X, []
        X = X.toarray()
    table = as_values(X if hasattr(X, "shape") or isinstance(X, range) else list(X))
    table = table.reshape(len(table), -1)
    if table.dtype.kind in "biuf" and table.shape[1] > 1:
        return table, []
    numbers, text = [], []
    for column in table.T:
        values = _as_numbers(column)
        # Ids are exact, however large: a lone column of whole numbers counts as text.
        if values is None or (
            table.shape[1] == 1 and (np.floor(values) == values).all()
        ):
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


def _digest(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _project(numbers: Any) -> tuple[Floats, float]:
    """Return a few random bilinear forms of the squashed matrix, and its norm."""
    n_rows, n_columns = numbers.shape
    left, right = _weights(b"rows", n_rows), _weights(b"columns", n_columns)
    sums, squares = np.zeros(_N_SUMS), 0.0
    is_sparse = sparse.issparse(numbers)
    for batch in gen_batches(
        n_rows, n_rows if is_sparse else 2**20 // (n_columns + 1) + 1
    ):
        part = numbers[batch].astype(np.float64)
        if is_sparse:
            part.sum_duplicates()
        values = part.data if is_sparse else part
        # Squashed, so that one column of huge values does not hide the others.
        np.nan_to_num(np.arcsinh(values, out=values), False, 0.0, 1e3, -1e3)
        sums += (left[batch] * (part @ right)).sum(axis=0)
        squares += np.square(values).sum()
    return sums, float(np.sqrt(squares))


def _weights(name: bytes, n: int) -> Floats:
    """Return numbers in [-1, 1) from a standard that no library release can change."""
    stream = hashlib.shake_128(name).digest(2 * n * _N_SUMS)
    return np.frombuffer(stream, "<i2").reshape(n, _N_SUMS) / 2**15


def _sample_links(network: Network | None) -> list[list[int]]:
    """Return a few edges of a graph whose ids are numbers, and so say nothing of it."""
    if network is None or network.nodes.dtype.kind not in "iu":
        return []
    weights = network.adjacency
    places = np.linspace(0, weights.nnz - 1, min(_N_LINKS, weights.nnz)).astype(int)
    starts = np.searchsorted(weights.indptr, places, side="right") - 1
    return network.nodes[np.c_[starts, weights.indices[places]]].tolist()


def _is_link(network: Network, source: int, target: int) -> bool:
    neighbors = network.adjacency[np.flatnonzero(network.nodes == source)].indices
    return target in network.nodes[neighbors]
