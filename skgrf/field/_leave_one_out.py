"""The posterior mean without one label, for each label in turn."""

from collections.abc import Iterator

import numpy as np

from skgrf._jit import compiled_if_large, jit
from skgrf._typing import Floats, Ints
from skgrf.field._posterior import Posterior

# Entries of the influences that are solved for at once.
_BLOCK_ENTRIES = 2**22
# A difference this much smaller than its terms has lost too many digits.
_CANCELLATION = 1e-4


def means_left_out(
    posterior: Posterior, classes: Ints, nodes: Ints
) -> Iterator[Floats]:
    """Yield the mean without each of the labelled `nodes`, one class a row.

    The targets must be the indicators of `classes`, which is -1 at unlabelled nodes.
    The mean is linear in the labels, and leaving one out is the same as replacing it
    by what the others predict there. So each costs one solve, for its influence.
    """
    prior, mean = posterior.prior, np.ascontiguousarray(posterior.mean.T)
    size = max(_BLOCK_ENTRIES // mean.shape[1], 1)
    for block in np.split(nodes, range(size, len(nodes), size)):
        influences = posterior.mean_given(block, np.eye(len(block)))
        influences = np.ascontiguousarray(influences.T)
        edges, codes = prior.weights[block], classes[block]
        owner = np.repeat(np.arange(len(block)), np.diff(edges.indptr))
        own = edges.data * influences[owner, edges.indices]
        others = np.maximum(edges.data * mean[codes[owner], edges.indices] - own, 0)
        pulls = edges @ mean.T
        pulls[np.arange(len(block)), codes] = np.bincount(owner, others, len(block))
        is_lost = pulls.sum(1) < _CANCELLATION * np.bincount(owner, own, len(block))
        slack = 1 + (edges.sum(axis=1) + prior.delta[block]) / prior.label_shift
        leaks = np.einsum("ln,n", influences, prior.delta)  # with no BLAS threads
        for k, code in enumerate(codes):
            if is_lost[k]:
                rest = _class_mean_without(posterior, classes, block[k])
                pulls[k, code] = (
                    edges.data[owner == k] @ rest[edges.indices[owner == k]]
                )
            else:
                rest = np.maximum(mean[code] - influences[k], 0)
            # The prediction is what flows in from the other labels, over all that flows
            # out: to those labels, by symmetry as much again, and through delta.
            inflow = pulls[k] / slack[k]
            yield _replace(mean, code, rest, inflow, leaks[k], influences[k])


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
