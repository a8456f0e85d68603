"""Lower bounds on the diagonal of ``A⁻¹``, from a node's surroundings and landmarks.

For any x, ``A⁻¹[v, v] ≥ x_v² / xᵀAx``. A local x misses the variance that a whole
component has in common, so the bounds take the best mix of x and ``s = A⁻¹ 1``. That
needs only x's value at v, its mass ``1ᵀx`` and its energy ``xᵀAx``, since ``xᵀAs =
1ᵀx``.
"""

from typing import NamedTuple

import numpy as np

from skgrf._runtime import HELPER, jit
from skgrf._typing import Floats, Ints, Mask
from skgrf.linalg import IterativeSolver

# A ball's iteration stops when a step adds less than this share to the bound.
_SETTLED = 1e-4
_MAX_STEPS = 200


class Matrix(NamedTuple):
    """``A = diag(diagonal) - weights``. A clamped node's entry is infinite."""

    indptr: Ints
    indices: Ints
    weights: Floats
    diagonal: Floats


class Level(NamedTuple):
    """What the nodes of each component have in common."""

    sums: Floats  # s, by node
    unanchored: Mask  # by node
    components: Ints  # by node
    totals: Floats  # of s, by component
    sizes: Ints  # by component


@jit(inline="always")
def _bound(level: Level, node: int, value: float, mass: float, energy: float) -> float:
    own, component = level.sums[node], level.components[node]
    total, size = level.totals[component], level.sizes[component]
    if level.unanchored[node]:
        # A bound on the pseudo-inverse, moved to the generalised inverse in use.
        centred = (value - mass / size) ** 2 / energy if energy > 0 else 0.0
        return centred + (2 * own - total / size) / size
    if total <= 0 or energy <= 0:
        return 0.0
    share = own / total
    rest = energy - mass * (mass / total)
    if rest < 1e-4 * energy:  # x is all but a multiple of s
        return max(own * share, value * (value / energy))
    return own * share + (value - mass * share) ** 2 / rest


@jit(nogil=True)
def measure_stars(matrix: Matrix, nodes: Ints, stars: Floats) -> None:
    """Record the mass and energy of ``x = e_v + D⁻¹ W e_v`` for each of `nodes`.

    Edges between v's neighbours only lower the energy, so they may be left out.
    """
    for node in nodes:
        mass, energy = 1.0, matrix.diagonal[node] * (1 + 1e-14)  # allows for rounding
        for position in range(matrix.indptr[node], matrix.indptr[node + 1]):
            share = matrix.weights[position] / matrix.diagonal[matrix.indices[position]]
            mass += share
            energy -= share * matrix.weights[position]
        stars[node, 0], stars[node, 1] = mass, energy


@jit(nogil=True)
def bound_by_stars(stars: Floats, level: Level, exact: Mask, floor: Floats) -> None:
    """Raise `floor` to the bounds from `measure_stars`, except where it is exact."""
    for node in range(len(floor)):
        mass, energy = stars[node, 0], stars[node, 1]
        if not exact[node] and energy < np.inf:
            floor[node] = max(floor[node], _bound(level, node, 1.0, mass, energy))


@jit(nogil=True)
def bound_by_balls(matrix: Matrix, level: Level, volume: int, nodes: Ints) -> Floats:
    """Return bounds at `nodes` from solving on a ball of `volume` edges around each."""
    bounds = np.empty(len(nodes))
    place = np.zeros(len(matrix.diagonal), np.uint32)  # in the ball, counting from 1
    members, start = np.empty(volume + 2, np.int64), np.empty(volume + 2, np.int64)
    links, weights = np.empty(volume, np.uint32), np.empty(volume)
    work = np.empty((5, volume + 1))
    for k, node in enumerate(nodes):
        size = _grow_ball(matrix, node, volume, place, members)
        start[0] = used = 0
        for i in range(size):
            member = members[i]
            work[0, i] = matrix.diagonal[member]
            for position in range(matrix.indptr[member], matrix.indptr[member + 1]):
                if place[matrix.indices[position]]:
                    links[used] = place[matrix.indices[position]] - 1
                    weights[used] = matrix.weights[position]
                    used += 1
            start[i + 1] = used
        for i in range(size):
            place[members[i]] = 0
        value, mass, energy = _solve_ball(size, start, links, weights, work)
        bounds[k] = _bound(level, node, value, mass, energy)
    return bounds


@jit(**HELPER)
def _grow_ball(
    matrix: Matrix, centre: int, volume: int, place: Ints, members: Ints
) -> int:
    """List nodes breadth first, going round hubs: x is all but zero on them."""
    indptr = matrix.indptr
    room = volume - (indptr[centre + 1] - indptr[centre])
    if room < 0 or matrix.diagonal[centre] == np.inf:
        return 0
    members[0], place[centre] = centre, 1
    head, size = 0, 1
    while head < size and 16 * room > volume:
        for position in range(indptr[members[head]], indptr[members[head] + 1]):
            other = matrix.indices[position]
            degree = indptr[other + 1] - indptr[other]
            is_free = not place[other] and matrix.diagonal[other] < np.inf
            if is_free and degree <= min(room, volume // 8):
                members[size], place[other] = other, size + 1
                size += 1
                room -= degree
        head += 1
    return size


@jit(**HELPER)
def _solve_ball(
    size: int, start: Ints, links: Ints, weights: Floats, work: Floats
) -> tuple[float, float, float]:
    """Run conjugate gradients for the first column. Return x's value, mass and energy.

    The energy is measured afresh, so the bound holds however the iteration went.
    """
    diagonal, x, r, p, q = work[0], work[1], work[2], work[3], work[4]
    for i in range(size):
        x[i] = r[i] = p[i] = 0
    if size == 0 or diagonal[0] == 0:
        return 0.0, 0.0, 0.0
    r[0], p[0] = 1, 1 / diagonal[0]
    residual = p[0]
    for _ in range(_MAX_STEPS):
        curvature = _multiply(size, start, links, weights, diagonal, p, q)
        if curvature <= 0:
            break
        alpha, previous, residual = residual / curvature, residual, 0.0
        for i in range(size):
            x[i] += alpha * p[i]
            r[i] -= alpha * q[i]
            residual += r[i] * r[i] / diagonal[i]
        if residual == 0 or alpha * previous < _SETTLED * x[0]:
            break
        for i in range(size):
            p[i] = r[i] / diagonal[i] + residual / previous * p[i]
    mass, energy = 0.0, _multiply(size, start, links, weights, diagonal, x, q)
    for i in range(size):
        mass += x[i]
        energy += 1e-14 * diagonal[i] * x[i] * x[i]  # allows for rounding
    return x[0], mass, energy


@jit(**HELPER)
def _multiply(
    size: int,
    start: Ints,
    links: Ints,
    weights: Floats,
    diagonal: Floats,
    x: Floats,
    product: Floats,
) -> float:
    energy = 0.0
    for i in range(size):
        total = diagonal[i] * x[i]
        for position in range(np.uint64(start[i]), np.uint64(start[i + 1])):
            total -= weights[position] * x[links[position]]
        product[i] = total
        energy += total * x[i]
    return energy


class Landmarks:
    """Split each variance into `explained` and what is left with some nodes clamped.

    This is a pivoted Cholesky factorisation of the inverse that keeps no column. On a
    mesh with few labels, what is left is local, so a ball bounds it tightly. Later
    labels must be added to `explained`: the rest stays as it is.
    """

    def __init__(self, solver: IterativeSolver) -> None:
        self.solver = solver.copy()
        self.solver.shift = solver.grounded_shift()
        self.explained = np.zeros(len(solver.shift))
        self.count = 0
        self._sums: Floats | None = None

    def add(self, nodes: Ints) -> None:
        """Clamp one block's worth of `nodes`, drawn at random to spread them out."""
        size = min(self.solver.block_size, len(nodes))
        nodes = np.random.default_rng(self.count).choice(nodes, size, replace=False)
        self.count += size
        self._sums = None
        columns = self.solver.columns(nodes)
        before = columns[np.arange(size), nodes]
        for k, node in enumerate(nodes.tolist()):
            column = columns[k]
            if column[node] > 1e-3 * before[k]:  # else too few of its digits are left
                influence = column / column[node]
                self.explained += influence * column
                columns[k + 1 :] -= np.outer(columns[k + 1 :, node], influence)
                self.solver.add_shift(node, np.inf)

    def rest(self, matrix: Matrix, level: Level) -> tuple[Matrix, Level]:
        """Return what the local bounds need to know of the clamped graph."""
        if self._sums is None:
            self._sums = self.solver.solve(np.ones(len(self.explained)))
        totals: np.ndarray = np.bincount(level.components, self._sums)
        unanchored = np.zeros_like(level.unanchored)
        return (
            matrix._replace(diagonal=self.solver.degrees + self.solver.shift),
            level._replace(sums=self._sums, unanchored=unanchored, totals=totals),
        )
