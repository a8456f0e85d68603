"""Inference by listing every labelling: the slow twin of all the kernels."""

from itertools import product

import numpy as np
from scipy.special import logsumexp


def all_scores(unary, edges, pairwise):
    """Return every labelling of one example, and its score."""
    n, k = unary.shape
    labellings = np.array(list(product(range(k), repeat=n)))
    scores = unary[np.arange(n), labellings].sum(axis=1)
    for (u, v), table in zip(edges, pairwise, strict=True):
        scores += table[labellings[:, u], labellings[:, v]]
    return labellings, scores


def exact_marginals(unary, edges, pairwise):
    """Return one example's log-partition, vertex marginals and edge marginals."""
    labellings, scores = all_scores(unary, edges, pairwise)
    log_partition = logsumexp(scores)
    p = np.exp(scores - log_partition)
    hot = np.eye(unary.shape[1])[labellings]
    edge = [np.einsum("l,li,lj->ij", p, hot[:, u], hot[:, v]) for u, v in edges]
    vertex = np.einsum("l,lvi->vi", p, hot)
    return log_partition, vertex, np.reshape(edge, np.shape(pairwise))


def examples(structure, unary, pairwise):
    """Yield each example's slice of the vertices, and its own three arrays."""
    tables = np.broadcast_to(pairwise, (len(structure.edges), *pairwise.shape[1:]))
    for i in range(structure.n_examples):
        rows = slice(*structure.offsets[i : i + 2])
        links = slice(*structure.edge_offsets[i : i + 2])
        yield rows, (unary[rows], structure.edges[links] - rows.start, tables[links])
