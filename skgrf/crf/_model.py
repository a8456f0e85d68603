"""A fitted model: the function from inputs to potentials."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from skgrf._runtime import require_memory
from skgrf._typing import Floats, Ints, Matrix
from skgrf.crf.inputs._batch import ROWS, UNDIRECTED, Batch
from skgrf.crf.inputs._constraints import Constraints
from skgrf.crf.inputs._dicts import Vocabulary
from skgrf.crf.inputs._targets import Targets
from skgrf.crf.objective._risk import to_tables

# Adding and subtracting this rounds to a multiple of 2⁻³⁰.
GRID_SHIFT = 1.5 * 2**22


class Term(NamedTuple):
    """The scores of one kind of clique: a constant plus a function of the input."""

    constant: Floats
    expansion: Callable[[Matrix], Floats] | None = None
    # Of any selected cliques: their weights, their examples and positions, and their
    # inputs, from which a warm start finds them again.
    dual_coef: Any = ()
    cliques: Any = ()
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
    edge_scale: float
    kind: str
    vocabulary: Vocabulary | None
    n_edge_features: int
    classes: np.ndarray
    constraints: Constraints | None
    n_labelled: int

    @classmethod
    def of(
        cls, batch: Batch, targets: Targets, terms: list[Term], edge_scale: float = 1.0
    ) -> Self:
        """Make the model of some training data. Without edges, `terms` has one item."""
        vertex, edge, *_ = *terms, Term(np.zeros(len(targets.classes) ** 2))
        inputs = batch.kind, batch.vocabulary, batch.n_edge_features
        labels = targets.classes, targets.constraints, targets.n_labelled
        return cls(vertex, edge, edge_scale, *inputs, *labels)

    def potentials(self, batch: Batch) -> tuple[Floats, Floats]:
        """Return the unary and pairwise log-potentials, without the constraints."""
        if self.kind not in (ROWS, batch.kind):
            raise ValueError(
                f"This model was fitted on {self.kind}, but X holds {batch.kind}. Pass "
                "X in the form that fit had; a single example goes in a list of one."
            )
        k, n_edges = len(self.classes), len(batch.structure.edges)
        scores = self.edge.constant
        if self.edge.expansion is not None and n_edges:
            if batch.n_edge_features != self.n_edge_features:
                raise ValueError(
                    f"This model was fitted with {self.n_edge_features} edge features, "
                    f"but the examples have {batch.n_edge_features}. Pass the same "
                    "edge_features as in fit."
                )
            require_memory(
                40.0 * n_edges * k * k,
                f"An edge kernel on {n_edges:,} edges with {k} classes",
                "Predict fewer examples at a time.",
            )
            scores = self.edge(batch.edge_inputs(self.edge_scale))
        pairwise = to_tables(scores, k, self.kind == UNDIRECTED)
        return on_grid(self.vertex(batch.features)), on_grid(pairwise)

    def relabel(self, weights: list[Floats], classes: np.ndarray) -> Floats:
        """Move each term's weights to other classes, and flatten. New ones get 0."""
        old, parts = class_numbers(self.classes, classes), []
        for order, part in enumerate(weights, 1):
            tables = part.reshape(len(part), *[len(self.classes)] * order)
            tables = np.pad(tables, [(0, 0)] + [(0, 1)] * order)
            parts.append(tables[np.ix_(np.arange(len(part)), *[old] * order)].ravel())
        return np.concatenate(parts)


class Fit(NamedTuple):
    """The outcome of training."""

    model: Model
    alpha: float
    rounds: list[tuple[int, float, int]]  # the cliques, risk and iterations of each
    converged: bool


def on_grid(potentials: Floats) -> Floats:
    """Round to multiples of 2⁻³⁰, whose sums are exact.

    The last digits of a matrix product depend on the other rows of the batch. They
    must not decide between labellings that tie.
    """
    return potentials + GRID_SHIFT - GRID_SHIFT


def class_numbers(classes: np.ndarray, labels: np.ndarray) -> Ints:
    """Return each label's position in `classes`, or -1."""
    numbers = {label: i for i, label in enumerate(classes.tolist())}
    return np.array([numbers.get(label, -1) for label in labels.tolist()], dtype=int)
