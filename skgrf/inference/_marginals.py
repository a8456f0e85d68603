"""Marginals and partition functions, by the best method for each example."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.inference._chain import forward_backward
from skgrf.inference._loopy import Propagation, loopy_marginals
from skgrf.inference._loopy_scaled import scaled_loopy_marginals
from skgrf.inference._potentials import as_contiguous, centre_tables, exponentiate
from skgrf.inference._structure import Structure
from skgrf.inference._threads import over_examples
from skgrf.inference._tree import tree_marginals


class Marginals(NamedTuple):
    """The log-partition of each example, and its gradient in the potentials."""

    log_partition: Floats
    vertex: Floats  # shaped as `unary`
    edge: Floats  # shaped as `pairwise`: summed over the edges that share a table
    converged: Mask  # for each example


def marginals(
    structure: Structure,
    unary: Floats,
    pairwise: Floats,
    settings: Propagation,
    initial: Floats | None = None,
    weights: Floats | None = None,
) -> Marginals:
    """Infer exactly on chains and trees, and by belief propagation on other graphs.

    `initial` holds vertex marginals from which propagation starts a second time. Of
    the two fixed points, the one with the larger log-partition is kept.
    `weights` holds each example's factor in the sum over edges that share a table.
    """
    n_tables = len(pairwise)
    weights = weights if n_tables == 1 else None
    unary, pairwise = as_contiguous(unary, pairwise)
    result = _on_chains(structure, unary, pairwise, weights)
    if result is not None:
        edge = result.edge
    elif weights is None or not len(structure.edges):
        result = _on_graphs(structure, unary, pairwise, settings, initial)
        edge = result.edge
    else:
        per_edge = pairwise.repeat(len(structure.edges), axis=0)
        result = _on_graphs(structure, unary, per_edge, settings, initial)
        edge_weights = weights.repeat(np.diff(structure.edge_offsets))
        edge = np.tensordot(edge_weights, result.edge, 1)[None]
    return result._replace(edge=edge[:n_tables])


def _on_chains(
    structure: Structure, unary: Floats, pairwise: Floats, weights: Floats | None
) -> Marginals | None:
    """Run forward-backward, or return None where it does not apply or is unsafe."""
    scaled = exponentiate(pairwise) if structure.is_chains else None
    if scaled is None:
        return None
    (tables, shift), n, ends = scaled, structure.n_examples, structure.edge_offsets
    result = _allocate(n, np.empty_like(unary), pairwise)
    weights = np.ones(n) if weights is None else weights
    _run(structure, result, forward_backward, np.arange(n), unary, tables, weights)
    result.log_partition[:] += shift * (ends[1:] - ends[:-1])
    return None if np.isnan(result.log_partition.sum()) else result


def _on_graphs(
    structure: Structure,
    unary: Floats,
    pairwise: Floats,
    settings: Propagation,
    initial: Floats | None,
) -> Marginals:
    if structure.has_loops:
        unary, pairwise = centre_tables(structure.edges, unary, pairwise)
    result = _allocate(structure.n_examples, unary.copy(), pairwise)
    run = partial(_run, structure, result)
    scaled = exponentiate(pairwise)
    tables, shift = scaled or (pairwise, 0.0)
    order, parent_edge, is_tree = structure.forest
    trees, loopy = np.flatnonzero(is_tree), np.flatnonzero(~is_tree)
    run(tree_marginals, trees, order, parent_edge, structure.edges, pairwise)
    graph = structure.edge_offsets, structure.edges
    inputs = *graph, unary, tables, settings, result.converged
    if scaled:
        initial = unary[:0] if initial is None else initial
        run(scaled_loopy_marginals, loopy, *inputs, initial, sweeps=30)
    else:
        run(loopy_marginals, loopy, *inputs, sweeps=30)
    result.log_partition[loopy] += shift * np.diff(structure.edge_offsets)[loopy]
    return result


def _allocate(n: int, vertex: Floats, pairwise: Floats) -> Marginals:
    return Marginals(np.empty(n), vertex, np.zeros(pairwise.shape), np.ones(n, bool))


def _run(
    structure: Structure,
    result: Marginals,
    kernel: Callable[..., None],
    examples: Ints,
    *inputs: Any,
    sweeps: int = 1,
) -> None:
    is_shared = len(result.edge) == 1

    def run_group(group: Ints) -> Floats:
        # Threads must not add to one table at the same time.
        edge = np.zeros(result.edge.shape) if is_shared else result.edge
        outputs = result.log_partition, result.vertex, edge
        kernel(group, structure.offsets, *inputs, *outputs)
        return edge

    cost = sweeps * (result.edge[0].size + 50)
    parts = over_examples(run_group, structure, examples, cost)
    if is_shared:
        result.edge[:] += sum(parts)
