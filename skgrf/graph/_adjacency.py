"""One checked form for every kind of weight matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from skgrf._runtime import compiled_if_large, jit
from skgrf._typing import Floats, Ints
from skgrf._values import show
from skgrf._warnings import warn

# Kernel matrices are often symmetric only to single precision.
_SYMMETRY_TOLERANCE = 1e-5


def as_weights(matrix: Any, names: Sequence | np.ndarray | None = None) -> csr_array:
    """Copy a matrix to sorted float64 CSR with only positive, finite entries."""
    if not sparse.issparse(matrix):
        matrix = np.asarray(matrix)
        if matrix.dtype == object:
            matrix = np.array(matrix.tolist())
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"An adjacency must be a 2-D matrix of real numbers, not {matrix.dtype} "
            f"of shape {matrix.shape}. For a table of edges, use graph_from_edges."
        )
    # Cast first: repeated entries are summed, which would overflow a small dtype.
    weights = csr_array(matrix.astype(np.float64, copy=sparse.issparse(matrix)))
    weights.sum_duplicates()
    bad = ~np.isfinite(weights.data) | (weights.data < 0)
    if bad.any():
        k = bad.argmax()
        entry = np.searchsorted(weights.indptr, k, side="right") - 1, weights.indices[k]
        where = ", ".join(show(i if names is None else names[i]) for i in entry)
        kind = "Negative values" if weights.data[k] < 0 else "NaN or infinite values"
        raise ValueError(
            f"{kind} in data: the weight at ({where}) is {weights.data[k]}. Weights "
            "are similarities, so they must be finite and at least 0."
        )
    weights.eliminate_zeros()
    return _compact(weights)


def as_adjacency(matrix: Any, names: Sequence | np.ndarray | None = None) -> csr_array:
    """Do as `as_weights` does, then drop self-loops and make the graph undirected."""
    shape = np.shape(matrix)
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
        raise ValueError(
            f"An adjacency must be square and not empty, but this one has shape "
            f"{shape}. For a table of edges, use graph_from_edges."
        )
    weights = without_loops(as_weights(matrix, names))
    if _is_symmetric(weights.indptr[1:], weights.indices, weights.data):
        return weights
    reverse = weights.T.tocsr()
    both = weights.maximum(reverse)
    n_uneven = (abs(weights - reverse) > _SYMMETRY_TOLERANCE * both).nnz // 2
    if n_uneven:
        warn(
            f"The graph is directed: {n_uneven} pairs of nodes have a different weight "
            "each way. Each pair gets the larger of the two. Pass a symmetric graph "
            "to choose another rule."
        )
    return _compact(both)


def symmetrise(weights: csr_array) -> csr_array:
    """Give each pair of nodes the larger of its two weights."""
    return _compact(weights.maximum(weights.T))


def without_loops(weights: csr_array) -> csr_array:
    """Drop the diagonal, in place. Self-loops cancel out of the Laplacian."""
    if weights.diagonal().any():
        rows = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
        weights.data[rows == weights.indices] = 0
        weights.eliminate_zeros()
    return weights


@jit(nogil=True)
def _is_symmetric_kernel(ends: Ints, indices: Ints, weights: Floats) -> bool:
    # Compare the two triangles by sums of hashes, which is faster than transposing.
    balance, bits, start = np.uint64(0), weights.view(np.uint64), 0
    for row in range(len(ends)):
        for position in range(start, ends[row]):
            column = int(indices[position])
            code = np.uint64(min(row, column) * len(ends) + max(row, column))
            for salt in np.uint64(0), bits[position], np.uint64(0):
                code = (code ^ salt) * np.uint64(0x9E3779B97F4A7C15)
                code ^= code >> np.uint64(32)
            balance = balance + code if row < column else balance - code
        start = ends[row]
    return bool(balance == 0)


@compiled_if_large(_is_symmetric_kernel)
def _is_symmetric(ends: Ints, indices: Ints, weights: Floats) -> bool:
    """Tell whether sorted rows with no self-loop equal their transpose."""
    shape = len(ends), len(ends)
    reverse = csr_array((weights, indices, np.r_[0, ends]), shape).tocsc()
    return bool((indices == reverse.indices).all() and (weights == reverse.data).all())


def _compact(weights: csr_array) -> csr_array:
    """Use one index type, which halves the memory and compiles each kernel once."""
    if max(weights.nnz, *weights.shape) < 2**31:
        weights.indices = weights.indices.astype(np.int32, copy=False)
        weights.indptr = weights.indptr.astype(np.int32, copy=False)
    weights.sort_indices()
    return weights
