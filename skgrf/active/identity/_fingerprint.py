"""Recognising a pool on another machine, in another dtype or container.

Journals store these results, so what they are for a given pool must never change.
"""

import hashlib
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from skgrf._typing import Floats, Ints
from skgrf.active.identity._columns import hash_text, split_columns
from skgrf.graph import Network

_N_SUMS = 8
# Relative to the norm: over a hundred times the rounding to single precision.
_TOLERANCE = 1e-5
# Relative to the columns' spread, which a large offset leaves far below their norm.
_SPREAD_TOLERANCE = 1e-4
_N_LINKS = 32
# A graph that has lost nearly all its edges is another graph.
_MIN_LINKS_KEPT = 0.2


def fingerprint(
    X: Any, network: Network | None, lengths: Ints | None
) -> dict[str, Any]:
    """Describe a pool: its text and ids by a hash, its numbers by a few sums."""
    numbers, text = split_columns(X)
    sums, norm = _project(numbers)
    return {
        "shape": list(numbers.shape),
        "text": hash_text(text if lengths is None else [*text, lengths.tolist()]),
        "sums": sums.tolist(),
        "norm": norm,
        "links": sample_links(network),
    }


def difference(
    stored: dict[str, Any], X: Any, network: Network | None, lengths: Ints | None
) -> str | None:
    """Say how a pool differs from the `stored` one, or return None if it does not."""
    pool = fingerprint(X, network, lengths)
    (was_rows, was_columns), (n_rows, n_columns) = stored["shape"], pool["shape"]
    if was_rows != n_rows:
        return f"that had {was_rows:,} rows, and X has {n_rows:,}"
    if was_columns != n_columns:
        return f"that had {was_columns:,} columns of numbers, and X has {n_columns:,}"
    if stored["text"] != pool["text"] or not _sums_agree(stored, pool["sums"], X):
        return "X has other values, or its rows are in another order"
    if has_other_links(stored["links"], network):
        return "the node numbers are the same, but the graph has other edges"
    return None


def has_other_links(stored: list, network: Network | None) -> bool:
    """Tell whether a graph whose ids are numbers lacks most of the `stored` edges."""
    if network is None or not stored or not sample_links(network):
        return False
    return bool(
        np.mean([_is_link(network, *ends) for ends in stored]) < _MIN_LINKS_KEPT
    )


def row_key(row: int, item: Any) -> str:
    """Return a short code for a row's number and for `item`, a pool of that row."""
    numbers, text = split_columns(item)
    numbers = numbers.toarray() if sparse.issparse(numbers) else numbers
    with np.errstate(over="ignore"):
        rounded = np.nan_to_num(numbers.astype("<f4")) + 0  # the sum turns -0 into 0
    # It starts with a letter, so that no spreadsheet takes it for a number.
    return "k" + hash_text([row, text, rounded.tobytes().hex()])[:6]


def _sums_agree(stored: dict[str, Any], sums: list[float], X: Any) -> bool:
    """Tell whether no more than rounding lies between two pools' sums."""
    gap, norm = np.abs(np.subtract(stored["sums"], sums)).max(), stored["norm"]
    noise = 1e-13 * norm  # of adding up in another order
    if not noise < gap <= _TOLERANCE * norm:
        return bool(gap <= noise)
    numbers = split_columns(X)[0]
    if sparse.issparse(numbers):
        if 2 * numbers.nnz < np.prod(
            numbers.shape
        ):  # zeros leave no room for an offset
            return True
        numbers = numbers.toarray()
    with np.errstate(over="ignore"):
        single = numbers.astype(np.float32)
    squashed = _squash(numbers.astype(np.float64))
    # These columns may have been rounded since. Or the stored ones were rounded.
    is_single = ((single == numbers) | np.isnan(single)).all(axis=0)
    rounding = 2**-23 * np.linalg.norm(np.minimum(np.abs(squashed[:, is_single]), 1))
    gap = min(gap, np.abs(stored["sums"] - _project(single)[0]).max())
    spread = np.linalg.norm(squashed - squashed.mean(axis=0))
    return bool(gap <= noise + rounding + _SPREAD_TOLERANCE * spread)


def _squash(values: Floats) -> Floats:
    """Squash in place, so that one column of huge values does not hide the others."""
    return np.nan_to_num(np.arcsinh(values, out=values), False, 0.0, 1e3, -1e3)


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
        values = _squash(part.data if is_sparse else part)
        sums += (left[batch] * (part @ right)).sum(axis=0)
        squares += np.square(values).sum()
    return sums, float(np.sqrt(squares))


def _weights(name: bytes, n: int) -> Floats:
    """Return numbers in [-1, 1) from a standard that no library release can change."""
    stream = hashlib.shake_128(name).digest(2 * n * _N_SUMS)
    return np.frombuffer(stream, "<i2").reshape(n, _N_SUMS) / 2**15


def sample_links(network: Network | None) -> list[list[int]]:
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
