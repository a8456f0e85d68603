"""The posterior covariance of a trend, for the strategies that read a field's."""

import copy
from dataclasses import replace
from typing import Self

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.posterior._covariance import Covariance
from skgrf.posterior._prior import Prior
from skgrf.posterior._ties import first_best


class LowRankCovariance(Covariance):
    """``C = Φ S Φᵀ``, where S is the covariance of the weights of a `basis` Φ.

    The weights start standard normal, and a label has the variance `noise`.
    """

    def __init__(self, prior: Prior, basis: Floats, noise: float, nodes: Ints) -> None:
        self.prior = replace(prior, noise=noise)
        self.observed, self.unanchored = np.zeros((2, len(basis)), bool)
        self.observed[nodes] = True
        self._basis, self._gram = basis, basis.T @ basis
        rows = basis[nodes]
        self._inner = np.linalg.inv(np.eye(basis.shape[1]) + rows.T @ rows / noise)
        mapped = basis @ self._inner
        self._variances = np.einsum("nm,nm->n", mapped, basis)
        self._norms = np.einsum("nm,nm->n", mapped @ self._gram, mapped)

    @property
    def squares_are_estimates(self) -> bool:
        return False

    def dot(self, x: Floats) -> Floats:
        return self._basis @ (self._inner @ (self._basis.T @ x))

    def column(self, node: int) -> Floats:
        return self._basis @ (self._inner @ self._basis[node])

    def diagonal(self) -> Floats:
        return self._variances

    def sums(self) -> Floats:
        return self.dot(np.ones(len(self._basis)))

    def weighted_sums(self, weights: Floats) -> Floats:
        return self.dot(weights)

    def squares(self) -> Floats:
        return self._norms

    def variances(self, nodes: Ints) -> Floats:
        return self._variances[nodes]

    def centred_variances(self) -> Floats:
        sums, n = self.sums(), len(self._basis)
        return self._variances - (2 * sums - sums.sum() / n) / n

    def best(self, nodes: Ints, numerators: Floats, noise: float) -> int:
        return first_best(numerators / (self._variances[nodes] + noise))

    def best_sum(self, nodes: Ints) -> int:
        left = np.flatnonzero(~self.observed[nodes])
        numerators = self.sums()[nodes[left]] ** 2
        return int(left[self.best(nodes[left], numerators, self.prior.noise)])

    def observe_best_sums(self, nodes: Ints, most: int) -> Ints:
        return np.empty(0, np.intp)

    def observe(self, node: int, column: Floats | None = None) -> None:
        spread = np.sqrt(self._variances[node] + self.prior.noise)
        step = self._inner @ self._basis[node] / spread
        mapped = self._gram @ step
        drop, cross = (self._basis @ np.c_[step, self._inner @ mapped]).T
        # New arrays, so that copies can share the old ones.
        self._norms = self._norms - drop * (2 * cross - drop * (step @ mapped))
        self._variances = self._variances - drop**2
        self._inner = self._inner - np.outer(step, step)
        self.observed[node] = True

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.observed = self.observed.copy()
        return twin
