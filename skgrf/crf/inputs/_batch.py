"""Reading the five forms of X into one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, check_consistent_length

from skgrf._frames import advice_on_text, check_same_order
from skgrf._runtime import require_memory
from skgrf._typing import Ints, Matrix
from skgrf.crf.inputs._dicts import Vocabulary, encode, holds_dicts
from skgrf.crf.inputs._example import GraphExample, read_edges
from skgrf.crf.inputs._lists import (
    example_tables,
    is_example_list,
    side_by_side,
    stack,
    unstack,
)
from skgrf.graph import sum_duplicates
from skgrf.inference import Structure
from skgrf.labels import as_labels, join_labels, number_sequences, split_table

ROWS, CHAINS = "independent rows", "chains"
DIRECTED, UNDIRECTED = "directed graphs", "undirected graphs"


@dataclass(frozen=True, eq=False)
class Batch:
    """Examples end to end, and the way back to the form that they came in."""

    features: Matrix
    structure: Structure
    kind: str
    # For a table, the row of X that each vertex came from; None for a list.
    rows: Ints | None = None
    edge_features: Matrix | None = None
    # For feature dicts: each feature's column, and each sentence's length. Empty
    # sentences are left out of `structure`.
    vocabulary: Vocabulary | None = None
    sentences: Ints | None = None

    @property
    def lengths(self) -> Ints:
        """The number of positions of each example of X."""
        if self.sentences is not None:
            return self.sentences
        return np.diff(self.structure.offsets)

    @property
    def numbers(self) -> Ints:
        """The index in X of each example of `structure`."""
        return np.flatnonzero(self.lengths)

    @property
    def n_edge_features(self) -> int:
        """The number of columns of the edge features."""
        return 0 if self.edge_features is None else self.edge_features.shape[1]

    def locate(self, cliques: Ints) -> Ints:
        """Turn rows of vertex numbers into an example of X and positions in it."""
        example = self.structure.vertex_example[cliques[:, :1]]
        positions = cliques - self.structure.offsets[example]
        return np.hstack([self.numbers[example], positions])

    def flatten(self, y: Any, name: str = "y") -> np.ndarray:
        """Return the vertices' labels, from the form that goes with X."""
        if self.rows is None:
            return join_labels(y, self.lengths, name)
        if isinstance(y, list) and len(y) and np.size(y[0]) > 1:
            raise ValueError(
                f"{name} is a list of arrays, but X is one table. Pass one label for "
                "each row, or make X a list of 2-D arrays, one for each example."
            )
        labels = as_labels(y)
        check_consistent_length(self.rows, labels)
        return labels[self.rows]

    def restore(self, values: np.ndarray) -> Any:
        """Return the vertices' values in the form that goes with X."""
        if self.rows is None:
            return unstack(values, self.lengths)
        restored = np.empty_like(values)
        restored[self.rows] = values
        return restored

    def edge_inputs(self, scale: float) -> Matrix:
        """Return the features of each edge's ends, then its own times `scale`.

        Undirected edges are followed by all of them reversed.
        """
        n_orientations = 2 if self.kind == UNDIRECTED else 1
        edges = self.structure.edges
        ends = np.vstack([edges, edges[:, ::-1]][:n_orientations])
        require_memory(
            32.0 * len(ends) * self.features.size / self.features.shape[0],
            f"An edge kernel on {len(edges):,} edges",
            "Use fewer examples or features, or edge_kernel=None.",
        )
        parts = [self.features[ends[:, 0]], self.features[ends[:, 1]]]
        if self.edge_features is not None:
            parts.append(stack([self.edge_features * scale] * n_orientations))
        return side_by_side(parts)


def read_batch(X: Any, sequence_column: Any) -> tuple[Batch, Any]:
    """Return the examples, and a table whose columns `validate_data` can check."""
    if is_example_list(X):
        if sequence_column is not None:
            raise ValueError(
                f"X is a list of examples, but sequence_column={sequence_column!r} "
                "asks for one table. Pass the table, or set sequence_column=None."
            )
        if holds_dicts(X):
            batch = read_sentences(X, None)
            return batch, batch.features
        tables = example_tables(X)
        return _read_list(list(X), tables), tables[0]
    if holds_dicts([X]):
        raise ValueError(
            "X is a list of dicts, which is one sentence. Pass a list of sentences, "
            "such as [X]."
        )
    if sequence_column is not None:
        return _read_table(X, sequence_column), X
    features = _table_numbers(X, finite=True)
    n = features.shape[0]
    return Batch(features, Structure.chains(np.ones(n, int)), ROWS, np.arange(n)), X


def read_sentences(X: Any, vocabulary: Vocabulary | None) -> Batch:
    """Read feature dicts in the columns of `vocabulary`, or else in their own."""
    features, lengths, vocabulary = encode(X, vocabulary)
    if not vocabulary:
        raise ValueError("The dicts of X hold no feature. Give the positions some.")
    structure = Structure.chains(lengths[lengths > 0])
    return Batch(features, structure, CHAINS, None, None, vocabulary, lengths)


def check_same_orders(name: str, y: Any, X: Any) -> None:
    """Refuse an index of `y` that lists the examples, or their rows, reordered."""
    check_same_order(name, y, X)
    if is_example_list(X):
        for i, (labels, each) in enumerate(zip(y, X, strict=True)):
            table = each.features if isinstance(each, GraphExample) else each
            check_same_order(f"{name}[{i}]", labels, table)


def _read_table(X: Any, column: Any) -> Batch:
    table, ids = split_table(X, column)
    features, sequence = _table_numbers(table), number_sequences(ids)
    bad = _first_not_finite(features)
    if bad is not None:
        raise _not_finite(f"Sequence {ids[[bad]].tolist()[0]!r}", f"row {bad} of X")
    rows = np.argsort(sequence, kind="stable")
    if (np.diff(sequence) < 0).any():
        features = features[rows]
    return Batch(features, Structure.chains(np.bincount(sequence)), CHAINS, rows)


def _read_list(examples: list[Any], tables: list[Any]) -> Batch:
    kind = _common_kind(examples)
    lengths = np.array([table.shape[0] for table in tables])
    features = _stacked_numbers(tables)
    if kind == CHAINS:
        batch = Batch(features, Structure.chains(lengths), kind)
    else:
        read = [
            read_edges(example, length, f"Example {i}")
            for i, (example, length) in enumerate(zip(examples, lengths, strict=True))
        ]
        structure = Structure.graphs(lengths, [edges for edges, _ in read])
        batch = Batch(features, structure, kind, None, _join_edge_features(read))
    bad = _first_not_finite(features)
    if bad is not None:
        i = batch.structure.vertex_example[bad]
        raise _not_finite(f"Example {i}", f"position {bad - lengths[:i].sum()}")
    return batch


def _common_kind(examples: list[Any]) -> str:
    kinds = [
        (DIRECTED if each.directed else UNDIRECTED)
        if isinstance(each, GraphExample)
        else CHAINS
        for each in examples
    ]
    for i, kind in enumerate(kinds):
        if kind != kinds[0]:
            raise ValueError(
                f"X mixes {kinds[0]} (example 0) with {kind} (example {i}). Make all "
                "examples of one kind."
            )
    return kinds[0]


def _join_edge_features(read: list[tuple[Ints, Any]]) -> Matrix | None:
    parts = {i: part for i, (edges, part) in enumerate(read) if len(edges)}
    widths = {i: 0 if part is None else part.shape[1] for i, part in parts.items()}
    first = min(widths, default=0)
    for i, width in widths.items():
        if width != widths[first]:
            raise ValueError(
                f"Example {i} has {width} edge features but example {first} has "
                f"{widths[first]}. Give every example the same edge_features."
            )
    return stack(list(parts.values())) if any(widths.values()) else None


def _stacked_numbers(tables: list[Any]) -> Matrix:
    try:
        return _numbers(stack(tables))
    except (TypeError, ValueError):
        for i, table in enumerate(tables):
            try:
                _numbers(table)
            except (TypeError, ValueError) as error:
                raise ValueError(
                    f"The features of example {i} must be numbers. "
                    f"{advice_on_text(table) or error} On a list of examples, wrap an "
                    "encoder in PositionTransformer."
                ) from error
        raise


def _table_numbers(table: Any, finite: bool = False) -> Matrix:
    try:
        return _numbers(table, finite)
    except (TypeError, ValueError) as error:
        if advice := advice_on_text(table):
            raise ValueError(
                f"{advice} Name a column of sequence ids with sequence_column."
            ) from error
        raise


def _numbers(table: Any, finite: bool = False) -> Matrix:
    features = check_array(
        table,
        accept_sparse="csr",
        dtype=[np.float64, np.float32],
        order="C",
        ensure_all_finite=finite,
        input_name="X",
    )
    if not sparse.issparse(features):
        return features
    # check_array leaves the dtype of a DataFrame's sparse columns as it is.
    dtype = np.result_type(features.dtype, np.float32)
    return sum_duplicates(sparse.csr_array(features, dtype=dtype))


def _first_not_finite(features: Matrix) -> int | None:
    if sparse.issparse(features):
        entries = np.flatnonzero(~np.isfinite(features.data))
        rows = np.searchsorted(features.indptr, entries, side="right") - 1
    else:
        rows = np.flatnonzero(~np.isfinite(features).all(axis=1))
    return int(rows[0]) if len(rows) else None


def _not_finite(example: str, place: str) -> ValueError:
    return ValueError(
        f"{example} has a NaN or infinite feature, at {place}. Impute missing values "
        "first, for instance with SimpleImputer."
    )
