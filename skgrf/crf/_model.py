"""A fitted model: the function from inputs to potentials."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skgrf._runtime import require_memory
from skgrf._typing import Floats, Ints, Matrix
from skgrf.crf.inputs._batch import ROWS, UNDIRECTED, Batch
from skgrf.crf.objective._symmetry import to_tables

GRID_SHIFT = 1.5 * 2**22


@dataclass(frozen=True, eq=False)
class Term:
    """The scores of one kind of clique: a constant plus a sum of kernels."""

    constant: Floats
    coef: Floats
    expansion: Callable[[Matrix], Floats] | None = None
    # The inputs of the selected cliques, from which a warm start finds them again.
    inputs: Matrix | None = None

    def __call__(self, inputs: Matrix) -> Floats:
        if self.expansion is None:
            return np.tile(self.constant, (inputs.shape[0], 1))
        return self.expansion(inputs) + self.constant


@dataclass(frozen=True, eq=False)
class Model:
    """The vertex and edge terms, and what they were fitted on."""

    vertex: Term
    edge: Term
    kind: str
    n_edge_features: int
    edge_scale: float
    n_labelled: int

    def potentials(self, batch: Batch) -> tuple[Floats, Floats]:
        """Return the unary and pairwise log-potentials of the examples."""
        self._check(batch)
        k, n_edges = len(self.vertex.constant), len(batch.structure.edges)
        scores = self.edge.constant
        if self.edge.expansion is not None and n_edges:
            require_memory(
                40.0 * n_edges * k * k,
                f"An edge kernel on {n_edges:,} edges with {k} classes",
                "Predict fewer examples at a time.",
            )
            scores = self.edge(batch.edge_inputs(self.edge_scale))
        pairwise = to_tables(scores, k, self.kind == UNDIRECTED)
        return on_grid(self.vertex(batch.features)), on_grid(pairwise)

    def _check(self, batch: Batch) -> None:
        if self.kind not in (ROWS, batch.kind):
            raise ValueError(
                f"This model was fitted on {self.kind}, but X holds {batch.kind}. Pass "
                "X in the form that fit had; a single example goes in a list of one."
            )
        found = count_edge_features(batch)
        uses_them = self.edge.expansion is not None and len(batch.structure.edges)
        if uses_them and found != self.n_edge_features:
            raise ValueError(
                f"This model was fitted with {self.n_edge_features} edge features, but "
                f"the examples have {found}. Pass the same edge_features as in fit."
            )


def count_edge_features(batch: Batch) -> int:
    """Return the number of columns of the examples' edge features."""
    return 0 if batch.edge_features is None else batch.edge_features.shape[1]


def on_grid(potentials: Floats) -> Floats:
    """Round to multiples of 2⁻³⁰, whose sums are exact.

    The last digits of a matrix product depend on the other rows of the batch. They
    must not decide between labellings that tie.
    """
    return potentials + GRID_SHIFT - GRID_SHIFT


def relabel(weights: Floats, n_old: int, old_class: Ints, order: int) -> Floats:
    """Move weights to the new class numbers, with zeros for a new class."""
    tables = weights.reshape(len(weights), *[n_old] * order)
    tables = np.pad(tables, [(0, 0)] + [(0, 1)] * order)
    for axis in range(1, order + 1):
        tables = tables.take(old_class, axis=axis)
    return tables.reshape(len(weights), -1)
