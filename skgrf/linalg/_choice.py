"""Choosing a solver before committing to a factorisation.

The estimated cost of conjugate gradients, less a factor's set-up, is the factor's
budget. The factor is taken if the ordering finds one within that budget and within the
free memory.

Nothing is timed, so the choice is the same on every run unless memory is short. Costs
are estimated from counts, in nanoseconds on one core, and need only be right to a
factor of about two.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import available_memory, is_small
from skgrf._typing import Floats
from skgrf.linalg._levels import Levels, search_levels
from skgrf.linalg._solver import Solver
from skgrf.linalg.direct._banded import BandedSolver
from skgrf.linalg.direct._ordering import order_nodes
from skgrf.linalg.direct._pattern import analyse
from skgrf.linalg.direct._solver import USE_CG, DirectSolver
from skgrf.linalg.iterative._solver import LANES, IterativeSolver

SOLVERS = ("auto", "direct", "cg")
# An entry of the factor, one of its selected inverse or a copy, and a row index.
_BYTES_PER_ENTRY = 20
# Deliberately low: the factor is inverted too, and conjugate gradients use threads.
_FLOPS_PER_NANOSECOND = 6
# If a factor's set-up costs less than this, allow it this much anyway: it is more
# accurate, and the time is too short to matter.
_NEGLIGIBLE_COST = 4e6
# The ordering is wasted if its factor proves too large. So try it only if iterating
# would cost this many times the set-up.
_MIN_COST_RATIO = 3
# Above this ratio the waste is negligible, so try it even on a wide graph.
_SURE_COST_RATIO = 30


def make_solver(
    weights: csr_array,
    shift: Floats,
    method: str = "auto",
    n_solves: int = 1,
    like: Solver | None = None,
    levels: Levels | None = None,
) -> Solver:
    """Return a solver for ``L + diag(shift)``.

    Parameters
    ----------
    weights, shift
        As for `Solver`.
    method : {"auto", "direct", "cg"}
        "auto" factorises if that fits in memory and is likely to cost less. On a
        small graph it does so with LAPACK, so that nothing is compiled.
    n_solves : int
        About how many right-hand sides will be solved for.
    like : Solver, default=None
        Another solver for the same weights. If it has a factor, its layout is reused.
    levels : Levels, default=None
        The graph's, if they are known.
    """
    if like is not None and (solver := like.with_shift(shift)):
        return solver
    if method == "auto" and is_small(len(shift)):
        return BandedSolver(weights, shift)
    levels = levels or search_levels(weights)
    max_flops = np.inf if method == "direct" else 0.0
    if method == "auto":
        max_flops = _flops_to_break_even(weights, levels, n_solves)
    if max_flops:
        max_entries = _entries_that_fit(len(shift))
        order = order_nodes(weights, levels, max_entries, max_flops)
        pattern = None if order is None else analyse(weights, order)
        # The ordering's count leaves out the rows of hubs, and the panels' zeros.
        if pattern and pattern.value_start[-1] <= max_entries:
            return DirectSolver(weights, shift, pattern)
        if method == "direct":
            free = max_entries * _BYTES_PER_ENTRY / 1e9
            raise MemoryError(
                "The factor of this graph would need more than the "
                f"{free:,.1f} GB that are free. {USE_CG}"
            )
    return IterativeSolver(weights, shift, levels)


def _entries_that_fit(n: int) -> float:
    if n < 3000:  # asking the system would take longer than some such factors do
        return np.inf
    return available_memory() / _BYTES_PER_ENTRY


def _flops_to_break_even(weights: csr_array, levels: Levels, n_solves: int) -> float:
    """Return the most that a factor may cost, or 0 if no factor is likely to pay."""
    n = weights.shape[0]
    sweep = 4 * weights.nnz + 8 * n
    # Beyond four blocks of right-hand sides, count a quarter of them: a factor's solves
    # take time too, and `n_solves` is usually an overestimate.
    n_blocks = math.ceil(n_solves / LANES)
    iterative = sweep * _count_sweeps(weights, levels, min(n_blocks, 3 + n_blocks // 4))
    setup = 250 * weights.nnz + 700 * n
    budget = iterative - setup if iterative > _MIN_COST_RATIO * setup else 0.0
    if setup < _NEGLIGIBLE_COST:
        budget = max(budget, _NEGLIGIBLE_COST)
    flops = _FLOPS_PER_NANOSECOND * budget
    if iterative > _SURE_COST_RATIO * setup:  # wide graphs of clusters can factor well
        return flops
    # The factor ends in a dense block of m nodes, which costs m³ / 3. On a social
    # graph m is seldom under a quarter of the widest breadth-first level.
    return flops if flops > (levels.width / 4) ** 3 / 3 else 0.0


def _count_sweeps(weights: csr_array, levels: Levels, n_blocks: int) -> float:
    """Estimate the sweeps of conjugate gradients from how deep the graph is."""
    # Weak links can hide bottlenecks, which slow iterations and cost them digits.
    if weights.data.min(initial=np.inf) < 1e-8 * weights.data.max(initial=0):
        return 2000 * n_blocks
    if levels.depth > 40:  # Gauss-Seidel stalls, and a sampled factor takes over
        return 150 + 100 * n_blocks
    return min(5 * levels.depth, 100) * n_blocks
