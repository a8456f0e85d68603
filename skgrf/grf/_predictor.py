"""Class probabilities from a posterior, at the nodes and at rows joined to them."""

import copy
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from skgrf._typing import Floats, Ints, Mask
from skgrf.field import Posterior, means_left_out
from skgrf.grf._balance import LogitMap, Smoother, fit_logit_map
from skgrf.grf._passes import normalise

# Below this total, a node's means have lost their digits to underflow.
_FAINT = 1e-290


class Predictor:
    """A posterior, its classes, and the probabilities that follow, made on demand."""

    def __init__(self, posterior: Posterior, balance: bool) -> None:
        self.posterior = posterior
        self.classes = np.empty(0)
        self._smoother = Smoother(posterior.prior.weights) if balance else None
        self._cache: tuple[Ints, Floats, Mask] | None = None

    def set_labels(self, classes: np.ndarray, codes: Ints) -> None:
        """Give the classes, and each node's position among them or -1."""
        self.posterior.set_labels(codes, len(classes))
        self.classes = classes

    @property
    def is_balanced(self) -> bool:
        """Whether the probabilities are balanced, or else the harmonic shares."""
        return self._smoother is not None

    @property
    def probabilities(self) -> Floats:
        """The probabilities at the nodes, of shape (n_nodes, n_classes)."""
        return self._evaluate()[0]

    @property
    def unreached(self) -> Mask:
        """Mark the nodes that no label reaches."""
        return self._evaluate()[1]

    @property
    def impurity(self) -> Floats:
        """The chance that two draws from a node's probabilities differ."""
        probabilities = self.probabilities
        return np.maximum(1 - np.einsum("nk,nk->n", probabilities, probabilities), 0)

    @property
    def counts(self) -> Ints:
        """The number of labels of each class."""
        codes = self.posterior.codes
        return np.bincount(codes[codes >= 0], minlength=len(self.classes))

    def extend(self, weights: csr_array) -> tuple[Floats, Mask]:
        """Average the reached nodes by each row of `weights`; mark rows with none."""
        reached = (~self.unreached).astype(float)
        result = weights @ (self.probabilities * reached[:, None])
        totals = weights @ reached
        unreached = totals < _FAINT
        result /= np.maximum(totals, _FAINT)[:, None]
        result[unreached] = _shares_of(self.counts)
        return result, unreached

    def left_out(self, nodes: Ints) -> Floats:
        """Return the probabilities at each labelled node, were its label left out."""
        result = np.zeros((len(nodes), len(self.classes)))
        codes, smoother = self.posterior.codes[nodes], self._smoother
        others = self.counts - np.eye(len(self.classes), dtype=int)[codes]
        is_pooled = np.zeros(len(nodes), bool)
        for k, mean in enumerate(means_left_out(self.posterior, nodes)):
            node, counts = int(nodes[k]), others[k]
            seen = slice(None) if counts.all() else counts > 0
            shares, reached = _normalise(mean[seen])
            if not reached[node]:
                result[k] = _shares_of(counts)
            elif smoother is None:
                result[k, seen] = shares[:, node]
            else:
                logit_map = self._fit_logit_map(shares, reached, counts[seen])
                sources, weights = smoother.sources(node)
                votes = logit_map.probabilities(
                    shares.take(sources, 1), reached[sources]
                )
                result[k, seen], is_pooled[k] = votes @ weights, True
        if smoother is not None:
            for code in np.unique(codes[is_pooled]):  # these have seen the same classes
                rows = np.flatnonzero(is_pooled & (codes == code))
                block = np.ix_(rows, others[rows[0]] > 0)
                result[block] = smoother.calibrate(result[block].T, nodes[rows]).T
        return result

    def copy(self) -> Self:
        """Return a predictor whose labels can change without changing this one."""
        twin = copy.copy(self)
        twin.posterior = self.posterior.copy()
        return twin

    def _fit_logit_map(self, shares: Floats, reached: Mask, counts: Ints) -> LogitMap:
        return fit_logit_map(self.posterior.prior.weights, shares, reached, counts)

    def _evaluate(self) -> tuple[Floats, Mask]:
        codes = self.posterior.codes
        if self._cache is None or self._cache[0] is not codes:
            self._cache = codes, *self._compute()
        return self._cache[1:]

    def _compute(self) -> tuple[Floats, Mask]:
        codes, counts, smoother = self.posterior.codes, self.counts, self._smoother
        labeled, seen = np.flatnonzero(codes >= 0), counts > 0
        shares, reached = _normalise(np.ascontiguousarray(self.posterior.mean.T[seen]))
        if smoother and reached.any():
            votes = self._fit_logit_map(shares, reached, counts[seen]).probabilities(
                shares, reached
            )
            shares = smoother.calibrate(smoother.smooth(votes), slice(None))
            # A labelled node has better evidence than its neighbours' votes.
            shares[:, labeled] = votes[:, labeled]
        result = np.zeros((len(counts), len(codes))).T
        result[:, seen] = shares.T
        result[~reached] = _shares_of(counts)
        if not self.posterior.prior.noise:
            result[labeled] = 0
            result[labeled, codes[labeled]] = 1
        return result, ~reached


def _normalise(mean: Floats) -> tuple[Floats, Mask]:
    """Scale each column to a sum of 1, in place, and mark those that could be."""
    return mean, normalise(mean, _FAINT) >= _FAINT


def _shares_of(counts: Ints) -> Floats:
    weights = counts if counts.any() else np.ones(len(counts))
    return weights / max(weights.sum(), 1)
