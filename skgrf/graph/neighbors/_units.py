"""Bringing stray columns and cells to the scale of the rest of a table."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from skgrf._typing import Floats, Matrix
from skgrf.graph.neighbors._centring import Origin, find_origin
from skgrf.graph.neighbors._columns import UsedColumns

# A column is in another unit if it is this many times larger or smaller than the usual.
# A large one rules at once, whereas a small one may just be a faint pixel.
_LARGER, _SMALLER = 3.0, 300.0
# So many columns of one size set the unit, however many others are smaller.
_CROWD = 8
# With more than this share of such columns, there is no usual unit to keep.
_MAX_STRAY = 0.1
# A cell is wild at this many times its column's reach.
_WILD = 30.0
# A difference this small, relative to what it stands beside, is rounding error.
_ROUNDING = 1e-12
# scikit-learn's trees take values within 1e-7 as equal.
_MIN_UNIT = 1e-3
_N_SAMPLED = 1000


class Units:
    """Rescales rows so that no column or cell of `X` rules their distances.

    Standardising every column would blow up the noise in pixels and principal
    components, whose sizes have meaning. So only a column far out of line with the
    usual one is rescaled, or all of them if many are. Only a column with a wild cell
    has its tails drawn in. A table with neither fault is left exactly as it is, and so
    is one whose rows have length 1, but that a sparse one loses many empty columns.

    A column's *reach* is how far it goes from its median, but for its farthest 1%.
    Cells at the median do not count, so a rare word or category has its full size.
    """

    def __init__(self, X: Matrix) -> None:
        self._select = UsedColumns(X).select
        X = self._select(X)
        self._centre, self._is_needed = Origin(X).centre, False
        lengths = row_norms(X)
        if np.allclose(lengths[lengths > 0], 1, atol=0.01) and lengths.any():
            return
        sample = X[:: max(X.shape[0] // _N_SAMPLED, 1)]
        rows = sparse.csr_array(self._centre(sample))
        reach = _reach(rows)
        varies = reach > _ROUNDING * np.abs(find_origin(sample, median=True))
        if not varies.any():
            return
        usual, peaks = _usual(reach[varies]), _peaks(self._centre(X))
        is_wild = peaks > _WILD * np.maximum(reach, usual)
        self._bounds = np.where(is_wild, np.where(varies, reach, usual), np.inf)
        rows.data = _draw_in(rows.data, self._bounds[rows.indices])
        rows.data /= reach[rows.indices]  # or their squares might overflow
        spreads = varies * reach * np.sqrt(rows.power(2).mean(axis=0))
        is_real = varies & (reach > _ROUNDING * usual)
        # An encoded rare category is faint in most rows, and of full size in a few.
        sizes = np.where(is_wild, reach, np.maximum(reach, peaks / _WILD))
        is_small = is_real & (_SMALLER * sizes < _usual(spreads[varies]))
        is_stray = is_small | (spreads > _LARGER * usual)
        unit = spreads[~is_stray].max(initial=0) or usual
        if is_stray.sum() > max(_MAX_STRAY * varies.sum(), 1):
            is_stray = is_real
        # Enlarging a column must not make its far cells wild.
        self._bounds = np.where(is_stray & (peaks > _WILD * reach), reach, self._bounds)
        # Half the reach is about a standard deviation, but not tiny in a rare column.
        self._units = np.where(is_stray, reach / 2, unit)
        self._is_needed = bool((is_wild | is_stray).any() or unit < _MIN_UNIT)

    def convert(self, X: Any) -> Matrix:
        """Return dense or CSR rows in the common unit. `X` itself is not changed."""
        X = self._select(X)
        if not self._is_needed:
            return X
        X = self._centre(X)
        if not sparse.issparse(X):
            return _draw_in(X, self._bounds) / self._units
        X.data = _draw_in(X.data, self._bounds[X.indices]) / self._units[X.indices]
        return X


def _reach(rows: sparse.csr_array) -> Floats:
    """Return the 99th percentile, rounded down, of each column's nonzero sizes."""
    sizes, counts = np.abs(rows.data), np.bincount(rows.indices, None, rows.shape[1])
    ordered = np.append(sizes[np.lexsort((sizes, rows.indices))], 0)
    places = counts.cumsum() - counts + (counts - 1) * 99 // 100
    return ordered[np.where(counts, places, -1)]


def _usual(sizes: Floats) -> float:
    """Return the median size, or the least of the `_CROWD` largest if that is more."""
    return float(np.sort(sizes)[-min(len(sizes) // 2 + 1, _CROWD)])


def _peaks(X: Matrix) -> Floats:
    peaks = abs(X).max(axis=0)
    return peaks.toarray().ravel() if sparse.issparse(X) else peaks


def _draw_in(values: Floats, bounds: Floats) -> Floats:
    """Keep values within twice their bounds. Unlike a clip, it keeps their order."""
    is_out = np.abs(values) > bounds
    out, bounds = values[is_out], np.broadcast_to(bounds, values.shape)[is_out]
    values[is_out] = bounds * (2 * np.sign(out) - bounds / out)
    return values
