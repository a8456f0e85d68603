"""What training fits: the labels, their constraints and the examples' weights."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from skgrf._typing import Floats, Ints, Matrix
from skgrf.crf.inputs._batch import CHAINS, ROWS, Batch
from skgrf.crf.inputs._constraints import (
    Constraints,
    check_tags,
    read_constraints,
    usable_labels,
)
from skgrf.graph import first_equal_rows
from skgrf.labels import encode_labels


class Targets(NamedTuple):
    """The labels of a batch."""

    classes: np.ndarray
    labels: Ints  # each vertex's class number, or -1
    constraints: Constraints | None
    weights: Floats | None  # each example's, in the likelihood
    shares: Floats | None  # each vertex's, in fitting the kernel


def read_targets(
    batch: Batch, values: np.ndarray, missing_label: Any, rules: Any, sample_weight: Any
) -> Targets:
    """Check and encode the vertices' `values`, given the `constraints` parameter."""
    structure, shares = batch.structure, None
    weights = _read_weights(batch, sample_weight)
    if weights is not None:
        shares = weights[structure.vertex_example]
        values = values if shares.all() else np.where(shares, values, np.array(None))
    classes, labels = encode_labels(values, missing_label)
    if not len(classes):
        raise ValueError("y has no label at all. Label at least one position.")
    if batch.kind == ROWS:
        labels, weights = _merge_copies(batch.features, labels, weights)
        shares = weights
    constraints = read_constraints(rules, classes.tolist())
    if constraints is not None:
        if batch.kind != CHAINS:
            raise ValueError(
                f"constraints need chains, but X holds {batch.kind}. Pass a list of "
                "sentences or a table with sequence_column, or set constraints=None."
            )
        check_tags(rules, classes.tolist(), structure, labels, batch.numbers)
        labels = usable_labels(constraints, structure, labels, batch.numbers)
    return Targets(classes, labels, constraints, weights, shares)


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
    odd = np.flatnonzero(weights != firsts[structure.vertex_example])
    if len(odd):
        raise ValueError(
            f"Row {batch.rows[odd[0]]} has another sample_weight than the first row of "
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
