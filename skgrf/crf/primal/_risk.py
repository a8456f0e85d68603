"""The risk as a function of a weight for each sparse feature and label."""

import numpy as np

from skgrf._typing import Floats
from skgrf.crf.objective._lbfgs import Point
from skgrf.crf.objective._likelihood import Likelihood, Loss
from skgrf.crf.objective._symmetry import to_rows, to_tables
from skgrf.crf.primal._monomials import Design


class PrimalRisk:
    """The smooth part of the risk.

    The weights are a flat table with a column for each label. Its rows are those of
    the features, then those of the transitions, then the intercept.
    """

    def __init__(
        self,
        design: Design,
        likelihood: Likelihood,
        n_labels: int,
        alpha: float,
        fit_intercept: bool,
        symmetric: bool,
    ) -> None:
        matrix = design.matrix
        self.matrix, self.likelihood, self.n_labels = matrix, likelihood, n_labels
        self.alpha, self.fit_intercept, self.symmetric = alpha, fit_intercept, symmetric
        self.shape = matrix.shape[1] + n_labels + 1, n_labels
        self._squares = matrix.power(2).T
        largest = np.zeros(self.shape[0])
        np.maximum.at(largest, matrix.indices, np.abs(matrix.data))
        largest[: matrix.shape[1]] /= design.sizes
        self._units = np.maximum(largest, 1.0)[:, None]

    def start(self) -> Floats:
        """Return the weights that give each label its share, whatever the features."""
        weights, labels = np.zeros(self.shape), self.likelihood.labels
        if self.fit_intercept:
            shares = self.likelihood.by_vertex(np.where(labels >= 0, 1.0, 0.0))
            logs = np.log1p(np.bincount(labels.clip(0), shares, self.n_labels))
            weights[-1] = logs - logs.mean()
        return weights.ravel()

    def split(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Return views of the features' weights, the transitions and the intercept."""
        table, n = weights.reshape(self.shape), self.matrix.shape[1]
        return table[:n], table[n:-1], table[-1]

    def __call__(self, weights: Floats) -> Point:
        coef, transitions, intercept = self.split(weights)
        unary = self.matrix @ coef
        unary += intercept
        pairwise = to_tables(transitions, self.n_labels, self.symmetric)
        loss = self.likelihood(unary, pairwise)
        gradient = self.alpha * weights
        by_coef, by_transition, by_intercept = self.split(gradient)
        by_intercept[:] = 0.0
        value = loss.value + float(gradient @ weights) / 2
        by_coef += self.matrix.T @ loss.vertex
        by_transition += to_rows(loss.edge, 1, self.symmetric).reshape(
            -1, len(intercept)
        )
        if self.fit_intercept:
            by_intercept += np.ones(len(unary)) @ loss.vertex
        return Point(weights, value, gradient, lambda: self._scales(loss))

    def _scales(self, loss: Loss) -> Floats:
        p = loss.expected.vertex
        variance = self.likelihood.by_vertex(p * (1 - p)) + np.abs(loss.vertex) / 4
        totals = variance.sum(axis=0)
        doubt = totals / (self.likelihood.by_vertex(p).sum(axis=0) + 1e-9)
        edges = (loss.expected.edge[0] + loss.observed.edge[0]) / 2
        edges = edges * np.minimum(np.add.outer(doubt, doubt), 1.0)
        if self.symmetric:
            edges = (edges + edges.T) / 2
        curvature = np.vstack([self._squares @ variance, edges, totals])
        # Features overlap, so in most directions only the penalty curves the risk. The
        # geometric mean of the two guesses takes fewer steps than either.
        return (1 / (self._units * np.sqrt(self.alpha + curvature))).ravel()
