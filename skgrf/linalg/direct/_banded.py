"""The factor of a small graph, in dense blocks and with no kernel to compile.

In reverse Cuthill-McKee order the edges lie in a band, and so does the fill. The
factor is that of `_factor`, ``(I - M) D (I - M)ᵀ``, with blocks for the entries of D.
Pivots come from row sums (`excess`), as there, so weights of any scale stay accurate.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from skgrf._runtime import one_blas_thread
from skgrf._typing import Floats, Ints
from skgrf.linalg._levels import find_components
from skgrf.linalg._solver import Solver

_WIDTH = 96
# A difference below this fraction of its terms has lost too many digits. It is then
# computed again, by a method that does not subtract.
_CANCELLATION = 1e-3
# Each update adds to the cost of a solve, until the factor is made afresh.
_MAX_UPDATES = 100


class _Block(NamedTuple):
    own: slice
    below: slice
    inverse: Floats  # of D's block
    multipliers: Floats  # M[below, own]


class BandedSolver(Solver):
    """Solve through LAPACK and BLAS. New shifts are rank-one terms of the inverse."""

    name, is_compiled = "direct", False
    _blocks: list[_Block] | None  # made when next needed
    _updates: Floats  # U, where the inverse is the factor's less Uᵀ diag(signs) U
    _signs: Floats
    _last: tuple[int, Floats] | None  # the last node asked for, and its column

    def __init__(self, weights: csr_array, shift: Floats) -> None:
        super().__init__(weights, shift)
        self._order = reverse_cuthill_mckee(weights, symmetric_mode=True)
        self._rank = np.argsort(self._order)
        self._band = weights[self._order][:, self._order]
        self._degrees = weights.sum(axis=1)
        self._discard_factor()

    def solve(self, rhs: Floats) -> Floats:
        with one_blas_thread:
            solution = before = self._substitute(rhs)
            if len(self._updates):
                signed = self._updates.T * self._signs
                solution = before - signed @ (self._updates @ rhs)
                solution[self.shift == np.inf] = before[self.shift == np.inf] = 0
        if solution is not before and _has_cancelled(solution, before):
            self._discard_factor()
            return self.solve(rhs)
        return solution

    def column(self, node: int) -> Floats:
        # Unlike `solve`, it is accurate only relative to its largest entry.
        if self._last is None or self._last[0] != node:
            with one_blas_thread:
                column = self._substitute(np.eye(1, len(self.shift), node)[0])
                before = column[node]
                column -= (self._signs * self._updates[:, node]) @ self._updates
            column[self.shift == np.inf] = 0
            if len(self._updates) and column[node] < _CANCELLATION * before:
                self._discard_factor()
                return self.column(node)
            self._last = node, column
        return self._last[1].copy()

    def inverse_diagonal(self, nodes: Ints | None = None) -> Floats:
        if len(self._updates):
            self._discard_factor()
        diagonal, later = np.empty(len(self.shift)), np.empty((0, 0))
        with one_blas_thread:
            # Takahashi's recurrence. `later` is the inverse within the band.
            for own, _, inverse, multipliers in reversed(self._factor()):
                later = later[: len(multipliers), : len(multipliers)]
                side = later @ multipliers
                corner = inverse + multipliers.T @ side
                later = np.block([[corner, side.T], [side, later]])
                diagonal[own] = later.diagonal()[: len(inverse)]
        return diagonal[self._rank if nodes is None else self._rank[nodes]]

    def squared_inverse_diagonal(self) -> Floats:
        inverse = self.solve(np.eye(len(self.shift)))
        return np.einsum("ij,ij->i", inverse, inverse)

    def add_shift(self, node: int, amount: float) -> None:
        column = None
        if self._blocks is not None and len(self._updates) < _MAX_UPDATES:
            column = self.column(node)
        # A large variance is mostly an offset shared by the whole component, which a
        # rank-one update would cancel. Factorise again instead.
        if column is None or not (
            0 < _CANCELLATION * column[node] * self._degrees[node] < 1
            and self._is_nonsingular[node]
        ):
            self._discard_factor()
        else:
            update = column / np.sqrt(abs(column[node] + 1 / amount))
            self._signs = np.append(self._signs, np.sign(amount))
            self._updates, self._last = np.vstack([self._updates, update]), None
        super().add_shift(node, amount)

    def copy(self) -> Self:
        self._factor()  # once, for all copies
        return super().copy()

    def _discard_factor(self) -> None:
        self._blocks = None
        self._updates, self._signs = np.empty((0, len(self.shift))), np.empty(0)
        self._last = None

    def _factor(self) -> list[_Block]:
        if self._blocks is None:
            with one_blas_thread:
                blocks = list(_eliminate(self._band, self.shift[self._order]))
            self._is_nonsingular = _find_nonsingular(self.weights, self.shift)
            self._blocks = blocks
        return self._blocks

    def _substitute(self, rhs: Floats) -> Floats:
        blocks, x = self._factor(), np.asarray(rhs, np.float64)[self._order]
        for own, below, _, multipliers in blocks:
            x[below] += multipliers @ x[own]
        for own, below, inverse, multipliers in reversed(blocks):
            x[own] = inverse @ x[own] + multipliers.T @ x[below]
        return x[self._rank]


def _find_nonsingular(weights: csr_array, shift: Floats) -> np.ndarray:
    """Mark the nodes whose component has a shift."""
    if shift.all():
        return np.ones(len(shift), bool)
    components = find_components(weights)[0]
    return (np.bincount(components, shift) > 0)[components]


def _has_cancelled(after: Floats, before: Floats) -> bool:
    """Tell whether any row of a solution has lost too many digits."""
    new, old = (np.abs(x).reshape(len(x), -1).sum(axis=1) for x in (after, before))
    return bool((new < _CANCELLATION * old).any())


def _eliminate(band: csr_array, shift: Floats) -> Iterator[_Block]:
    """Yield the blocks of the factor. An edge to a clamped node becomes excess."""
    n, is_clamped = len(shift), shift == np.inf
    excess = np.where(is_clamped, 0, shift + band @ is_clamped)
    fill = np.empty((0, 0))  # among the nodes from `start` on
    for start in range(0, n, _WIDTH):
        width = min(_WIDTH, n - start)
        own, edges = slice(start, start + width), band[start : start + width]
        end = max(start + max(width, len(fill)), edges.indices.max(initial=0) + 1)
        below, front = slice(own.stop, end), edges[:, start:end].toarray()
        front[is_clamped[own]] = front[:, is_clamped[start:end]] = 0
        front[: len(fill), : len(fill)] += fill[:width]
        outward, passed = front[:, width:], fill[width:, width:]
        inverse = _invert(front[:, :width], excess[own] + outward.sum(axis=1))
        multipliers = outward.T @ inverse
        excess[below] += multipliers @ excess[own]
        fill = multipliers @ outward
        fill[: len(passed), : len(passed)] += passed
        yield _Block(own, below, inverse, multipliers)


def _invert(edges: Floats, excess: Floats) -> Floats:
    """Invert ``L + diag(excess)`` for dense `edges`, whose diagonal is ignored.

    LAPACK's pivots are differences. Where they cancel, recurse on the two halves,
    down to single nodes, whose pivot is their excess.
    """
    n = len(excess)
    matrix = -edges
    matrix.flat[:: n + 1] = 0
    diagonal = excess - matrix.sum(axis=1)
    if n == 1:
        return np.array([[1 / diagonal[0] if diagonal[0] else 0.0]])
    # A node that is clamped or alone has a row of zeros, and so has the inverse.
    matrix.flat[:: n + 1] = np.where(diagonal > 0, diagonal, 1)
    root, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    if not failed:
        root = dtrtri(root, lower=True, overwrite_c=True)[0] * (diagonal > 0)
        inverse = root.T @ root
        if (_CANCELLATION * inverse.diagonal() * diagonal < 1).all():
            return inverse
    one, other = slice(n // 2), slice(n // 2, n)
    between = edges[one, other]
    first = _invert(edges[one, one], excess[one] + between.sum(axis=1))
    multipliers = between.T @ first
    second = _invert(
        edges[other, other] + multipliers @ between,
        excess[other] + multipliers @ excess[one],
    )
    side = second @ multipliers
    return np.block([[first + multipliers.T @ side, side.T], [side, second]])
