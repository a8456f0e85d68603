"""The posterior mean without one label, for each label in turn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import compiled_if_large, jit
from skgrf._typing import Floats, Ints
from skgrf.posterior._posterior import Posterior

# Entries of the influences that are solved for at once, and that may be kept.
_BLOCK_ENTRIES, _KEPT_ENTRIES = 2**22, 2**24
# A difference this much smaller than its terms has lost too many digits.
_CANCELLATION = 1e-4


class Removal(NamedTuple):
    """What leaving one label out does to the mean."""

    code: int
    influence: Floats
    inflow: Floats  # to its node, from each class
    leak: float
    rest: Floats | None  # its class's mean without it, if subtracting will not do

    def apply(self, mean: Floats, at: Ints | slice = slice(None)) -> Floats:
        """Return the new mean `at` some nodes, given the old there, one class a row."""
        influence = self.influence[at]
        if self.rest is None:
            rest = np.maximum(mean[self.code] - influence, 0)
        else:
            rest = self.rest[at]
        return _replace(mean, self.code, rest, self.inflow, self.leak, influence)


def removals(
    posterior: Posterior, classes: Ints, nodes: Ints, keep: bool = False
) -> Iterator[Removal]:
    """Yield the removal of each of the labelled `nodes`.

    The targets must be the indicators of `classes`, which is -1 at unlabelled nodes.
    The mean is linear in the labels, and leaving one out is the same as replacing it
    by what the others predict there. So each costs one solve, for its influence. With
    `keep`, the influences follow later labels instead, if memory allows.
    """
    prior, mean = posterior.prior, posterior.mean
    keep = keep and len(nodes) * len(mean) <= _KEPT_ENTRIES
    size = max(len(nodes) if keep else _BLOCK_ENTRIES // len(mean), 1)
    for block in np.split(nodes, range(size, len(nodes), size)):
        if keep:
            influences = posterior.influences(block)
        else:
            solved = posterior.mean_given(block, np.eye(len(block)))
            influences = list(np.ascontiguousarray(solved.T))
        edges: csr_array = prior.weights[block]
        slack = 1 + (edges.sum(axis=1) + prior.delta[block]) / prior.label_shift
        for k, influence in enumerate(influences):
            span, code, rest = slice(*edges.indptr[k : k + 2]), classes[block[k]], None
            around, weights = edges.indices[span], edges.data[span]
            pulls, own = weights[:, None] * mean[around], weights * influence[around]
            pulls[:, code] = np.maximum(pulls[:, code] - own, 0)
            if pulls.sum() < _CANCELLATION * own.sum():
                rest = _class_mean_without(posterior, classes, block[k])
                pulls[:, code] = weights * rest[around]
            # The prediction is what flows in from the other labels, over all that flows
            # out: to those labels, by symmetry as much again, and through delta.
            leak = np.einsum("n,n", influence, prior.delta)  # with no BLAS threads
            yield Removal(code, influence, pulls.sum(axis=0) / slack[k], leak, rest)


def _class_mean_without(posterior: Posterior, codes: Ints, node: int) -> Floats:
    """Return the mean of a node's class without its label, and with no subtraction."""
    components = posterior.prior.components
    component = components == components[node]
    others = np.flatnonzero(component & (codes == codes[node]))
    others = others[others != node]
    rest = np.where(component, 0, posterior.mean[:, codes[node]])
    if len(others):
        rest += posterior.mean_given(others, np.ones((len(others), 1)))[:, 0]
    return rest


@jit(nogil=True)
def _replace_kernel(
    mean: Floats,
    code: int,
    rest: Floats,
    inflow: Floats,
    leak: float,
    influence: Floats,
) -> Floats:
    result, outflow = np.empty_like(mean), inflow.sum() + leak
    for k in range(len(mean)):
        row = rest if k == code else mean[k]
        share = inflow[k] / outflow if outflow > 0 else 0.0
        for node in range(len(row)):
            result[k, node] = row[node] + share * influence[node]
    return result


@compiled_if_large(_replace_kernel)
def _replace(
    mean: Floats,
    code: int,
    rest: Floats,
    inflow: Floats,
    leak: float,
    influence: Floats,
) -> Floats:
    """Return `mean`, with `rest` as its row `code`, and the prediction as the label."""
    outflow = inflow.sum() + leak
    shares = inflow / outflow if outflow > 0 else np.zeros(len(inflow))
    result = mean.copy()
    result[code] = rest
    result += shares[:, None] * influence
    return result
