"""The n most probable labellings of chains, by the list Viterbi algorithm."""

import numpy as np

from skgrf._runtime import jit, require_memory
from skgrf._typing import Floats, Ints
from skgrf.inference._potentials import as_contiguous
from skgrf.inference._structure import Structure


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
