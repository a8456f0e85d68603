"""Symmetric potentials for undirected edges.

An undirected edge is scored in both orientations, and its potential is the mean
of the one table and the transpose of the other. The rows of all forward edges
come first, then those of the reversed ones. A single row serves for both.
"""

import numpy as np

from skgrf._typing import Floats


def to_tables(scores: Floats, n_labels: int, symmetric: bool) -> Floats:
    """Turn the scores of oriented edges into pairwise potentials."""
    tables = scores.reshape(-1, n_labels, n_labels)
    if not symmetric:
        return tables
    forward, backward = (tables, tables) if len(tables) == 1 else np.split(tables, 2)
    return (forward + backward.transpose(0, 2, 1)) / 2


def to_rows(tables: Floats, n_rows: int, symmetric: bool) -> Floats:
    """Apply the adjoint of `to_tables`, which carries gradients back."""
    if symmetric:
        halves = tables / 2, tables.transpose(0, 2, 1) / 2
        tables = halves[0] + halves[1] if n_rows == 1 else np.concatenate(halves)
    return tables.reshape(n_rows, -1)
