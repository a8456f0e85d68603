"""The posterior without one label, for each label in turn, from one solve each.

The mean is linear in the labels, so leaving one out is the same as replacing it by what
the others predict there. A label's *influence* is the mean for a target of 1 there and
0 at the other labels. As a current, it flows to those labels or leaks away through
delta. By symmetry, the flows are the other labels' weights in its prediction, and their
total is its precision. No term is subtracted, so no digit is lost.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from skgrf._runtime import progress
from skgrf._typing import Floats, Ints
from skgrf.posterior._posterior import Posterior

# Entries of the influences that are solved for at once, and that may be kept.
_BLOCK_ENTRIES, _KEPT_ENTRIES = 2**22, 2**24
# A difference this much smaller than its terms has lost too many digits.
_CANCELLATION = 1e-4


class Removal:
    """What leaving out the label at one `position` among the labels does.

    Attributes
    ----------
    weights : ndarray of shape (n_labeled,)
        Of each label in the prediction.
    precision : float
        Of the prediction, label noise included.
    pull : ndarray of shape (n_columns,)
        What the prior mean adds to the prediction, through the current that leaks.
    """

    def __init__(
        self, posterior: Posterior, position: int, influence: Floats, flows: Floats
    ) -> None:
        self._posterior, self._position = posterior, position
        self._influence = influence
        own, flows[position] = flows[position], 0
        self._is_dominant = flows.sum() < _CANCELLATION * own
        # einsum starts no BLAS threads.
        total = flows.sum() + np.einsum("n,n", influence, posterior.prior.delta)
        self.weights = flows / total if total > 0 else flows
        self.precision = posterior.prior.beta * total
        self.pull = np.zeros(posterior.labels.targets.shape[1])
        if posterior.prior_mean is not None and total > 0:
            leaks = influence * posterior.prior.delta / total
            self.pull = np.einsum("n,nk", leaks, posterior.prior_mean)

    def apply(self, mean: Floats, at: Ints | slice = slice(None)) -> Floats:
        """Return the new mean `at` some nodes, given the old there, one class a row.

        The posterior's targets must be the indicators of classes.
        """
        targets, influence = self._posterior.labels.targets, self._influence[at]
        code = targets[self._position].argmax()
        prediction = np.einsum("l,lk", self.weights, targets) + self.pull
        result = prediction[:, None] * influence
        if self._is_dominant:
            own = result[code] + self._class_mean_without[at]
        else:
            own = result[code] + np.maximum(mean[code] - influence, 0)
        result += mean
        result[code] = own
        return result

    @cached_property
    def _class_mean_without(self) -> Floats:
        """The mean of the label's class less its influence, found by solving afresh."""
        posterior, (nodes, targets, _) = self._posterior, self._posterior.labels
        node, code = nodes[self._position], targets[self._position].argmax()
        component = posterior.prior.components == posterior.prior.components[node]
        others = nodes[(targets[:, code] > 0) & component[nodes] & (nodes != node)]
        rest = np.where(component, 0, posterior.mean[:, code])
        if posterior.prior_mean is not None:
            rest[component] = posterior.pull[component, code]
        if len(others):
            rest += posterior.mean_given(others, np.ones((len(others), 1)))[:, 0]
        return rest


def removals(
    posterior: Posterior, nodes: Ints, keep: bool = False
) -> Iterator[Removal]:
    """Yield the removal of each of the labelled `nodes`.

    With `keep`, their influences follow later labels, if memory allows.
    """
    prior, labeled = posterior.prior, posterior.labels.nodes
    edges, n_nodes = prior.weights[labeled], len(prior.delta)
    slack = posterior.slack(labeled, edges)
    keep = keep and len(nodes) * n_nodes <= _KEPT_ENTRIES
    size = max(len(nodes) if keep else _BLOCK_ENTRIES // n_nodes, 1)
    for start in range(0, len(nodes), size):
        block = nodes[start : start + size]
        if keep:
            influences = posterior.influences(block)
        else:
            solved = posterior.mean_given(block, np.eye(len(block)))
            influences = list(np.ascontiguousarray(solved.T))
        for position, each in zip(labeled.searchsorted(block), influences, strict=True):
            yield Removal(posterior, position, each, edges @ each / slack)


class LeftOut:
    """The field at the labels at some `positions`, each without itself.

    Attributes
    ----------
    variances : ndarray of shape (n_positions,)
        Noise included. Infinite for the only label of a component with ``delta=0``.
    """

    def __init__(self, posterior: Posterior, positions: Ints) -> None:
        labeled, n = posterior.labels.nodes, len(positions)
        self.positions, self._weights = positions, np.empty((n, len(labeled)))
        precisions, self._label_weights = np.empty(n), posterior.labels.weights
        with progress("Leaving out", n, "label") as advance:
            for k, removal in enumerate(removals(posterior, labeled[positions])):
                self._weights[k], precisions[k] = removal.weights, removal.precision
                advance(1)
        with np.errstate(divide="ignore", over="ignore"):
            self.variances = 1 / precisions

    def means(self, targets: Floats) -> Floats:
        """Predict any real `targets`, with the mean of the others as the prior mean."""
        others = np.tile(self._label_weights, (len(self.positions), 1))
        others[np.arange(len(others)), self.positions] = 0
        level = others @ targets / np.maximum(others.sum(axis=1, keepdims=True), 1e-300)
        rest = 1 - self._weights.sum(axis=1, keepdims=True)
        return self._weights @ targets + rest * level
