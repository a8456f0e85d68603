"""The risk: the negative log-likelihood plus (alpha / 2) ‖f‖², and its gradient."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints, Matrix
from skgrf.crf.inputs._targets import Targets
from skgrf.inference import Marginals, Propagation, clamp, marginals

# The potentials have a term for the vertices and, if there are edges, one for those.
VERTEX, EDGE = 0, 1


class Design:
    """The features in which a term is linear, of shape (n_features, n_cliques).

    The first feature is a constant. A single column stands for all cliques.
    """

    centres: Ints = np.empty(0, np.int64)  # the cliques on which features are centred

    def __init__(self, features: Matrix) -> None:
        self.features = features

    def combine(self, weights: Floats) -> Floats:
        """Return the scores of the cliques."""
        return self.features.T @ weights

    def correlate(self, residual: Floats) -> Floats:
        """Apply the adjoint of `combine`."""
        return self.features @ residual


class State(NamedTuple):
    """The risk at some weights."""

    weights: Floats  # flat: see `Risk.split`
    risk: float
    gradient: Floats
    residuals: list[Floats]  # each term's gradient in its cliques' scores
    expected: Marginals
    observed: Marginals  # given the known labels


class Risk:
    """The risk of partly labelled examples, as a function of the designs' weights.

    If there are edges but no design for them, they share one table of transitions.
    """

    def __init__(
        self,
        targets: Targets,
        designs: Sequence[Design],
        alpha: float,
        propagation: Propagation,
    ) -> None:
        self.targets, self.designs = targets, list(designs)
        self.alpha, self.propagation = alpha, propagation
        self.n_labels = len(targets.classes)
        self.has_edge_design = len(designs) > EDGE
        if len(targets.structure.edges) and not self.has_edge_design:
            self.designs.append(Design(np.ones((1, 1))))

    def zeros(self) -> Floats:
        """Return the weights of f = 0."""
        return np.zeros(self._offsets()[-1])

    def split(self, weights: Floats) -> list[Floats]:
        """Return a view of each term's weights, of shape (n_features, n_labellings)."""
        return [
            weights[start:stop].reshape(-1, self.n_labels ** (term + 1))
            for term, (start, stop) in enumerate(pairwise(self._offsets()))
        ]

    def __call__(self, weights: Floats) -> State:
        k, targets, parts = self.n_labels, self.targets, self.split(weights)
        unary, tables = self.designs[VERTEX].combine(parts[VERTEX]), np.zeros((1, k, k))
        if len(parts) > EDGE:
            scores = self.designs[EDGE].combine(parts[EDGE])
            tables = to_tables(scores, k, targets.symmetric)
        loss, expected, observed = self._negative_log_likelihood(unary, tables)
        residuals = [targets.weigh_vertices(expected.vertex - observed.vertex)]
        if len(parts) > EDGE:
            residuals.append(self.edge_rows(expected.edge - observed.edge))

        gradient = self.alpha * weights
        gradient[:k] = 0.0  # the intercept is not penalised
        risk = loss + float(gradient @ weights) / 2
        for term, part in enumerate(self.split(gradient)):
            part += self.designs[term].correlate(residuals[term])
        return State(weights, risk, gradient, residuals, expected, observed)

    def variances(self, state: State, term: int) -> Floats:
        """Estimate the second derivative in each score, were cliques independent."""
        expected, observed = state.expected, state.observed
        if term == VERTEX:
            variance = _variance(expected.vertex, observed.vertex)
            return self.targets.weigh_vertices(variance)
        if self.has_edge_design:
            return self.edge_rows(_variance(expected.edge, observed.edge))
        # Only the sum of p is known for a shared table. To sum p (1 - p), estimate
        # the typical p from the marginals of the ends of a sample of the edges.
        edges = self.targets.structure.edges
        first, second = expected.vertex[edges[:: len(edges) // 10**4 + 1].T]
        typical = (first**2).T @ second**2 / (first.T @ second + 1e-9)
        error = np.abs(expected.edge - observed.edge)
        return self.edge_rows(expected.edge * (1 - typical) + error / 4)

    def edge_rows(self, tables: Floats) -> Floats:
        """Weigh the edges' tables, and lay them out as their design's cliques."""
        if self.has_edge_design:  # a shared table is already a weighted sum
            tables = tables * self.targets.edge_weights[:, None, None]
        n_rows = self.designs[EDGE].features.shape[1]
        if self.targets.symmetric:  # the adjoint of `to_tables`
            halves = tables / 2, tables.transpose(0, 2, 1) / 2
            tables = halves[0] + halves[1] if n_rows == 1 else np.concatenate(halves)
        return tables.reshape(n_rows, -1)

    def _offsets(self) -> list[int]:
        sizes = (
            design.features.shape[0] * self.n_labels ** (term + 1)
            for term, design in enumerate(self.designs)
        )
        return list(accumulate(sizes, initial=0))

    def _negative_log_likelihood(
        self, unary: Floats, tables: Floats
    ) -> tuple[float, Marginals, Marginals]:
        """Also return the marginals without the labels, and given them."""
        targets, observed = self.targets, self._counts
        if observed is not None:
            scores = unary[np.arange(len(unary)), targets.labels]
            by_table = (tables * observed.edge).sum(axis=(1, 2))
            if self.has_edge_design:
                by_table *= targets.edge_weights
            log_mass = targets.weigh_vertices(scores).sum() + by_table.sum()
        if targets.constraints is not None:
            unary, tables = targets.constraints.apply(targets.structure, unary, tables)
        if observed is None:
            observed = self._marginals(clamp(unary, targets.labels), tables, None)
            log_mass = observed.log_partition @ targets.weights
        # Belief propagation also starts from the known labels. Otherwise it can miss
        # their fixed point, and training would exploit a likelihood above 1.
        expected = self._marginals(unary, tables, observed.vertex)
        loss = expected.log_partition @ targets.weights - log_mass
        return float(loss), expected, observed

    def _marginals(
        self, unary: Floats, tables: Floats, initial: Floats | None
    ) -> Marginals:
        structure = self.targets.structure
        weights = None if self.has_edge_design else self.targets.weights
        return marginals(structure, unary, tables, self.propagation, initial, weights)

    @cached_property
    def _counts(self) -> Marginals | None:
        """If every label is known, the marginals given them, which never change."""
        structure, labels = self.targets.structure, self.targets.labels
        if (labels < 0).any():
            return None
        k, n = self.n_labels, structure.n_examples
        first, second = labels[structure.edges].T
        edge = np.zeros((len(first) if self.has_edge_design else 1, k, k))
        counts = 1.0 if self.has_edge_design else self.targets.edge_weights
        np.add.at(edge, (np.arange(len(first)) % len(edge), first, second), counts)
        return Marginals(np.zeros(n), np.eye(k)[labels], edge, np.ones(n, bool))


def _variance(expected: Floats, observed: Floats) -> Floats:
    # The curvature is the variance without the labels less that given them. Where the
    # model is sure and wrong this is near 0 but grows as the error is corrected, so the
    # squared residual is added.
    difference = np.abs(expected * (1 - expected) - observed * (1 - observed))
    return difference + (expected - observed) ** 2 / 4


def to_tables(scores: Floats, n_labels: int, symmetric: bool) -> Floats:
    """Turn the scores of oriented edges into pairwise potentials.

    An undirected edge is scored in both orientations, and its potential is the mean
    of the one table and the transpose of the other. The rows of all forward edges
    come first, then those of the reversed ones. A single row serves for both.
    """
    tables = scores.reshape(-1, n_labels, n_labels)
    if not symmetric:
        return tables
    forward, backward = (tables, tables) if len(tables) == 1 else np.split(tables, 2)
    return (forward + backward.transpose(0, 2, 1)) / 2
