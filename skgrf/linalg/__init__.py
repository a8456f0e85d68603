"""Solvers for a graph's shifted Laplacian. Not part of the public API."""

from skgrf.linalg._choice import SOLVERS, make_solver
from skgrf.linalg._levels import Levels, find_components
from skgrf.linalg._solver import Greedy, Solver
from skgrf.linalg.iterative._solver import IterativeSolver
