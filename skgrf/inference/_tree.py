"""Exact inference on forests: one pass up to the roots, and one down."""

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints
from skgrf.inference._messages import send, softmax, subtract_max


@jit(nogil=True)
def _collect(
    order: Ints,
    parent_edge: Ints,
    edges: Ints,
    pairwise: Floats,
    maximise: bool,
    below: Floats,
) -> float:
    """Add each subtree's message to its parent in `below`; return the total shift."""
    message = np.empty(below.shape[1])
    shift = 0.0
    for position in range(len(order) - 1, -1, -1):
        child = order[position]
        shift += subtract_max(below[child])
        e = parent_edge[child]
        if e >= 0:
            table = pairwise[e if len(pairwise) > 1 else 0]
            send(table, below[child], edges[e, 0] == child, maximise, message)
            parent = edges[e, 0] + edges[e, 1] - child
            for i in range(len(message)):
                below[parent, i] += message[i]
    return shift


@jit(nogil=True)
def tree_marginals(
    examples: Ints,
    offsets: Ints,
    order: Ints,
    parent_edge: Ints,
    edges: Ints,
    pairwise: Floats,
    weights: Floats,
    out: tuple,
) -> None:
    """Fill in `Marginals`, whose `vertex` holds the unary potentials at first."""
    log_partition, vertex, edge, _ = out
    k = vertex.shape[1]
    below, given = np.empty(k), np.empty(k)
    for example in examples:
        vertices = order[offsets[example] : offsets[example + 1]]
        total = _collect(vertices, parent_edge, edges, pairwise, False, vertex)
        for child in vertices:
            e = parent_edge[child]
            if e < 0:
                total += softmax(vertex[child])
                continue
            parent, is_first = edges[e, 0] + edges[e, 1] - child, edges[e, 0] == child
            e = e if len(pairwise) > 1 else 0
            for j in range(k):
                below[j], vertex[child, j] = vertex[child, j], 0.0
            for i in range(k):
                for j in range(k):
                    link = pairwise[e, j, i] if is_first else pairwise[e, i, j]
                    given[j] = below[j] + link
                softmax(given)
                for j in range(k):
                    joint = vertex[parent, i] * given[j]
                    vertex[child, j] += joint
                    row, column = (j, i) if is_first else (i, j)
                    edge[e, row, column] += weights[example] * joint
        log_partition[example] = total


@jit(nogil=True)
def tree_labels(
    examples: Ints,
    offsets: Ints,
    order: Ints,
    parent_edge: Ints,
    edges: Ints,
    pairwise: Floats,
    below: Floats,
    labels: Ints,
) -> None:
    """Write the best labelling (Viterbi's), overwriting the potentials in `below`."""
    for example in examples:
        vertices = order[offsets[example] : offsets[example + 1]]
        _collect(vertices, parent_edge, edges, pairwise, True, below)
        for child in vertices:
            e = parent_edge[child]
            best = 0
            for j in range(below.shape[1]):
                if e >= 0:
                    i = labels[edges[e, 0] + edges[e, 1] - child]
                    table = pairwise[e if len(pairwise) > 1 else 0]
                    link = table[j, i] if edges[e, 0] == child else table[i, j]
                    below[child, j] += link
                if below[child, j] > below[child, best]:
                    best = j
            labels[child] = best


@jit(nogil=True)
def viterbi(
    lengths: Ints, unary: Floats, pairwise: Floats, first: Floats, last: Floats
) -> Ints:
    """Run `tree_labels` on chains that share a table, without building a `Structure`.

    `first` and `last` are added to `unary` at the ends. Chains may be empty.
    """
    n = len(unary)
    offsets, edges = np.zeros(len(lengths) + 1, np.int64), np.empty((n, 2), np.int64)
    parent_edge, labels = np.arange(n), np.empty(n, np.int64)
    for t in range(n):
        edges[t, 0], edges[t, 1] = t - 1, t
    for i in range(len(lengths)):
        start = offsets[i]
        stop = offsets[i + 1] = start + lengths[i]
        if stop > start:
            parent_edge[start] = -1
            for j in range(len(first)):
                unary[start, j] += first[j]
                unary[stop - 1, j] += last[j]
    chains, order = np.arange(len(lengths)), np.arange(n)
    tree_labels(chains, offsets, order, parent_edge, edges, pairwise, unary, labels)
    return labels
