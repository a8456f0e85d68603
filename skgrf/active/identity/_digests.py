"""A short digest of each row, by which it is found again after the pool has changed.

Journals and sheets store these, so what they are for a given pool must never change.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from skgrf._typing import Floats, Ints
from skgrf.active.identity._columns import hash_text, split_columns

# Takes values and their columns, and returns what is compared of them.
View = Callable[[Floats, Any], Floats]


class Place(Enum):
    """Where the row that a digest was taken of is now."""

    SAME = "same"
    ELSEWHERE = "elsewhere"
    NOWHERE = "nowhere"  # as when it has new features


def have_moved(places: Iterable[Place]) -> bool:
    """Tell whether at least half of the rows that changed are found in other places."""
    counts = Counter(places)
    return counts[Place.ELSEWHERE] >= max(counts[Place.NOWHERE], 1)


class RowDigests:
    """Hashes of each row in three views: exact, in single precision, and in no units.

    With each hash goes the number of rows that share it. So a row of common values,
    which turns up elsewhere in any pool, is not taken to have moved there.
    """

    def __init__(self, X: Any, lengths: Ints | None = None) -> None:
        numbers, text = split_columns(X, lone_ids=False)
        if sparse.issparse(numbers):
            numbers = numbers.astype(np.float64)
            numbers.sum_duplicates()
        lines = [int(hash_text(line)[:16], 16) for line in zip(*text, strict=True)]
        words = np.array(lines or 0, np.uint64)
        self._views = []
        for view in (_exact, _single, _unitless(numbers)):
            hashes = _hash_numbers(numbers, view) + words
            if lengths is not None:
                hashes = _hash_sequences(hashes, lengths)
            short = _mixed(hashes, _odd_numbers(b"digest", 1)) >> np.uint64(32)
            self._views.append((short, *np.unique(short, return_counts=True)))

    def __getitem__(self, row: int) -> str:
        hashes = (int(short[row]) for short, _, _ in self._views)
        return "-".join(f"{h:08x}{self._count(k, h):x}" for k, h in enumerate(hashes))

    def locate(self, digest: str, row: int | None) -> Place:
        """Say where the row is that had `digest`, and is thought to be `row`."""
        parts = [(int(each[:8], 16), int(each[8:], 16)) for each in digest.split("-")]
        is_here = [
            row is not None and view[0][row] == h
            for view, (h, _) in zip(self._views, parts, strict=True)
        ]
        # A coarse view may make many rows alike, and then says little of this one.
        if any(
            here and n == parts[0][1]
            for here, (_, n) in zip(is_here, parts, strict=True)
        ):
            return Place.SAME
        # In a tiny pool, the ends of the ranges are alike whatever the rows hold.
        for k, (h, n) in enumerate(parts if len(self._views[0][0]) > 9 else parts[:2]):
            if not is_here[k] and self._count(k, h) == n:
                return Place.ELSEWHERE
        return Place.SAME if any(is_here) else Place.NOWHERE

    def _count(self, view: int, short: int) -> int:
        _, distinct, counts = self._views[view]
        place = min(int(np.searchsorted(distinct, np.uint64(short))), len(distinct) - 1)
        return int(counts[place]) if distinct[place] == short else 0


def _exact(values: Floats, columns: Any) -> Floats:
    return values


def _single(values: Floats, columns: Any) -> Floats:
    return values.astype(np.float32).astype(np.float64)


def _unitless(numbers: Any) -> View:
    """Return the view that rounds each value to a step of its column's range."""
    if sparse.issparse(numbers):
        low, high = (
            e.toarray().ravel() for e in (numbers.nanmin(0), numbers.nanmax(0))
        )
    else:
        low, high = (f.reduce(numbers).astype(np.float64) for f in (np.fmin, np.fmax))
    # Few columns need fine steps to tell rows apart. With many, rounding errors would
    # take some value across a fine step in most rows.
    n_steps = 2**20 if numbers.shape[1] < 3 else 2**12
    scale = n_steps / np.where(high > low, high - low, np.inf)
    return lambda values, columns: np.round((values - low[columns]) * scale[columns])


def _hash_numbers(numbers: Any, view: View) -> np.ndarray:
    """Return a sum over each row's cells, so that sparse and dense pools agree."""
    n_rows, n_columns = numbers.shape
    odd = _odd_numbers(b"columns", n_columns)

    def cells(values: Any, columns: Any) -> np.ndarray:
        with np.errstate(all="ignore"):
            seen = view(np.asarray(values, np.float64), columns) + 0.0  # -0 becomes 0
        seen[np.isnan(seen)] = np.nan  # which has many bit patterns
        return _mixed(seen.view(np.uint64), odd[columns])

    if sparse.issparse(numbers):
        zeros = cells(np.zeros(n_columns), slice(None))
        stored = cells(numbers.data, numbers.indices) - zeros[numbers.indices]
        return _sums(stored, numbers.indptr) + zeros.sum()
    batches = gen_batches(n_rows, 2**16 // (n_columns + 1) + 1)
    return np.concatenate([cells(numbers[e], slice(None)).sum(axis=1) for e in batches])


def _hash_sequences(hashes: np.ndarray, lengths: Ints) -> np.ndarray:
    offsets = np.r_[0, lengths.cumsum()]
    positions = np.arange(offsets[-1]) - offsets[:-1].repeat(lengths)
    odd = _odd_numbers(b"positions", int(lengths.max()))
    return _sums(_mixed(hashes, odd[positions]), offsets)


def _sums(values: np.ndarray, offsets: Ints) -> np.ndarray:
    totals = np.concatenate([np.zeros(1, np.uint64), values.cumsum()])
    return np.diff(totals[offsets])


def _mixed(bits: np.ndarray, odd: np.ndarray) -> np.ndarray:
    for shift in (32, 29):
        bits = (bits ^ (bits >> np.uint64(shift))) * odd
    return bits


def _odd_numbers(name: bytes, n: int) -> np.ndarray:
    """Return them from a standard that no library release can change."""
    return np.frombuffer(hashlib.shake_128(name).digest(8 * n), "<u8") | np.uint64(1)
