"""Seeded estimates of the diagonals of C and C², from a few hundred solves.

Each entry is a mean of squares, so its standard error is at most `ERROR` of its value.
Each comes with a lower bound that holds until its node has a label.
"""

from collections.abc import Callable

import numpy as np

from skgrf._runtime import jit, progress
from skgrf._typing import Floats, Ints
from skgrf._warnings import warn
from skgrf.exceptions import EstimateWarning
from skgrf.linalg import IterativeSolver
from skgrf.posterior._prior import Prior

N_SAMPLES = 256
ERROR = float(np.sqrt(2 / N_SAMPLES))


def sketch_diagonal(solver: IterativeSolver, prior: Prior) -> tuple[Floats, Floats]:
    """Estimate the variances from samples of the field.

    Given its neighbours, a node's variance is known: the reciprocal of its diagonal
    entry. Only the variance of their mean is left to estimate, which on a social graph
    is the smaller part.
    """
    weights, shift = solver.weights, solver.grounded_shift()
    roots = np.sqrt(np.where(shift < np.inf, shift, 0))[:, None]
    known = 1 / (solver.degrees + shift)

    def draw(rng: np.random.Generator) -> Floats:
        # Forces with covariance A: a random sign for each shift and each edge.
        forces = roots * _signs(rng, len(shift))
        bits = rng.integers(256, size=weights.nnz, dtype=np.uint8)
        _add_edge_forces(weights.indptr, weights.indices, weights.data, bits, forces)
        return forces

    rest = _mean_square(solver, draw, lambda z: known[:, None] * (weights @ z))
    return (known + rest) / prior.beta, known / prior.beta


def sketch_squares(
    solver: IterativeSolver, prior: Prior, sums: Floats
) -> tuple[Floats, Floats]:
    """Estimate each row's sum of squares, given the `sums` of the rows.

    A row's mean over its component is known, so only the spread about it is estimated.
    """
    components, sizes = prior.components, prior.component_sizes

    def draw(rng: np.random.Generator) -> Floats:
        signs = _signs(rng, len(components))
        for column in signs.T:
            column -= np.bincount(components, column)[components] / sizes
        return signs

    spread = _mean_square(solver, draw, lambda z: z) / prior.beta**2
    least = 1 / (prior.beta * (solver.degrees + solver.grounded_shift()))
    return sums**2 / sizes + spread, least**2


def _mean_square(
    solver: IterativeSolver,
    draw: Callable[[np.random.Generator], Floats],
    measure: Callable[[Floats], Floats],
) -> Floats:
    """Average over solutions. `draw` gives eight samples, whatever the threads."""
    warn(
        f"Exact variances would take {len(solver.shift):,} solves, so variances, "
        f"scores and V-optimal picks rest on {N_SAMPLES} seeded samples, with a "
        f"standard error of up to {ERROR:.0%}. Predictions and Σ-optimal picks stay "
        'exact. solver="direct" is exact throughout, if its factor fits in memory.',
        EstimateWarning,
    )
    rng, total = np.random.default_rng(0), np.zeros(len(solver.shift))
    with progress("Estimating", N_SAMPLES, "sample") as advance:
        step = max(solver.block_size, 8)
        for start in range(0, N_SAMPLES, step):
            count = min(step, N_SAMPLES - start)
            forces = np.hstack([draw(rng) for _ in range(count // 8)])
            samples = measure(solver.solve(forces))
            total += np.einsum("ij,ij->i", samples, samples)
            advance(count)
    return total / N_SAMPLES


def _signs(rng: np.random.Generator, n: int) -> Floats:
    return 2.0 * rng.integers(2, size=(n, 8), dtype=np.int8) - 1


@jit(nogil=True)
def _add_edge_forces(
    indptr: Ints, indices: Ints, weights: Floats, bits: Ints, forces: Floats
) -> None:
    for node in range(len(forces)):
        for position in range(indptr[node], indptr[node + 1]):
            if indices[position] < node:
                root = np.sqrt(weights[position])
                for lane in range(8):
                    force = root * (2 * (bits[position] >> lane & 1) - 1)
                    forces[node, lane] += force
                    forces[indices[position], lane] -= force
