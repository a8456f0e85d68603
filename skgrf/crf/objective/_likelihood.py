"""The negative log-likelihood of partly labelled examples, given their potentials."""

from typing import NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.crf.inputs._constraints import Constraints
from skgrf.inference import Marginals, Propagation, Structure, clamp, marginals


class Loss(NamedTuple):
    """The negative log-likelihood, and its gradients in the potentials."""

    value: float
    vertex: Floats
    edge: Floats
    expected: Marginals
    observed: Marginals  # given the known labels


class Likelihood:
    """The labels of some examples.

    Parameters
    ----------
    structure : Structure
    labels : ndarray of shape (n_vertices,)
        Class numbers, negative where unknown.
    propagation : Propagation
    constraints : Constraints or None
    weights : ndarray of shape (n_examples,) or None
    """

    def __init__(
        self,
        structure: Structure,
        labels: Ints,
        propagation: Propagation,
        constraints: Constraints | None = None,
        weights: Floats | None = None,
    ) -> None:
        self.structure, self.labels, self.propagation = structure, labels, propagation
        self.constraints, self.weights = constraints, weights
        self._is_complete = bool((labels >= 0).all())
        self._counts: Marginals | None = None

    def __call__(self, unary: Floats, pairwise: Floats) -> Loss:
        """Return the loss. `unary` may be overwritten."""
        if self._is_complete:
            observed = self._counts = self._counts or self._count(pairwise.shape)
            scores = unary[np.arange(len(unary)), self.labels]
            log_mass = self.by_vertex(scores).sum() + np.vdot(
                pairwise, self.by_edge(observed.edge)
            )
        if self.constraints is not None:
            unary, pairwise = self.constraints.apply(self.structure, unary, pairwise)
        if not self._is_complete:
            observed = self._marginals(clamp(unary, self.labels), pairwise, None)
            log_mass = self._total(observed)
        # Belief propagation also starts from the known labels. Otherwise it can miss
        # their fixed point, and training would exploit a likelihood above 1.
        expected = self._marginals(unary, pairwise, observed.vertex)
        return Loss(
            float(self._total(expected) - log_mass),
            self.by_vertex(expected.vertex - observed.vertex),
            self.by_edge(expected.edge - observed.edge),
            expected,
            observed,
        )

    def by_vertex(self, values: Floats) -> Floats:
        """Multiply each vertex's values by its example's weight."""
        if self.weights is None:
            return values
        return (values.T * self.weights[self.structure.vertex_example]).T

    def by_edge(self, tables: Floats) -> Floats:
        """Do the same for edges. A table that they share is already a weighted sum."""
        if self.weights is None or len(tables) == 1:
            return tables
        return tables * self._edge_weights()[:, None, None]

    def _edge_weights(self) -> Floats:
        assert self.weights is not None
        return self.weights.repeat(np.diff(self.structure.edge_offsets))

    def _marginals(
        self, unary: Floats, pairwise: Floats, hint: Floats | None
    ) -> Marginals:
        return marginals(
            self.structure, unary, pairwise, self.propagation, hint, self.weights
        )

    def _total(self, result: Marginals) -> float:
        each = result.log_partition
        return float(each.sum() if self.weights is None else each @ self.weights)

    def _count(self, shape: tuple[int, ...]) -> Marginals:
        """Return the marginals given every label, which no potential can change."""
        n, edge = self.structure.n_examples, np.zeros(shape)
        first, second = self.labels[self.structure.edges].T
        is_weighted = self.weights is not None and len(edge) == 1
        shares = self._edge_weights() if is_weighted else 1.0
        np.add.at(edge, (np.arange(len(first)) % len(edge), first, second), shares)
        vertex = np.eye(shape[1])[self.labels]
        return Marginals(np.zeros(n), vertex, edge, np.ones(n, bool))
