"""Solvers for a graph's shifted Laplacian. Not part of the public API."""

from skgrf.linalg._choice import SOLVERS, make_solver
from skgrf.linalg._solver import Solver

__all__ = ["SOLVERS", "Solver", "make_solver"]
