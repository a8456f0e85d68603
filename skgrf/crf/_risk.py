"""The regularised risk: the negative log-likelihood plus (alpha / 2) ‖f‖²."""

from typing import NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.crf._basis import Basis
from skgrf.crf._symmetry import to_rows, to_tables
from skgrf.inference import Marginals, Propagation, Structure, clamp, marginals

VERTEX, EDGE = 0, 1


class State(NamedTuple):
    """The risk at some weights. Each list has the vertex term, then any edge term."""

    weights: list[Floats]  # shape (1 + n_centres, n_labellings)
    risk: float
    gradients: list[Floats]
    residuals: list[Floats]  # expected less observed, shape (n_rows, n_labellings)
    expected: Marginals
    observed: Marginals  # given the known labels


class Risk:
    """The risk of partly labelled examples, as a function of the bases' weights.

    Parameters
    ----------
    structure : Structure
    labels : ndarray of shape (n_vertices,)
        Class numbers, negative where unknown.
    n_labels : int
    bases : list of Basis
        For the vertices and, if there are any, for the edges.
    alpha : float
    symmetric : bool
        Whether edges are undirected.
    propagation : Propagation
    """

    def __init__(
        self,
        structure: Structure,
        labels: Ints,
        n_labels: int,
        bases: list[Basis],
        alpha: float,
        symmetric: bool,
        propagation: Propagation,
    ) -> None:
        self.structure, self.labels, self.n_labels = structure, labels, n_labels
        self.bases, self.alpha = bases, alpha
        self.symmetric, self.propagation = symmetric, propagation
        self._counts = self._count() if (labels >= 0).all() else None

    def zeros(self) -> list[Floats]:
        """Return the weights of f = 0."""
        return [
            np.zeros((len(basis.features), self.n_labels ** (term + 1)))
            for term, basis in enumerate(self.bases)
        ]

    def penalty(self, term: int) -> Floats:
        """Return the penalty of each row of a term's weights: none on the intercept."""
        penalty = np.full(len(self.bases[term].features), self.alpha)
        if term == VERTEX:
            penalty[0] = 0.0
        return penalty

    def __call__(self, weights: list[Floats]) -> State:
        unary, pairwise = self._potentials(weights)
        observed, log_mass = self._observe(unary, pairwise)
        # Belief propagation also starts from the known labels. Otherwise it can miss
        # their fixed point, and training would exploit a likelihood above 1.
        expected = marginals(
            self.structure, unary, pairwise, self.propagation, hint=observed.vertex
        )
        risk = expected.log_partition.sum() - log_mass
        residuals = [expected.vertex - observed.vertex]
        if len(self.bases) > EDGE:
            residuals.append(self.edge_rows(expected.edge - observed.edge))
        gradients = []
        for term, basis in enumerate(self.bases):
            shrinkage = self.penalty(term)[:, None] * weights[term]
            risk += np.vdot(shrinkage, weights[term]) / 2
            gradients.append(basis.correlate(residuals[term]) + shrinkage)
        return State(weights, float(risk), gradients, residuals, expected, observed)

    def edge_rows(self, tables: Floats) -> Floats:
        """Spread a quantity of the edges over the rows of their basis."""
        return to_rows(tables, self.bases[EDGE].features.shape[1], self.symmetric)

    def _potentials(self, weights: list[Floats]) -> tuple[Floats, Floats]:
        k = self.n_labels
        unary = self.bases[VERTEX].combine(weights[VERTEX])
        if len(self.bases) == EDGE:
            return unary, np.zeros((1, k, k))
        scores = self.bases[EDGE].combine(weights[EDGE])
        return unary, to_tables(scores, k, self.symmetric)

    def _observe(self, unary: Floats, pairwise: Floats) -> tuple[Marginals, float]:
        """Sum over the labellings that agree with the known labels."""
        if self._counts is None:
            held = clamp(unary, self.labels)
            observed = marginals(self.structure, held, pairwise, self.propagation)
            return observed, observed.log_partition.sum()
        _, vertex, edge, _ = self._counts
        return self._counts, float(np.vdot(unary, vertex) + np.vdot(pairwise, edge))

    def _count(self) -> Marginals:
        """Return the marginals given every label, which no weight can change."""
        k, n = self.n_labels, self.structure.n_examples
        first, second = self.labels[self.structure.edges].T
        is_shared = len(self.bases) == EDGE or self.bases[EDGE].gram is None
        edge = np.zeros((1 if is_shared else len(first), k, k))
        np.add.at(edge, (np.arange(len(first)) % len(edge), first, second), 1.0)
        return Marginals(np.zeros(n), np.eye(k)[self.labels], edge, np.ones(n, bool))
