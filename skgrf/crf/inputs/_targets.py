"""What training fits: the labels, their constraints and the examples' weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import check_array

from skgrf._typing import Floats, Ints, Matrix
from skgrf.crf.inputs._batch import CHAINS, ROWS, UNDIRECTED, Batch
from skgrf.crf.inputs._constraints import (
    Constraints,
    check_tags,
    read_constraints,
    usable_labels,
)
from skgrf.graph import first_equal_rows
from skgrf.inference import Structure
from skgrf.labels import encode_labels


@dataclass(frozen=True, eq=False)
class Targets:
    """The examples of a batch that have a label. The others only shape the kernel."""

    structure: Structure
    vertices: Ints  # their numbers in the batch
    edges: Ints
    labels: Ints  # each vertex's class number, or -1
    weights: Floats  # each example's
    classes: np.ndarray
    constraints: Constraints | None
    symmetric: bool  # whether the edges are undirected
    kernel_weights: Floats | None  # each vertex's in the whole batch

    @property
    def n_labelled(self) -> int:
        """The number of known labels."""
        return int(np.sum(self.labels >= 0))

    @cached_property
    def edge_weights(self) -> Floats:
        """The weight of each edge's example."""
        return self.weights.repeat(np.diff(self.structure.edge_offsets))

    def weigh_vertices(self, values: Floats) -> Floats:
        """Multiply each vertex's values by its example's weight."""
        if (self.weights == 1).all():
            return values
        return (values.T * self.weights[self.structure.vertex_example]).T


def read_targets(
    batch: Batch, values: np.ndarray, missing_label: Any, rules: Any, sample_weight: Any
) -> Targets:
    """Check and encode the vertices' `values`, given the `constraints` parameter."""
    structure, by_vertex = batch.structure, None
    weights = _read_weights(batch, sample_weight)
    if weights is not None:
        by_vertex = weights[structure.vertex_example]
        if not by_vertex.all():  # a weight of 0 removes the labels
            values = np.where(by_vertex, values, np.array(None))
    classes, labels = encode_labels(values, missing_label)
    if not len(classes):
        raise ValueError("y has no label at all. Label at least one position.")
    if batch.kind == ROWS:
        labels, weights = _merge_copies(batch.features, labels, weights)
        by_vertex = weights
    constraints = None if rules is None else read_constraints(rules, classes.tolist())
    if constraints is not None:
        if batch.kind != CHAINS:
            raise ValueError(
                f"constraints need chains, but X holds {batch.kind}. Pass a list of "
                "sentences or a table with sequence_column, or set constraints=None."
            )
        check_tags(rules, classes.tolist(), structure, labels, batch.numbers)
        labels = usable_labels(constraints, structure, labels, batch.numbers)
    keep = np.logical_or.reduceat(labels >= 0, structure.offsets[:-1])
    structure, vertices, edges = structure.select(keep)
    weights = np.ones(structure.n_examples) if weights is None else weights[keep]
    examples = structure, vertices, edges, labels[vertices], weights
    return Targets(*examples, classes, constraints, batch.kind == UNDIRECTED, by_vertex)


def _read_weights(batch: Batch, sample_weight: Any) -> Floats | None:
    """Return a weight for each example of the batch's structure."""
    if sample_weight is None:
        return None
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    n = len(batch.lengths if batch.rows is None else batch.rows)
    if weights.shape != (n,) or (weights < 0).any():
        raise ValueError(
            f"sample_weight must hold a number of at least 0 for each of the {n} "
            f"entries of X. It has shape {weights.shape}, and its least is "
            f"{weights.min():g}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero. Give some example a weight.")
    if batch.rows is None:
        return weights[batch.numbers]
    weights, structure = weights[batch.rows], batch.structure
    firsts = weights[structure.offsets[:-1]]
    bad = np.flatnonzero(weights != firsts[structure.vertex_example])
    if len(bad):
        raise ValueError(
            f"Row {batch.rows[bad[0]]} has another sample_weight than the first row of "
            "its sequence. Give all rows of a sequence the same weight."
        )
    return firsts


def _merge_copies(
    features: Matrix, labels: Ints, weights: Floats | None
) -> tuple[Ints, Floats | None]:
    """Give the weight of equal independent rows to the first, and unlabel the others.

    Repeating a row then selects the same cliques as weighting it does.
    """
    known = np.flatnonzero(labels >= 0)
    codes = first_equal_rows(features) * (labels.max() + 1) + labels
    _, firsts, groups = np.unique(codes[known], return_index=True, return_inverse=True)
    if len(firsts) == len(known):
        return labels, weights
    totals: np.ndarray = (labels < 0) * (1.0 if weights is None else weights)
    totals[known[firsts]] = np.bincount(
        groups, None if weights is None else weights[known]
    )
    return np.where(totals > 0, labels, -1), totals
