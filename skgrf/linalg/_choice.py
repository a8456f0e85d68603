"""Choosing a solver before committing to a factorisation."""

import numpy as np
import psutil
from scipy.sparse import csr_array

from skgrf._typing import Floats
from skgrf.linalg._direct import USE_CG, DirectSolver
from skgrf.linalg._iterative import IterativeSolver
from skgrf.linalg._ordering import minimum_degree
from skgrf.linalg._pattern import analyse
from skgrf.linalg._solver import Solver

SOLVERS = ("auto", "direct", "cg")
# The factor, its selected inverse or a copy, and the row numbers.
_BYTES_PER_ENTRY = 20
# What one solve by conjugate gradients costs, in the factorisation's faster flops.
_FLOPS_PER_EDGE = 3000


def make_solver(
    weights: csr_array, shift: Floats, method: str = "auto", n_solves: int = 1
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
    """
    if method == "cg":
        return IterativeSolver(weights, shift)
    free = psutil.virtual_memory().available
    budget = max(1e9, float(n_solves) * weights.nnz * _FLOPS_PER_EDGE)
    order, fits = minimum_degree(
        weights.indptr,
        weights.indices,
        free / _BYTES_PER_ENTRY,
        budget if method == "auto" else np.inf,
    )
    if fits:
        return DirectSolver(weights, shift, analyse(weights, order))
    if method == "auto":
        return IterativeSolver(weights, shift)
    raise MemoryError(
        f"The factor of this graph needs more than the {free / 1e9:,.1f} GB that are "
        f"free. {USE_CG}"
    )
