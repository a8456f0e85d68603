"""The explicit features of the linear and quadratic kernels, on sparse rows.

Most features of text, and nearly all their products, occur at one or two positions.
So many columns are equal, and get equal weights. Training sees m such columns as one
that is √m times as large, which leaves the kernel as it is.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgrf._typing import Floats, Ints, Matrix
from skgrf.crf.inputs._example import stored_once
from skgrf.crf.kernels._gram import blocks
from skgrf.graph import first_equal_rows

# A product's key holds the numbers of its two columns, counted from 1. 0 is a constant.
_SHIFT = 32


class Quadratic(NamedTuple):
    """The kernel ``(gamma x·y + coef0)²``."""

    gamma: float
    coef0: float

    def expand(self, rows: sparse.csr_array) -> tuple[Floats, Ints, Ints]:
        """Return the values and keys of each row's products, and where rows end."""
        rows = stored_once(rows)
        starts = rows.indptr[:-1]
        values = np.insert(rows.data * self.gamma**0.5, starts, self.coef0**0.5)
        columns = np.insert(rows.indices.astype(np.int64) + 1, starts, 0)
        ends = rows.indptr + np.arange(len(rows.indptr))
        counts = ends[1:].repeat(np.diff(ends)) - np.arange(len(columns))
        before = np.concatenate([[0], counts.cumsum()])
        other = np.arange(before[-1])
        other -= (before[:-1] - np.arange(len(columns))).repeat(counts)
        products = (values * 2**0.5).repeat(counts) * values[other]
        products[before[:-1]] = values**2
        keys = (columns << _SHIFT).repeat(counts) + columns[other]
        return products, keys, before[ends]


class Design(NamedTuple):
    """The training rows in distinct columns, and the monomials behind those."""

    matrix: sparse.csr_array
    keys: Ints  # each monomial's, ascending
    columns: Ints  # each monomial's column of `matrix`
    sizes: Floats  # each column's √m


def design(rows: sparse.csr_array, quadratic: Quadratic | None) -> Design:
    """Expand the rows, and merge equal columns."""
    values, ends = rows.data.astype(np.float64), rows.indptr
    keys, monomials = np.arange(rows.shape[1]), rows.indices
    if quadratic is not None:
        values, keys, ends = quadratic.expand(rows)
        keys, monomials = np.unique(keys, return_inverse=True)
    shape = len(keys), rows.shape[0]
    first = first_equal_rows(sparse.csc_array((values, monomials, ends), shape))
    _, columns, counts = np.unique(first, return_inverse=True, return_counts=True)
    sizes, is_first = np.sqrt(counts), first == np.arange(len(keys))
    kept = np.flatnonzero(is_first[monomials])
    places = columns[monomials[kept]]
    matrix = sparse.csr_array(
        (values[kept] * sizes[places], places, kept.searchsorted(ends)),
        shape=(rows.shape[0], len(sizes)),
    )
    return Design(matrix, keys, columns, sizes)


@dataclass(frozen=True, eq=False)
class LinearScores:
    """A weight for each feature and label."""

    weights: Floats

    def __call__(self, inputs: Matrix) -> Floats:
        return inputs @ self.weights

    def at(self, keys: Ints, old_column: Ints) -> Floats:
        """Return the weights of features, given their columns here or -1."""
        old = old_column[keys]
        return self.weights[old] * (old >= 0)[:, None]


@dataclass(frozen=True, eq=False)
class QuadraticScores:
    """A weight for each label and each product of features that training met."""

    quadratic: Quadratic
    keys: Ints
    columns: Ints
    weights: Floats  # by column, with a last row of zeros

    def __call__(self, inputs: Matrix) -> Floats:
        inputs = sparse.csr_array(inputs)
        scores = np.empty((inputs.shape[0], self.weights.shape[1]))
        n_products = (inputs.nnz // max(len(scores), 1) + 1) ** 2
        for rows in blocks(len(scores), n_products):
            values, keys, ends = self.quadratic.expand(inputs[rows])
            shape = len(ends) - 1, len(self.weights)
            products = sparse.csr_array((values, self._find(keys), ends), shape=shape)
            scores[rows] = products @ self.weights
        return scores

    def at(self, keys: Ints, old_column: Ints) -> Floats:
        """Return the weights of products, given their features' columns here or -1."""
        old = np.concatenate([[0], np.where(old_column < 0, -1, old_column + 1)])
        first, second = old[keys >> _SHIFT], old[keys & (2**_SHIFT - 1)]
        # A key with a factor of -1 is negative, and so is not found.
        return self.weights[self._find((first << _SHIFT) | second)]

    def _find(self, keys: Ints) -> Ints:
        places = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        is_found = self.keys[places] == keys
        return np.where(is_found, self.columns[places], len(self.weights) - 1)
