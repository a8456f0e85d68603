"""The sum-product sweeps of `_loopy` on rescaled probabilities.

Training spends its time here. A sweep needs no exponential and no logarithm,
except at a vertex whose product of messages would underflow.
"""

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints
from skgrf.inference._loopy import Propagation

# A message is at least exp(-200), so one more factor cannot take this to zero.
_TINY = 1e-100


@jit(nogil=True, error_model="numpy")
def _multiply(
    edges: Ints, unary: Floats, emission: Floats, messages: Floats, beliefs: Floats
) -> Floats:
    """Write normalised beliefs. Return each vertex's mass, as a factor and a log."""
    n, k = unary.shape
    log_factors = np.zeros((n, k))
    beliefs[:] = 1.0
    any_rescaled = False
    for e in range(len(edges)):
        for side in range(2):
            v = edges[e, side]
            for i in range(k):
                beliefs[v, i] *= messages[e, side, i]
                if beliefs[v, i] < _TINY:
                    log_factors[v, i] += np.log(beliefs[v, i])
                    beliefs[v, i] = 1.0
                    any_rescaled = True
    masses = np.zeros((n, 2))
    for v in range(n):
        if any_rescaled and log_factors[v].min() < 0.0:
            top = -np.inf
            for i in range(k):
                log_factors[v, i] += unary[v, i] + np.log(beliefs[v, i])
                top = max(top, log_factors[v, i])
            for i in range(k):
                beliefs[v, i] = np.exp(log_factors[v, i] - top)
            masses[v, 1] = top
        else:
            for i in range(k):
                beliefs[v, i] *= emission[v, i]
        for i in range(k):
            masses[v, 0] += beliefs[v, i]
        for i in range(k):
            beliefs[v, i] /= masses[v, 0]
    return masses


# Reassociation lets the short inner products use vector instructions.
@jit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def _sweep(
    edges: Ints, tables: Floats, beliefs: Floats, damping: float, messages: Floats
) -> float:
    """Update every message; return the largest relative change before damping."""
    k = beliefs.shape[1]
    step = 1 if len(tables) > 1 else 0
    cavity, fresh = np.empty(k), np.empty((2, k))
    change = 0.0
    for e in range(len(edges)):
        u, v = edges[e, 0], edges[e, 1]
        for j in range(k):
            cavity[j] = beliefs[v, j] / messages[e, 1, j]
            fresh[1, j] = 0.0
        for i in range(k):
            weight, mass = beliefs[u, i] / messages[e, 0, i], 0.0
            for j in range(k):
                mass += tables[e * step, i, j] * cavity[j]
                fresh[1, j] += tables[e * step, i, j] * weight
            fresh[0, i] = mass
        for side in range(2):
            top = 0.0
            for i in range(k):
                top = max(top, fresh[side, i])
            for i in range(k):
                ratio = fresh[side, i] / (top * messages[e, side, i])
                change = max(change, abs(ratio - 1.0))
                fresh[side, i] = ratio
            if damping == 0.5:  # the default, for which a root is much faster
                for i in range(k):
                    messages[e, side, i] *= np.sqrt(fresh[side, i])
            else:
                for i in range(k):
                    messages[e, side, i] *= fresh[side, i] ** (1.0 - damping)
    return change


@jit(nogil=True, error_model="numpy")
def _add_edge_beliefs(
    edges: Ints,
    tables: Floats,
    messages: Floats,
    beliefs: Floats,
    edge: Floats,
    factor: float,
) -> float:
    """Add `factor` times them to `edge`; return their part of Bethe's estimate."""
    k = beliefs.shape[1]
    step = 1 if len(tables) > 1 else 0
    cavity, joint = np.empty(k), np.empty((k, k))
    total = 0.0
    for e in range(len(edges)):
        for j in range(k):
            cavity[j] = beliefs[edges[e, 1], j] / messages[e, 1, j]
        mass = 0.0
        for i in range(k):
            weight = beliefs[edges[e, 0], i] / messages[e, 0, i]
            for j in range(k):
                joint[i, j] = weight * tables[e * step, i, j] * cavity[j]
                mass += joint[i, j]
        total += np.log(mass)
        for i in range(k if factor else 0):
            for j in range(k):
                edge[e * step, i, j] += joint[i, j] * (factor / mass)
    return total


@jit(nogil=True)
def _propagate(
    edges: Ints,
    unary: Floats,
    emission: Floats,
    tables: Floats,
    settings: Propagation,
    initial: Floats,
) -> tuple[float, bool, Floats, Floats]:
    """Sweep from the beliefs `initial` or, if it is empty, from uniform messages.

    Return Bethe's log-partition, whether it converged, the messages and the beliefs.
    """
    messages, beliefs = np.ones((len(edges), 2, unary.shape[1])), np.empty_like(unary)
    if len(initial):
        _sweep(edges, tables, initial, 0.0, messages)
    masses, change = _multiply(edges, unary, emission, messages, beliefs), np.inf
    for _ in range(settings.max_iter):
        change = _sweep(edges, tables, beliefs, settings.damping, messages)
        masses = _multiply(edges, unary, emission, messages, beliefs)
        if change <= settings.tol:
            break
    total = _add_edge_beliefs(edges, tables, messages, beliefs, tables, 0.0)
    for v in range(len(masses)):
        total += np.log(masses[v, 0]) + masses[v, 1]
    return total, change <= settings.tol, messages, beliefs


@jit(nogil=True)
def scaled_loopy_marginals(
    examples: Ints,
    offsets: Ints,
    edge_offsets: Ints,
    edges: Ints,
    unary: Floats,
    tables: Floats,
    settings: Propagation,
    initial: Floats,
    weights: Floats,
    out: tuple,
) -> None:
    """Do as `loopy_marginals` does, given the exponentials of the edge potentials.

    Any `initial` beliefs are a second start, and the better fixed point is kept.
    """
    log_partition, vertex, edge, converged = out
    k, step = unary.shape[1], 1 if len(tables) > 1 else 0
    for example in examples:
        start, stop = offsets[example], offsets[example + 1]
        first, last = edge_offsets[example], edge_offsets[example + 1]
        own, links = edges[first:last], tables[first * step :]
        shifted, emission = np.empty((stop - start, k)), np.empty((stop - start, k))
        shift = 0.0
        for v in range(stop - start):
            top = unary[start + v].max()
            shift += top
            for i in range(k):
                shifted[v, i] = unary[start + v, i] - top
                emission[v, i] = np.exp(shifted[v, i])

        inputs = own, shifted, emission, links, settings
        best = _propagate(*inputs, initial[:0])
        if len(initial):
            other = _propagate(*inputs, initial[start:stop])
            best = other if other[0] > best[0] else best
        total, converged[example], messages, beliefs = best
        log_partition[example] = total + shift
        own_edge = edge[first * step :]
        _add_edge_beliefs(own, links, messages, beliefs, own_edge, weights[example])
        for v in range(stop - start):
            for i in range(k):
                vertex[start + v, i] = beliefs[v, i]
