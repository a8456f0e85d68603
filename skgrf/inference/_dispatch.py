"""Marginals and best labellings, by the best method for each example."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.inference._chain import forward_backward
from skgrf.inference._loopy import Propagation, loopy_marginals
from skgrf.inference._loopy_scaled import scaled_loopy_marginals
from skgrf.inference._potentials import (
    Marginals,
    as_contiguous,
    centre_tables,
    exponentiate,
)
from skgrf.inference._structure import Structure
from skgrf.inference._tree import tree_labels, tree_marginals

_TYPICAL_SWEEPS = 30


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
    `weights` holds a factor for the edge marginals of each example.
    """
    n_tables, n_edges = len(pairwise), np.diff(structure.edge_offsets)
    unary, pairwise = as_contiguous(unary, pairwise)
    if structure.has_loops:
        unary, pairwise = centre_tables(structure.edges, unary, pairwise)
    scaled = exponentiate(pairwise)
    tables, shift = scaled or (pairwise, 0.0)
    if structure.is_chains and scaled:
        job = _Job(structure, np.empty_like(unary), pairwise, weights)
        job.run(forward_backward, np.ones(len(n_edges), bool), unary, tables)
        job.result.log_partition[:] += shift * n_edges
        if not np.isnan(job.result.log_partition.sum()):
            return job.result._replace(edge=job.result.edge[:n_tables])

    job = _Job(structure, unary.copy(), pairwise, weights)
    order, parent_edge, is_tree = structure.forest
    job.run(tree_marginals, is_tree, order, parent_edge, structure.edges, pairwise)
    if scaled:
        initial = unary[:0] if initial is None else initial
        job.propagate(scaled_loopy_marginals, unary, tables, settings, initial)
        job.result.log_partition[:] += shift * n_edges * ~is_tree
    else:
        job.propagate(loopy_marginals, unary, pairwise, settings, False)
    return job.result._replace(edge=job.result.edge[:n_tables])


def best_labels(
    structure: Structure, unary: Floats, pairwise: Floats, settings: Propagation
) -> tuple[Ints, Mask]:
    """Return each vertex's label, and whether each example's inference converged.

    Exact on chains and trees; by max-product belief propagation on other graphs.
    """
    unary, pairwise = as_contiguous(unary, pairwise)
    job = _Job(structure, unary.copy(), pairwise)
    labels = np.empty(len(unary), np.int64)
    order, parent_edge, is_tree = structure.forest
    if structure.has_loops:
        # Trees are not centred: the rounding would make their ties depend on which
        # other examples are in the batch.
        centred = centre_tables(structure.edges, unary, pairwise)
        job.propagate(loopy_marginals, *centred, settings, True)
        labels = job.result.vertex.argmax(axis=1)
    forest = structure.offsets, order, parent_edge, structure.edges
    structure.in_groups(
        lambda group: tree_labels(group, *forest, pairwise, job.result.vertex, labels),
        is_tree,
        job.cost,
    )
    return labels, job.result.converged


class _Job:
    """Runs the kernels that fill in one `Marginals`."""

    def __init__(
        self,
        structure: Structure,
        vertex: Floats,
        pairwise: Floats,
        weights: Floats | None = None,
    ) -> None:
        n, self.structure = structure.n_examples, structure
        self.weights = np.ones(n) if weights is None else weights
        self.cost = pairwise[0].size + 50  # of a vertex
        edge = np.zeros(pairwise.shape)
        self.result = Marginals(np.zeros(n), vertex, edge, np.ones(n, bool))

    def propagate(self, kernel: Callable, *inputs: Any) -> None:
        """Run a kernel of belief propagation on the examples with loops."""
        structure = self.structure
        inputs = structure.edge_offsets, structure.local_edges, *inputs
        self.run(kernel, ~structure.forest.is_tree, *inputs, sweeps=_TYPICAL_SWEEPS)

    def run(
        self, kernel: Callable, chosen: Mask, *inputs: Any, sweeps: int = 1
    ) -> None:
        """Run a kernel on the `chosen` examples."""
        result, is_shared = self.result, len(self.result.edge) == 1

        def run_group(group: Ints) -> Floats:
            # Threads must not add to one table at the same time.
            edge = np.zeros(result.edge.shape) if is_shared else result.edge
            out = result.log_partition, result.vertex, edge, result.converged
            kernel(group, self.structure.offsets, *inputs, self.weights, out)
            return edge

        parts = self.structure.in_groups(run_group, chosen, sweeps * self.cost)
        if is_shared:
            result.edge[:] += sum(parts)
