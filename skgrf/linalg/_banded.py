"""The factor of a small graph, in dense blocks and with no kernel to compile.

In reverse Cuthill-McKee order the edges lie in a band, and so does the fill. The
factor is that of `_factor`, ``(I - M) D (I - M)ᵀ``, with blocks for the entries of D.
It too carries each row's excess along, so weights of any scale keep their accuracy.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from skgrf._runtime import one_blas_thread
from skgrf._typing import Floats, Ints
from skgrf.linalg._levels import find_components, sum_rows
from skgrf.linalg._solver import Solver

_WIDTH = 96
# A subtraction may shrink a number by this factor. Past it, the work is done without.
_SHRINKAGE = 1e-3
# Each update adds to the cost of a solve, until the factor is made afresh.
_MAX_UPDATES = 100


class _Block(NamedTuple):
    own: slice
    below: slice
    inverse: Floats  # of D's block
    shares: Floats  # M[below, own]


class BandedSolver(Solver):
    """Solve through LAPACK and BLAS. New shifts are rank-one terms of the inverse."""

    name, is_compiled = "direct", False
    _blocks: list[_Block] | None  # made when next needed
    _updates: Floats  # U, where the inverse is the factor's less UᵀU
    _last: tuple[int, Floats] | None  # a node and its column

    def __init__(self, weights: csr_array, shift: Floats) -> None:
        super().__init__(weights, shift)
        self._order = reverse_cuthill_mckee(weights, symmetric_mode=True)
        self._rank = np.argsort(self._order)
        self._band = weights[self._order][:, self._order]
        self._degrees = sum_rows(weights)
        self._forget()

    def solve(self, rhs: Floats) -> Floats:
        with one_blas_thread:
            solution = before = self._substitute(rhs)
            if len(self._updates):
                solution = before - self._updates.T @ (self._updates @ rhs)
                solution[self.shift == np.inf] = before[self.shift == np.inf] = 0
        if solution is not before and _has_shrunk(solution, before):
            self._forget()
            return self.solve(rhs)
        return solution

    def column(self, node: int) -> Floats:
        # Unlike `solve`, it is accurate only relative to its largest entry.
        if self._last is None or self._last[0] != node:
            with one_blas_thread:
                column = self._substitute(np.eye(1, len(self.shift), node)[0])
                before = column[node]
                column -= self._updates[:, node] @ self._updates
            column[self.shift == np.inf] = 0
            if len(self._updates) and column[node] < _SHRINKAGE * before:
                self._forget()
                return self.column(node)
            self._last = node, column
        return self._last[1].copy()

    def inverse_diagonal(self, nodes: Ints | None = None) -> Floats:
        if len(self._updates):
            self._forget()
        diagonal, later = np.empty(len(self.shift)), np.empty((0, 0))
        with one_blas_thread:
            # Takahashi's recurrence. `later` is the inverse within the band.
            for own, _, inverse, shares in reversed(self._factor()):
                later = later[: len(shares), : len(shares)]
                side = later @ shares
                later = np.block([[inverse + shares.T @ side, side.T], [side, later]])
                diagonal[own] = later.diagonal()[: len(inverse)]
        return diagonal[self._rank if nodes is None else self._rank[nodes]]

    def squared_inverse_diagonal(self) -> Floats:
        inverse = self.solve(np.eye(len(self.shift)))
        return np.einsum("ij,ij->i", inverse, inverse)

    def add_shift(self, node: int, amount: float) -> None:
        column = None
        if self._blocks is not None and len(self._updates) < _MAX_UPDATES:
            column = self.column(node)
        # Most of a large variance is common to the component, and would cancel.
        if column is None or not (
            0 < _SHRINKAGE * column[node] * self._degrees[node] < 1
            and self._is_regular[node]
        ):
            self._forget()
        else:
            update = column / np.sqrt(column[node] + 1 / amount)
            self._updates, self._last = np.vstack([self._updates, update]), None
        super().add_shift(node, amount)

    def copy(self) -> Self:
        self._factor()  # once, for all copies
        return super().copy()

    def _forget(self) -> None:
        self._blocks = None
        self._updates = np.empty((0, len(self.shift)))
        self._last = None

    def _factor(self) -> list[_Block]:
        if self._blocks is None:
            with one_blas_thread:
                blocks = list(_eliminate(self._band, self.shift[self._order]))
            self._is_regular = _find_regular(self.weights, self.shift)
            self._blocks = blocks
        return self._blocks

    def _substitute(self, rhs: Floats) -> Floats:
        blocks, x = self._factor(), np.asarray(rhs, np.float64)[self._order]
        for own, below, _, shares in blocks:
            x[below] += shares @ x[own]
        for own, below, inverse, shares in reversed(blocks):
            x[own] = inverse @ x[own] + shares.T @ x[below]
        return x[self._rank]


def _find_regular(weights: csr_array, shift: Floats) -> np.ndarray:
    """Mark the nodes whose component has a shift."""
    if shift.all():
        return np.ones(len(shift), bool)
    components = find_components(weights)[0]
    return (np.bincount(components, shift) > 0)[components]


def _has_shrunk(after: Floats, before: Floats) -> bool:
    """Tell whether any row of a solution has lost too many digits."""
    new, old = (np.abs(x).reshape(len(x), -1).sum(axis=1) for x in (after, before))
    return bool((new < _SHRINKAGE * old).any())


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
        shares = outward.T @ inverse
        excess[below] += shares @ excess[own]
        fill = shares @ outward
        fill[: len(passed), : len(passed)] += passed
        yield _Block(own, below, inverse, shares)


def _invert(edges: Floats, excess: Floats) -> Floats:
    """Invert ``L + diag(excess)`` for dense `edges`, whose diagonal is ignored.

    LAPACK's pivots are differences. Where they lose too much, the halves are
    eliminated in turn, down to single nodes, whose pivot is their excess.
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
        if (_SHRINKAGE * inverse.diagonal() * diagonal < 1).all():
            return inverse
    one, other = slice(n // 2), slice(n // 2, n)
    between = edges[one, other]
    first = _invert(edges[one, one], excess[one] + between.sum(axis=1))
    shares = between.T @ first
    second = _invert(
        edges[other, other] + shares @ between, excess[other] + shares @ excess[one]
    )
    side = second @ shares
    return np.block([[first + shares.T @ side, side.T], [side, second]])
