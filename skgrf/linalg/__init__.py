"""Solvers for a graph's shifted Laplacian. Not part of the public API."""

from skgrf.linalg._choice import SOLVERS, make_solver
from skgrf.linalg._greedy import Greedy
from skgrf.linalg._iterative import IterativeSolver
from skgrf.linalg._levels import Levels, find_components, sum_rows
from skgrf.linalg._solver import Solver
from skgrf.linalg._threads import in_threads, n_threads

__all__ = [
    "SOLVERS",
    "Greedy",
    "IterativeSolver",
    "Levels",
    "Solver",
    "find_components",
    "in_threads",
    "make_solver",
    "n_threads",
    "sum_rows",
]
