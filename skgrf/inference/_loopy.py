"""Damped loopy belief propagation in the log domain.

All messages of a sweep are computed from those of the sweep before, so the result
does not depend on how vertices and edges are numbered. ``messages[e, s]`` goes
along edge e to the vertex ``edges[e, s]``. Each example numbers its vertices from 0.
"""

from typing import NamedTuple

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints
from skgrf.inference._messages import send, softmax, subtract_max


class Propagation(NamedTuple):
    """The settings of loopy belief propagation."""

    damping: float = 0.5  # the share of a log-message that a sweep keeps
    max_iter: int = 500
    tol: float = 1e-5  # on the largest change of a log-message, before damping


@jit(nogil=True)
def _gather(edges: Ints, unary: Floats, messages: Floats, beliefs: Floats) -> None:
    n, k = unary.shape
    for v in range(n):
        for i in range(k):
            beliefs[v, i] = unary[v, i]
    for e in range(len(edges)):
        for side in range(2):
            for i in range(k):
                beliefs[edges[e, side], i] += messages[e, side, i]


@jit(nogil=True)
def _cavities(
    e: int, edges: Ints, messages: Floats, beliefs: Floats, cavity: Floats
) -> None:
    """Write what each end of edge `e` believes without that edge's message."""
    for side in range(2):
        for i in range(cavity.shape[1]):
            cavity[side, i] = beliefs[edges[e, side], i] - messages[e, side, i]


@jit(nogil=True)
def loopy_marginals(
    examples: Ints,
    offsets: Ints,
    edge_offsets: Ints,
    edges: Ints,
    unary: Floats,
    pairwise: Floats,
    settings: Propagation,
    maximise: bool,
    weights: Floats,
    out: tuple,
) -> None:
    """Fill in `Marginals` by Bethe's approximation, or else with max-marginals."""
    log_partition, vertex, edge, converged = out
    k, step = unary.shape[1], 1 if len(pairwise) > 1 else 0
    cavity, joint = np.empty((2, k)), np.empty((k, k))
    for example in examples:
        start, stop = offsets[example], offsets[example + 1]
        first, last = edge_offsets[example], edge_offsets[example + 1]
        own, beliefs = edges[first:last], vertex[start:stop]
        tables = pairwise[first * step :]
        messages, converged[example] = _propagate(
            own, unary[start:stop], tables, settings, maximise, beliefs
        )
        total = 0.0
        for v in range(len(beliefs)):
            for i in range(k):
                joint[0, i] = beliefs[v, i]
            log_mass = softmax(joint[0])
            total += log_mass
            for i in range(k):
                beliefs[v, i] -= log_mass
        for e in range(len(own)):
            _cavities(e, own, messages, beliefs, cavity)
            for i in range(k):
                for j in range(k):
                    joint[i, j] = cavity[0, i] + tables[e * step, i, j] + cavity[1, j]
            total += softmax(joint.ravel())
            for i in range(k):
                for j in range(k):
                    edge[(first + e) * step, i, j] += weights[example] * joint[i, j]
        for v in range(len(beliefs)):
            softmax(beliefs[v])
        log_partition[example] = total


@jit(nogil=True)
def _propagate(
    edges: Ints,
    unary: Floats,
    pairwise: Floats,
    settings: Propagation,
    maximise: bool,
    beliefs: Floats,
) -> tuple[Floats, bool]:
    """Write one example's log-beliefs; return its messages and if they converged."""
    k = unary.shape[1]
    messages = np.zeros((len(edges), 2, k))
    cavity, fresh = np.empty((2, k)), np.empty(k)
    _gather(edges, unary, messages, beliefs)
    for _ in range(settings.max_iter):
        change = 0.0
        for e in range(len(edges)):
            table = pairwise[e if len(pairwise) > 1 else 0]
            _cavities(e, edges, messages, beliefs, cavity)
            for side in range(2):
                send(table, cavity[1 - side], side == 1, maximise, fresh)
                subtract_max(fresh)
                for i in range(k):
                    move = fresh[i] - messages[e, side, i]
                    change = max(change, abs(move))
                    messages[e, side, i] += (1.0 - settings.damping) * move
        _gather(edges, unary, messages, beliefs)
        if change <= settings.tol:
            return messages, True
    return messages, False
