"""The regularised risk: the negative log-likelihood plus (alpha / 2) ‖f‖²."""

from typing import NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.crf.cliques._basis import Basis
from skgrf.crf.inputs._constraints import Constraints
from skgrf.crf.objective._likelihood import Likelihood
from skgrf.crf.objective._symmetry import to_rows, to_tables
from skgrf.inference import Marginals, Propagation, Structure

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
    propagation, constraints, weights
        As for `Likelihood`.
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
        constraints: Constraints | None = None,
        weights: Floats | None = None,
    ) -> None:
        self.structure, self.labels, self.n_labels = structure, labels, n_labels
        self.bases, self.alpha = bases, alpha
        self.symmetric, self.propagation = symmetric, propagation
        self.likelihood = Likelihood(
            structure, labels, propagation, constraints, weights
        )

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
        loss = self.likelihood(*self._potentials(weights))
        risk, residuals = loss.value, [loss.vertex]
        if len(self.bases) > EDGE:
            residuals.append(self.edge_rows(loss.edge))
        gradients = []
        for term, basis in enumerate(self.bases):
            shrinkage = self.penalty(term)[:, None] * weights[term]
            risk += np.vdot(shrinkage, weights[term]) / 2
            gradients.append(basis.correlate(residuals[term]) + shrinkage)
        return State(
            weights, float(risk), gradients, residuals, loss.expected, loss.observed
        )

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
