"""Chains: forward-backward on rescaled probabilities, and the list Viterbi."""

import numpy as np

from skgrf._runtime import jit, require_memory
from skgrf._typing import Floats, Ints
from skgrf.inference._potentials import as_contiguous
from skgrf.inference._structure import Structure

# With forbidden transitions, a path whose probability has underflowed may later become
# the best one. That cannot happen while the scaling factors stay within these bounds.
_MIN_SCALE, _MAX_BACKWARD = 1e-100, 1e150


# Reassociation lets the short inner products use vector instructions.
@jit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def forward_backward(
    examples: Ints,
    offsets: Ints,
    unary: Floats,
    tables: Floats,
    weights: Floats,
    out: tuple,
) -> None:
    """Fill in `Marginals`, given the exponentials of the pairwise potentials.

    A NaN log-partition means that the example must be done in the log domain.
    """
    log_partition, vertex, edge, _ = out
    k = unary.shape[1]
    step = 1 if len(tables) > 1 else 0
    longest = 0
    for example in examples:
        longest = max(longest, offsets[example + 1] - offsets[example])
    emission = np.empty((longest, k))
    forward, backward = np.empty(k), np.empty(k)

    for example in examples:
        start, stop = offsets[example], offsets[example + 1]
        total = 0.0
        for t in range(start, stop):
            forward[:] = 1.0 if t == start else 0.0
            if t > start:
                e = (t - 1 - example) * step
                for i in range(k):
                    weight = vertex[t - 1, i]
                    for j in range(k):
                        forward[j] += weight * tables[e, i, j]
            top = unary[t, 0]
            for j in range(k):
                top = max(top, unary[t, j])
            scale = 0.0
            for j in range(k):
                emission[t - start, j] = np.exp(unary[t, j] - top)
                scale += emission[t - start, j] * forward[j]
            total += top + np.log(scale) if scale > _MIN_SCALE else np.nan
            inverse = 1.0 / scale
            for j in range(k):
                emission[t - start, j] *= inverse
                vertex[t, j] = emission[t - start, j] * forward[j]
        log_partition[example] = total

        backward[:] = 1.0
        for t in range(stop - 2, start - 1, -1):
            e = (t - example) * step
            for j in range(k):
                forward[j] = backward[j] * emission[t + 1 - start, j]
            for i in range(k):
                weight, mass = vertex[t, i], 0.0
                weighted = weight * weights[example]
                for j in range(k):
                    flow = tables[e, i, j] * forward[j]
                    mass += flow
                    edge[e, i, j] += weighted * flow
                backward[i] = mass
                if mass > _MAX_BACKWARD:
                    log_partition[example] = np.nan
                vertex[t, i] = weight * mass


def n_best(
    structure: Structure, unary: Floats, pairwise: Floats, n: int
) -> tuple[Ints, Floats]:
    """Return labellings, shape (n, n_vertices), and scores, shape (n_examples, n).

    The best comes first. Where a chain has too few labellings, scores are -inf.
    """
    unary, pairwise = as_contiguous(unary, pairwise)
    k, longest = unary.shape[1], int(np.diff(structure.offsets).max(initial=0))
    n = min(n, k ** min(longest, 64))
    require_memory(
        8.0 * n * (2 * len(unary) + longest * k),
        f"Listing {n:,} labellings of each chain",
        "Ask for fewer labellings, or pass fewer chains at a time.",
    )
    labels = np.zeros((n, len(unary)), dtype=np.int64)
    scores = np.empty((structure.n_examples, n))
    arrays = structure.offsets, unary, pairwise, labels, scores
    every = np.ones(structure.n_examples, bool)
    structure.in_groups(lambda group: _list_viterbi(group, *arrays), every, n * k * k)
    return labels, scores


@jit(nogil=True)
def _merge(ranked: Floats, bonus: Floats, scores: Floats, sources: Ints) -> None:
    """Merge the descending rows of ``ranked + bonus``, noting flat source indices."""
    k, n = ranked.shape
    used = np.zeros(k, dtype=np.int64)
    for rank in range(n):
        best = 0
        for i in range(1, k):
            if ranked[i, used[i]] + bonus[i] > ranked[best, used[best]] + bonus[best]:
                best = i
        scores[rank] = ranked[best, used[best]] + bonus[best]
        sources[rank] = best * n + used[best]
        used[best] += 1


@jit(nogil=True)
def _list_viterbi(
    examples: Ints,
    offsets: Ints,
    unary: Floats,
    pairwise: Floats,
    labels: Ints,
    scores: Floats,
) -> None:
    n, k = len(labels), unary.shape[1]
    bonus, ends = np.empty(k), np.empty(n, dtype=np.int64)
    for example in examples:
        start, stop = offsets[example], offsets[example + 1]
        sources = np.zeros((stop - start, k, n), dtype=np.int64)
        ranked, extended = np.full((k, n), -np.inf), np.empty((k, n))
        for j in range(k):
            ranked[j, 0] = unary[start, j]
        for t in range(start + 1, stop):
            e = t - 1 - example if len(pairwise) > 1 else 0
            for j in range(k):
                for i in range(k):
                    bonus[i] = pairwise[e, i, j] + unary[t, j]
                _merge(ranked, bonus, extended[j], sources[t - start, j])
            ranked, extended = extended, ranked
        bonus[:] = 0.0
        _merge(ranked, bonus, scores[example], ends)
        for rank in range(n):
            state = ends[rank]
            for t in range(stop - 1, start - 1, -1):
                labels[rank, t] = state // n
                state = sources[t - start, state // n, state % n]
