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

from skgrf._typing import Floats, Ints, Mask
from skgrf.active.identity._columns import hash_text, split_columns

# Takes values and their columns, and returns what is compared of them.
View = Callable[[Floats, Any], Floats]


DIGEST = r"[0-9a-f]{9,}(?:-[0-9a-f]{9,}){3}"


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
    """Hashes of each row in four views, of which most changes to a pool leave one.

    They are the exact values; the values in single precision, in any order, without
    columns of ids; the values in no units; and one fraction or text among them. With
    each hash goes the number of rows that share it. So a row of common values, which
    turns up elsewhere in any pool, is not taken to have moved there.
    """

    def __init__(self, X: Any, lengths: Ints | None = None) -> None:
        numbers, text = split_columns(X, lone_ids=False)
        if sparse.issparse(numbers):
            numbers = numbers.astype(np.float64)
            numbers.sum_duplicates()
        n_rows, n_columns = numbers.shape
        words = np.array([_hash_cells(each) for each in text], np.uint64).reshape(
            -1, n_rows
        )
        odd, same = _odd_numbers(b"columns", n_columns), _odd_numbers(b"any", 1)
        low, high = _ranges(numbers)
        is_feature = ~_are_ids(numbers, high - low, bool(text))
        sums = [
            _hash_numbers(numbers, _exact, odd),
            _hash_numbers(numbers, _single, is_feature * same),
            _hash_numbers(numbers, _unitless(low, high), odd),
        ]
        # The largest hash of a row's cells stays while other columns come and go.
        largest = _hash_numbers(numbers, _fractions, same.repeat(n_columns), np.maximum)
        largest = np.maximum(largest, words.max(axis=0, initial=0))
        self._views = []
        for hashes in [*(each + words.sum(axis=0) for each in sums), largest]:
            if lengths is not None:
                hashes = _hash_sequences(hashes, lengths)
            short = _mixed(hashes, same) >> np.uint64(32)
            self._views.append((short, *np.unique(short, return_counts=True)))
        ends = _hash_numbers(np.array([low, high]), _unitless(low, high), odd)
        self._ends = (_mixed(ends, same) >> np.uint64(32)).tolist()

    def __getitem__(self, row: int) -> str:
        hashes = (int(short[row]) for short, _, _ in self._views)
        return "-".join(f"{h:08x}{self._count(k, h):x}" for k, h in enumerate(hashes))

    def locate(self, digest: str, row: int | None) -> Place:
        """Say where the row is that had `digest`, and is thought to be `row`."""
        parts = [(int(each[:8], 16), int(each[8:], 16)) for each in digest.split("-")]
        # A hash of 0 is of nothing.
        views = [k for k, (h, _) in enumerate(parts) if h or not k]
        here = [
            k
            for k in views
            if row is not None and self._views[k][0][row] == parts[k][0]
        ]
        found = [k for k in views if self._count(k, parts[k][0]) == parts[k][1]]
        # Rows at the ends of every column's range are alike in no units, in any pool.
        if len(self._views[0][0]) < 10 or parts[2][0] in self._ends:
            found = [k for k in found if k != 2 or k in here]
        # A coarse view may make many rows alike, and then says little of this one.
        if any(parts[k][1] == parts[0][1] for k in here):
            return Place.SAME
        if any(k not in here for k in found):
            return Place.ELSEWHERE
        return Place.SAME if set(here) & set(found) else Place.NOWHERE

    def _count(self, view: int, short: int) -> int:
        _, distinct, counts = self._views[view]
        place = min(int(np.searchsorted(distinct, np.uint64(short))), len(distinct) - 1)
        return int(counts[place]) if distinct[place] == short else 0


def _exact(values: Floats, columns: Any) -> Floats:
    return values


def _single(values: Floats, columns: Any) -> Floats:
    return values.astype(np.float32).astype(np.float64)


def _fractions(values: Floats, columns: Any) -> Floats:
    return np.where(values % 1 > 0, values, 0)


def _unitless(low: Floats, high: Floats) -> View:
    """Return the view that rounds each value to a step of its column's range."""
    # Few columns need fine steps to tell rows apart. With many, rounding errors would
    # take some value across a fine step in most rows.
    n_steps = 2**20 if len(low) < 3 else 2**12
    scale = n_steps / np.where(high > low, high - low, np.inf)
    return lambda values, columns: np.round((values - low[columns]) * scale[columns])


def _ranges(numbers: Any) -> list[Floats]:
    if sparse.issparse(numbers):
        return [e.toarray().ravel() for e in (numbers.nanmin(0), numbers.nanmax(0))]
    return [each.reduce(numbers).astype(np.float64) for each in (np.fmin, np.fmax)]


def _are_ids(numbers: Any, spans: Floats, has_text: bool) -> Mask:
    """Mark columns of distinct whole numbers, as from reset_index, if others remain."""
    are_ids = (spans >= numbers.shape[0] - 1) & (spans == np.round(spans))
    for k in np.flatnonzero(are_ids):
        column = (
            numbers[:, [k]].toarray() if sparse.issparse(numbers) else numbers[:, k]
        )
        are_ids[k] = (column == np.round(column)).all() and len(
            np.unique(column)
        ) == len(column)
    return are_ids & (has_text or not are_ids.all())


def _hash_cells(column: list) -> list[int]:
    known: dict[str, int] = {}  # since a column of text often has few values
    return [
        known.get(text) or known.setdefault(text, int(hash_text(cell)[:16], 16))
        for cell in column
        for text in [repr(cell)]
    ]


def _hash_numbers(
    numbers: Any, view: View, odd: np.ndarray, join: Any = np.add
) -> np.ndarray:
    """Join the hashes of each row's cells, alike for sparse and dense pools."""
    n_rows, n_columns = numbers.shape

    def cells(values: Any, columns: Any = slice(None)) -> np.ndarray:
        with np.errstate(all="ignore"):
            seen = view(np.asarray(values, np.float64), columns) + 0.0  # -0 becomes 0
        seen[np.isnan(seen)] = np.nan  # which has many bit patterns
        return _mixed(seen.view(np.uint64), odd[columns])

    if sparse.issparse(numbers):
        zeros, entries = cells(np.zeros(n_columns)), numbers.tocoo()
        hashes = np.full(n_rows, zeros.sum())
        join.at(
            hashes, entries.row, cells(entries.data, entries.col) - zeros[entries.col]
        )
        return hashes
    batches = gen_batches(n_rows, 2**16 // (n_columns + 1) + 1)
    return np.concatenate(
        [join.reduce(cells(numbers[e]), 1, initial=0) for e in batches]
    )


def _hash_sequences(hashes: np.ndarray, lengths: Ints) -> np.ndarray:
    offsets = np.r_[0, lengths.cumsum()]
    positions = np.arange(offsets[-1]) - offsets[:-1].repeat(lengths)
    odd = _odd_numbers(b"positions", int(lengths.max()))
    totals = np.concatenate(
        [np.zeros(1, np.uint64), _mixed(hashes, odd[positions]).cumsum()]
    )
    return np.diff(totals[offsets])


def _mixed(bits: np.ndarray, odd: np.ndarray) -> np.ndarray:
    for shift in (32, 29):
        bits = (bits ^ (bits >> np.uint64(shift))) * odd
    return bits


def _odd_numbers(name: bytes, n: int) -> np.ndarray:
    """Return them from a standard that no library release can change."""
    return np.frombuffer(hashlib.shake_128(name).digest(8 * n), "<u8") | np.uint64(1)
