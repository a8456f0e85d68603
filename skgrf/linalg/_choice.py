"""Choosing a solver before committing to a factorisation.

The choice rests on counts, never on timings, so it is the same on every run. Costs are
in nanoseconds on one core, and need only be right to a factor of about two.
"""

import math

import numpy as np
import psutil
from scipy.sparse import csr_array

from skgrf._typing import Floats
from skgrf.linalg._direct import USE_CG, DirectSolver
from skgrf.linalg._iterative import LANES, IterativeSolver
from skgrf.linalg._levels import Levels, search_levels
from skgrf.linalg._ordering import order_nodes
from skgrf.linalg._pattern import analyse
from skgrf.linalg._solver import Solver

SOLVERS = ("auto", "direct", "cg")
# The factor, its selected inverse or a copy, and the row numbers.
_BYTES_PER_ENTRY = 20
# Allows for the selected inverse, and for the threads of the other route.
_FLOPS_PER_NANOSECOND = 6
# A factor this cheap is always taken, for its accuracy.
_TRIFLE = 4e6
# The ordering is lost if its factor is turned down, so iterating must cost this many
# times a factor's set-up before one is tried.
_ODDS = 3


def make_solver(
    weights: csr_array,
    shift: Floats,
    method: str = "auto",
    n_solves: int = 1,
    like: Solver | None = None,
) -> Solver:
    """Return a solver for ``L + diag(shift)``.

    Parameters
    ----------
    weights, shift
        As for `Solver`.
    method : {"auto", "direct", "cg"}
        "auto" factorises if that fits in memory and is likely to cost less.
    n_solves : int
        About how many right-hand sides will be solved for.
    like : Solver, default=None
        Another solver for the same weights. If it has a factor, its layout is reused.
    """
    if isinstance(like, DirectSolver):
        return like.with_shift(shift)
    levels = search_levels(weights)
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
    return psutil.virtual_memory().available / _BYTES_PER_ENTRY


def _flops_to_break_even(weights: csr_array, levels: Levels, n_solves: int) -> float:
    """Return the most that a factor may cost, or 0 if no factor is likely to pay."""
    n = weights.shape[0]
    sweep = 4 * weights.nnz + 8 * n
    # Many solves are not free with a factor either, and most sessions end early.
    n_blocks = math.ceil(n_solves / LANES)
    iterative = sweep * _count_sweeps(weights, levels, min(n_blocks, 3 + n_blocks // 4))
    before_any_flop = 250 * weights.nnz + 700 * n
    spare = iterative - before_any_flop if iterative > _ODDS * before_any_flop else 0.0
    if before_any_flop < _TRIFLE:
        spare = max(spare, _TRIFLE)
    flops = _FLOPS_PER_NANOSECOND * spare
    # The dense block of a social graph is seldom under a quarter of its widest level.
    return flops if flops > (levels.width / 4) ** 3 / 3 else 0.0


def _count_sweeps(weights: csr_array, levels: Levels, n_blocks: int) -> float:
    """Guess the work of conjugate gradients from how deep the graph is."""
    # Weak links can hide bottlenecks, which slow iterations and cost them digits.
    if weights.data.min(initial=np.inf) < 1e-8 * weights.data.max(initial=0):
        return 2000 * n_blocks
    if levels.depth > 40:  # Gauss-Seidel will stall, and a factor be sampled
        return 150 + 100 * n_blocks
    return min(5 * levels.depth, 100) * n_blocks
