"""The posterior covariance of a trend, for the strategies that read a field's."""

import copy
from dataclasses import replace
from typing import Self

import numpy as np

from skgrf._typing import Floats
from skgrf.posterior._covariance import Covariance
from skgrf.posterior._prior import Prior


class LowRankCovariance(Covariance):
    """``C = Φ S Φᵀ``, where S is the covariance of the weights of a `basis` Φ.

    The weights start standard normal, and a label has the variance `noise` over its
    entry in `label_weights`, which is 0 for a node with no label.
    """

    def __init__(
        self, prior: Prior, basis: Floats, noise: float, label_weights: Floats
    ) -> None:
        # The trend joins all the nodes, whatever the graph does.
        self.prior = replace(prior, noise=noise, components=np.zeros(len(basis), int))
        self.observed, self.unanchored = label_weights > 0, np.zeros(len(basis), bool)
        self.basis, self._gram = basis, basis.T @ basis
        rows = basis[self.observed] * np.sqrt(label_weights[self.observed, None])
        self._inner = np.linalg.inv(np.eye(basis.shape[1]) + rows.T @ rows / noise)
        mapped = basis @ self._inner
        self._variances = np.einsum("nm,nm->n", mapped, basis)
        self._norms = np.einsum("nm,nm->n", mapped @ self._gram, mapped)

    def dot(self, x: Floats) -> Floats:
        return self.basis @ (self._inner @ (self.basis.T @ x))

    def column(self, node: int) -> Floats:
        return self.basis @ (self._inner @ self.basis[node])

    def diagonal(self) -> Floats:
        return self._variances

    def squares(self) -> Floats:
        return self._norms

    def observe(
        self, node: int, column: Floats | None = None, weight: float = 1.0
    ) -> None:
        spread = np.sqrt(self._variances[node] + self.prior.noise / weight)
        step = self._inner @ self.basis[node] / spread
        mapped = self._gram @ step
        drop, cross = (self.basis @ np.c_[step, self._inner @ mapped]).T
        # New arrays, so that copies can share the old ones.
        self._norms = self._norms - drop * (2 * cross - drop * (step @ mapped))
        self._variances = self._variances - drop**2
        self._inner = self._inner - np.outer(step, step)
        self.observed[node] = True

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.observed = self.observed.copy()
        return twin
