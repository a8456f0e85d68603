"""The posterior mean without one label, for each label in turn."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from skgrf._typing import Floats, Ints
from skgrf.field._posterior import Posterior

# Entries of the influences that are solved for at once.
_BLOCK_ENTRIES = 2**22
# A difference this much smaller than its terms has lost too many digits.
_CANCELLATION = 1e-4


def means_left_out(posterior: Posterior, nodes: Ints) -> Iterator[Floats]:
    """Yield the mean without each of the labelled `nodes`, one class a row.

    The mean is linear in the labels, and leaving one out is the same as replacing it
    by what the others predict there. So each costs one solve, for its influence.
    """
    mean = np.ascontiguousarray(posterior.mean.T)
    size = max(_BLOCK_ENTRIES // mean.shape[1], 1)
    for block in np.split(nodes, range(size, len(nodes), size)):
        influences = posterior.respond(block, np.arange(len(block)), len(block))
        for node, influence in zip(block.tolist(), influences.T, strict=True):
            yield _leave_out(posterior, mean.copy(), node, influence)


def _leave_out(
    posterior: Posterior, mean: Floats, node: int, influence: Floats
) -> Floats:
    prior, code = posterior.prior, posterior.codes[node]
    edges = slice(*prior.weights.indptr[node : node + 2])
    neighbors, weights = prior.weights.indices[edges], prior.weights.data[edges]

    mean[code] = np.maximum(mean[code] - influence, 0)
    pull = mean.take(neighbors, 1) @ weights
    if pull.sum() < _CANCELLATION * (influence[neighbors] @ weights):
        piece = prior.pieces == prior.pieces[node]
        kin = np.flatnonzero(piece & (posterior.codes == code))
        kin = kin[kin != node]
        mean[code, piece] = 0
        if len(kin):
            mean[code] += posterior.respond(kin, np.zeros_like(kin), 1)[:, 0]
        pull = mean.take(neighbors, 1) @ weights

    # The prediction is what flows in from the other labels, over all that flows out:
    # to those labels, by symmetry as much again, and through delta.
    inflow = pull / (1 + (weights.sum() + prior.delta[node]) / prior.label_shift)
    outflow = inflow.sum() + prior.delta @ influence
    if outflow > 0:
        _add_outer(mean, inflow / outflow, influence)
    return mean


@njit(cache=True, nogil=True)
def _add_outer(matrix: Floats, left: Floats, right: Floats) -> None:
    for k, factor in enumerate(left):
        for node in range(len(right)):
            matrix[k, node] += factor * right[node]
