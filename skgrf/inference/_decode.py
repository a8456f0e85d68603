"""The most probable labelling."""

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.inference._loopy import Propagation, loopy_max_marginals
from skgrf.inference._potentials import as_contiguous, centre_tables
from skgrf.inference._structure import Structure
from skgrf.inference._threads import over_examples
from skgrf.inference._tree import tree_labels


def best_labels(
    structure: Structure, unary: Floats, pairwise: Floats, settings: Propagation
) -> tuple[Ints, Mask]:
    """Return each vertex's label, and whether each example's inference converged.

    Exact on chains and trees; by max-product belief propagation on other graphs.
    """
    unary, pairwise = as_contiguous(unary, pairwise)
    # Centre only for examples with loops. The rounding would otherwise make a tree's
    # ties depend on which other examples are in the batch.
    centred = unary, pairwise
    if structure.has_loops:
        centred = centre_tables(structure.edges, unary, pairwise)
    offsets, edges = structure.offsets, structure.edges
    order, parent_edge, is_tree = structure.forest
    beliefs = unary.copy()
    labels = np.empty(len(unary), dtype=np.int64)
    converged = np.ones(structure.n_examples, dtype=bool)

    def decode_trees(group: Ints) -> None:
        tree_labels(
            group, offsets, order, parent_edge, edges, pairwise, beliefs, labels
        )

    def decode_loopy(group: Ints) -> None:
        graph = offsets, structure.edge_offsets, edges
        loopy_max_marginals(group, *graph, *centred, settings, converged, beliefs)

    cost = pairwise[0].size + 50
    over_examples(decode_trees, structure, is_tree.nonzero()[0], cost)
    if structure.has_loops:
        over_examples(decode_loopy, structure, np.flatnonzero(~is_tree), 30 * cost)
        loopy = ~is_tree[structure.vertex_example]
        labels[loopy] = beliefs[loopy].argmax(axis=1)
    return labels, converged
