"""What a search is compared with."""

from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.linear_model import LogisticRegression

from benchmarks.pools._rivals import scaled
from benchmarks.search._protocol import BATCH, LONG_BUDGET, N_OTHERS, Searcher
from skgrf import Field, QueryState, QueryStrategy


class Greedy(QueryStrategy):
    """Pick the rows to which the learner's estimator gives the best chance of True."""

    def scores(self, state: QueryState) -> np.ndarray:
        """Return those chances."""
        return state.probabilities[:, 1]

    def select_batch(self, state: QueryState, n_rows: int) -> np.ndarray:
        """Return the best rows."""
        return state.candidates[np.argsort(-self.scores(state), kind="stable")[:n_rows]]


def logistic(X: Any) -> tuple[Any, LogisticRegression]:
    """Return a balanced logistic regression, after the features at its best scale."""
    X = 4 * X if issparse(X) else scaled(X)  # rows of tf-idf have length 1
    return X, LogisticRegression(class_weight="balanced", max_iter=1000)


def greedy_logistic(X: Any, is_target: np.ndarray, C: float) -> Searcher:
    """Pick the likeliest rows by `logistic`."""
    X, model = logistic(X)
    model.set_params(C=C)

    def searcher(rows: np.ndarray) -> np.ndarray:
        scores = model.fit(X[rows], is_target[rows]).decision_function(X)
        scores[rows] = -np.inf
        return np.argsort(-scores, kind="stable")[:BATCH]

    return searcher


class GPSOPT:
    """Ma, Huang and Schneider's rule (2015), on the default field of one graph.

    Its many runs share the prior's columns, and condition on labels by downdates.
    """

    def __init__(self, weights: csr_array) -> None:
        covariance = Field(weights, solver="direct").covariance
        self._prior, self._column = covariance, cache(covariance.column)

    def searcher(self, is_target: np.ndarray, alpha: float, mean: float) -> Searcher:
        """Pick the largest μ + α C1 / √(C_vv + σ²), with C following the batch."""
        noise, n_nodes = self._prior.prior.noise, len(is_target)
        sums, variances = self._prior.sums().copy(), self._prior.diagonal().copy()
        means, factor = (
            np.full(n_nodes, mean),
            np.zeros((1 + N_OTHERS + LONG_BUDGET, n_nodes)),
        )
        observed, pending = [], []

        def observe(node: int) -> None:
            before = factor[: len(observed)]
            column = self._column(node) - before[:, node] @ before
            influence = column / (column[node] + noise)
            factor[len(observed)] = column / np.sqrt(column[node] + noise)
            sums[:] -= influence * sums[node]
            variances[:] -= influence * column
            observed.append(node), pending.append((node, influence))

        def search(rows: np.ndarray) -> np.ndarray:
            for node in rows[len(observed) :].tolist():
                observe(node)
            while pending:
                node, influence = pending.pop(0)
                means[:] += influence * (is_target[node] - means[node])
            for _ in range(BATCH):
                scores = means + alpha * sums / np.sqrt(variances + noise)
                scores[observed] = -np.inf
                observe(int(scores.argmax()))
            return np.array(observed[-BATCH:])

        return search
