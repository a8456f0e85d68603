"""Class probabilities from a posterior, at the nodes and at rows joined to them."""

from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from skgrf._typing import Floats, Ints, Mask
from skgrf.field import Posterior
from skgrf.grf._balance import balanced_probabilities

# Below this total, a node's means have lost their digits to underflow.
_FAINT = 1e-290


class Predictor:
    """A posterior, its classes, and the probabilities that follow, made on demand."""

    def __init__(self, posterior: Posterior, balance: bool) -> None:
        self.posterior = posterior
        self.balance = balance
        self.classes = np.empty(0)
        self._cache: tuple[Ints, Floats, Mask] | None = None

    def set_labels(self, classes: np.ndarray, codes: Ints) -> None:
        """Give the classes, and each node's position among them or -1."""
        self.posterior.set_labels(codes, len(classes))
        self.classes = classes

    @property
    def probabilities(self) -> Floats:
        """The probabilities at the nodes, of shape (n_nodes, n_classes)."""
        return self._evaluate()[0]

    @property
    def unreached(self) -> Mask:
        """Mark the nodes that no label reaches."""
        return self._evaluate()[1]

    def extend(self, weights: csr_array) -> tuple[Floats, Mask]:
        """Average the reached nodes by each row of `weights`; mark rows with none."""
        weights = weights @ diags_array((~self.unreached).astype(float))
        result = weights @ self.probabilities
        totals = result.sum(axis=1)
        unreached = totals < _FAINT
        result[~unreached] /= totals[~unreached, None]
        result[unreached] = _shares_of(self._counts())
        return result, unreached

    def copy(self) -> Self:
        """Return a predictor whose labels can change without changing this one."""
        twin = type(self)(self.posterior.copy(), self.balance)
        twin.classes, twin._cache = self.classes, self._cache
        return twin

    def _counts(self) -> Ints:
        codes = self.posterior.codes
        return np.bincount(codes[codes >= 0], minlength=len(self.classes))

    def _evaluate(self) -> tuple[Floats, Mask]:
        codes = self.posterior.codes
        if self._cache is None or self._cache[0] is not codes:
            self._cache = codes, *self._compute()
        return self._cache[1:]

    def _compute(self) -> tuple[Floats, Mask]:
        mean, counts = self.posterior.mean, self._counts()
        totals = mean.sum(axis=1)
        reached = totals >= _FAINT
        result = np.tile(_shares_of(counts), (len(mean), 1))
        shares = mean[reached] / totals[reached, None]
        if self.balance and reached.any():
            seen = counts > 0
            shares[:, seen] = balanced_probabilities(shares[:, seen], counts[seen])
        result[reached] = shares
        if not self.posterior.prior.noise:
            labeled = np.flatnonzero(self.posterior.codes >= 0)
            result[labeled] = 0
            result[labeled, self.posterior.codes[labeled]] = 1
        return result, ~reached


def _shares_of(counts: Ints) -> Floats:
    weights = counts if counts.any() else np.ones(len(counts))
    return weights / max(weights.sum(), 1)
