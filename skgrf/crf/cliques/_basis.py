"""An orthonormal basis for the span of the selected cliques' kernels.

With L Lᵀ the kernel matrix of the centres, the functions ``L⁻¹ k(centres, ·)`` are
orthonormal in the kernel's Hilbert space. In them the dual model is a linear CRF
with a plain squared penalty, and new centres only append rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, lapack, solve_triangular

from skgrf._typing import Floats, Ints, Mask
from skgrf.crf.kernels._gram import Gram, blocks
from skgrf.crf.objective._risk import Design

# A relative jitter on the diagonal, so that L⁻¹ cannot amplify rounding.
_JITTER: dict[type, float] = {np.float32: 1e-6, np.float64: 1e-12}
# A clique whose kernel is closer than this to the span has nothing to add.
_RANK_TOL: dict[type, float] = {np.float32: 1e-5, np.float64: 1e-10}
# A squared distance from the span that is this negative is not rounding.
_INDEFINITE = 1e-2


class Projection(NamedTuple):
    """Some cliques' kernels, split into parts inside and outside the span."""

    inside: Floats  # coordinates in the basis, shape (n_centres, n_cliques)
    outside: Floats  # the inner products of what remains
    norms: Floats  # k(c, c)
    floor: Floats  # a smaller diagonal entry of `outside` is rounding

    @property
    def is_independent(self) -> Mask:
        """Whether each clique alone would enlarge the span."""
        return self.outside.diagonal() > self.floor


class Basis(Design):
    """The values of a constant and of up to `capacity` orthonormal functions."""

    def __init__(
        self, gram: Gram, capacity: int, dtype: type, constant: float = 1.0
    ) -> None:
        self.gram, self.dtype = gram, dtype
        self.is_indefinite = False
        self._factor = np.empty((0, 0))
        n_rows = gram.inputs.shape[0]
        self._memory: np.ndarray = np.empty((1 + min(capacity, n_rows), n_rows), dtype)
        self._memory[0] = constant
        super().__init__(self._memory[:1])

    def combine(self, weights: Floats) -> Floats:
        product = np.ascontiguousarray(weights.T, dtype=self.dtype) @ self.features
        return np.ascontiguousarray(product.T, dtype=np.float64)

    def correlate(self, residual: Floats) -> Floats:
        product = self.features @ without_subnormals(residual, self.dtype)
        return product.astype(np.float64, copy=False)

    def project(self, cliques: Ints) -> Projection:
        """Split the kernels of `cliques` into what the basis spans and the rest."""
        block = self.gram.columns(cliques)(np.concatenate([self.centres, cliques]))
        across, within = np.hsplit(block, [len(self.centres)])
        inside = self.coordinates(across.T)
        norms = within.diagonal()
        if norms.min() < 0:
            raise ValueError(
                "The kernel of an input with itself is negative. Use a positive "
                "definite kernel; for the sigmoid kernel, raise coef0."
            )
        floor = _RANK_TOL[self.dtype] * norms + np.finfo(float).tiny
        outside = within - inside.T @ inside
        self.is_indefinite |= bool((outside.diagonal() < -_INDEFINITE * norms).any())
        return Projection(inside, outside, norms, floor)

    def coordinates(self, values: Floats) -> Floats:
        """Return the weights of the function that takes `values` at the centres."""
        return _solve(self._factor, values)

    def dual_coef(self, weights: Floats) -> Floats:
        """Turn weights of the orthonormal functions into weights of the kernels."""
        return _solve(self._factor, weights, trans="T")

    def extend(self, cliques: Ints) -> None:
        """Add, in order, those of `cliques` whose kernels enlarge the span."""
        if not len(cliques):
            return
        projection = self.project(cliques)
        new = _independent(projection)
        if not len(new):
            return
        left = projection.inside[:, new].T
        jitter = np.diag(_JITTER[self.dtype] * projection.norms[new])
        corner = cholesky(projection.outside[np.ix_(new, new)] + jitter, lower=True)
        self._append_features(cliques[new], left, corner)
        zeros = np.zeros(left.T.shape)
        self._factor = np.block([[self._factor, zeros], [left, corner]])
        self.centres = np.concatenate([self.centres, cliques[new]])
        self.features = self._memory[: 1 + len(self.centres)]

    def _append_features(self, cliques: Ints, left: Floats, corner: Floats) -> None:
        columns = self.gram.columns(cliques, self.dtype)
        old = self.features[1:]
        out = self._memory[1 + len(old) :][: len(cliques)]
        mixing, whitening = left.astype(old.dtype), invert(corner, self.dtype)
        for rows in blocks(old.shape[1], len(cliques)):
            out[:, rows] = whitening @ (columns(rows) - mixing @ old[:, rows])


def without_subnormals(values: Floats, dtype: type) -> np.ndarray:
    """Cast probabilities, rounding off those so small that they slow arithmetic."""
    rounded: np.ndarray = values.astype(dtype)
    rounded += 1e-15
    rounded -= 1e-15
    return rounded


def invert(factor: Floats, dtype: type) -> np.ndarray:
    """Invert a lower triangular matrix."""
    return lapack.dtrtri(factor, lower=True)[0].astype(dtype, copy=False)


def _solve(factor: Floats, rhs: Floats, trans: str = "N") -> Floats:
    if not len(factor):
        return rhs
    return solve_triangular(factor, rhs, trans=trans, lower=True, check_finite=False)


def _independent(projection: Projection) -> Ints:
    """Find cliques that span the rest, by a pivoted Cholesky factorisation."""
    new = np.flatnonzero(projection.is_independent)
    if len(new) < 2:
        return new
    scale = np.sqrt(projection.floor[new])
    scaled = projection.outside[np.ix_(new, new)] / scale / scale[:, None]
    _, pivots, rank, _ = lapack.dpstrf(scaled, tol=1.0, lower=True)
    return new[np.sort(pivots[:rank] - 1)]
