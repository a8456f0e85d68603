"""The posterior covariance, which depends on where the labels are, not on what."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.posterior._prior import Prior

# The scores of the candidates at some positions, which fall as their variances rise.
Scorer = Callable[[Ints | slice, Floats], Floats]
# Scores this close to the best, relative to it, differ only by rounding. Every way
# to a pick follows this one rule.
TIE = 1e-9


class Covariance(ABC):
    """The field's posterior covariance C, which is never formed as a matrix.

    Get one from `QueryState.covariance` or `Field.covariance`. Arrays have one entry
    for each node of the graph, and are read-only. `diagonal`, `sums`, `weighted_sums`
    and `squares` are computed once, and then follow each label by a rank-one downdate.

    A component with ``delta=0`` and no label is *unanchored*: its level is free, so its
    covariance is infinite. There all but `variances` describe a generalised inverse,
    which is enough to give the exact limit as delta → 0.

    On a large graph with no factor, `diagonal`, `squares` and `variances` are
    estimates, with a warning. Everything else is always exact.

    Attributes
    ----------
    prior : Prior
        The graph and the settings.
    observed : ndarray of bool of shape (n_nodes,)
        The nodes that have a label.
    unanchored : ndarray of bool of shape (n_nodes,)
        The nodes of unanchored components.
    is_of_graph : bool
        False for a `GRFRegressor` on a table, whose picks follow a Gaussian process.
    squares_are_estimates : bool
        Whether `squares` last gave estimates.
    """

    prior: Prior
    observed: Mask
    unanchored: Mask
    is_of_graph = False
    squares_are_estimates = False

    @abstractmethod
    def dot(self, x: Floats) -> Floats:
        """Return ``C @ x``, for `x` of shape (n_nodes,) or (n_nodes, k)."""

    @abstractmethod
    def column(self, node: int) -> Floats:
        """Return one column of C."""

    @abstractmethod
    def diagonal(self) -> Floats:
        """Return the diagonal of C."""

    @abstractmethod
    def squares(self) -> Floats:
        """Return the sum of squares of each row of C."""

    @abstractmethod
    def observe(
        self, node: int, column: Floats | None = None, weight: float = 1.0
    ) -> None:
        """Condition on a label at `node`. Call this on a `copy` only.

        Passing the node's `column`, if it is at hand, spares a solve. The label's
        `weight` divides its noise.
        """

    @abstractmethod
    def copy(self) -> Self:
        """Return a covariance that can `observe` without changing this one."""

    def sums(self) -> Floats:
        """Return the sum of each row of C."""
        return self.dot(np.ones(len(self.observed)))

    def weighted_sums(self, weights: Floats) -> Floats:
        """Return ``C @ weights`` for positive weights, with no solve if they repeat."""
        return self.dot(weights)

    def variances(self, nodes: Ints) -> Floats:
        """Return the variances at `nodes`, which are infinite where unanchored."""
        return np.where(self.unanchored[nodes], np.inf, self.diagonal()[nodes])

    def centred_variances(self) -> Floats:
        """Return the variance about each component's mean: diag L⁺ if unanchored."""
        return np.maximum(self.diagonal() - self._centring(), 0)

    def best(self, nodes: Ints, numerators: Floats, noise: float) -> int:
        """Return where in `nodes` lies the highest ``numerators / (C_vv + noise)``.

        It is exact, and without a factor it needs only a few of the variances: bounds
        rule the other nodes out. Ties go to the first. The nodes must be neither
        observed nor unanchored, and the numerators not negative.
        """

        def score(at: Ints | slice, variances: Floats) -> Floats:
            return numerators[at] / (variances + noise)

        return self._maximise(nodes, score) if numerators.any() else 0

    def best_sum(self, nodes: Ints) -> int:
        """Do as `best` does for the squares of `sums`, passing over observed nodes."""
        left = np.flatnonzero(~self.observed[nodes])
        sums = self.sums()[nodes[left]]
        # Scaled first, so that the squares stay in range for weights of any size.
        sums /= np.abs(sums).max() or 1.0
        return int(left[self.best(nodes[left], sums**2, self.prior.noise)])

    def observe_best_sums(self, nodes: Ints, most: int) -> Ints:
        """Repeat `best_sum` and `observe` up to `most` times, if a kernel can do that.

        Return the positions in `nodes`, which may be none. Call this on a `copy` only.

        :meta private:
        """
        return np.empty(0, np.intp)

    def compile_squares(self) -> None:  # noqa: B027
        """Compile what `squares` will need.

        :meta private:
        """

    def most_central(self, nodes: Ints) -> int:
        """Return where in unanchored `nodes` a label would leave the least variance.

        That is the sum over the node's component, ``size * (L⁺_vv + noise)``.
        """
        sizes = self.prior.component_sizes[nodes]
        centring, noise = self._centring()[nodes], self.prior.noise

        def score(at: Ints | slice, variances: Floats) -> Floats:
            with np.errstate(divide="ignore"):  # nothing is left of an isolated node
                return 1 / sizes[at] / (np.maximum(variances - centring[at], 0) + noise)

        return self._maximise(nodes, score)

    def influence(self, node: int, column: Floats, weight: float = 1.0) -> Floats:
        """Return how far each mean moves per unit of residual in a label at `node`."""
        if self.unanchored[node]:
            return (self.prior.components == self.prior.components[node]).astype(float)
        return column / (column[node] + self.prior.noise / weight)

    def _centring(self) -> Floats:
        """Return how far each variance exceeds that about its component's mean."""
        components, sums = self.prior.components, self.sums()
        sizes = self.prior.component_sizes
        totals = np.bincount(components, sums)[components]
        return (2 * sums - totals / sizes) / sizes

    def _maximise(self, nodes: Ints, score: Scorer) -> int:
        """Find the best of scores that fall as the variance rises."""
        return first_best(score(slice(None), self.diagonal()[nodes]))


def first_best(scores: Floats) -> int:
    """Return the first position that ties with the highest score."""
    best = scores.max()
    return int(np.argmax(scores >= best * (1 - TIE if best > 0 else 1 + TIE)))
