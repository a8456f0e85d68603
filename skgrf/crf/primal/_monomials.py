"""The explicit features of the linear and quadratic kernels, on sparse rows.

Most features of text, and nearly all their products, occur at one or two positions.
So many columns are equal, and get equal weights. Training sees m such columns as one
that is √m times as large, which leaves the kernel as it is.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skgrf._typing import Floats, Ints, Matrix
from skgrf.crf.kernels._gram import LinearScores, blocks
from skgrf.crf.objective._risk import Design
from skgrf.graph import first_equal_rows, sum_duplicates

# A product's key holds the numbers of its two columns, counted from 1. 0 is a constant.
_SHIFT = 32


class Quadratic(NamedTuple):
    """The kernel ``(gamma x·y + coef0)²``."""

    gamma: float
    coef0: float

    def expand(self, rows: sparse.csr_array) -> tuple[Floats, Ints, Ints]:
        """Return the values and keys of each row's products, and where rows end."""
        rows = sum_duplicates(rows)
        starts = rows.indptr[:-1]
        values = np.insert(rows.data * self.gamma**0.5, starts, self.coef0**0.5)
        columns = np.insert(rows.indices.astype(np.int64) + 1, starts, 0)
        ends = rows.indptr + np.arange(len(rows.indptr))
        # Each entry is multiplied by itself and by the later ones of its row.
        counts = ends[1:].repeat(np.diff(ends)) - np.arange(len(columns))
        before = np.concatenate([[0], counts.cumsum()])
        other = np.arange(before[-1])
        other -= (before[:-1] - np.arange(len(columns))).repeat(counts)
        products = (values * 2**0.5).repeat(counts) * values[other]
        products[before[:-1]] = values**2
        keys = (columns << _SHIFT).repeat(counts) + columns[other]
        return products, keys, before[ends]


class Monomials(Design):
    """A constant, then the training rows' features or products, equal ones merged."""

    def __init__(
        self, rows: sparse.csr_array, quadratic: Quadratic | None, constant: float
    ) -> None:
        self.quadratic, self.keys = quadratic, np.arange(rows.shape[1])
        values, monomials, ends = rows.data.astype(float), rows.indices, rows.indptr
        if quadratic is not None:
            values, keys, ends = quadratic.expand(rows)
            self.keys, monomials = np.unique(keys, return_inverse=True)
        shape = len(self.keys), rows.shape[0]
        whole = sparse.csc_array((values, monomials, ends), shape).tocsr()
        firsts, self._groups, counts = np.unique(
            first_equal_rows(whole), return_inverse=True, return_counts=True
        )
        self.sizes = np.sqrt(counts)
        constants = sparse.csr_array(np.full((1, rows.shape[0]), float(constant)))
        distinct = sparse.vstack([constants, whole[firsts]], format="csr")
        # Each feature's largest value, or 1 if that is larger.
        self.units = np.maximum(abs(distinct).max(axis=1).toarray().ravel(), 1.0)
        scaled = sparse.diags_array(np.r_[1, self.sizes]) @ distinct
        super().__init__(scaled.tocsc())
        self.squares = self.features.power(2)

    def merge(self, weights: Floats) -> Floats:
        """Turn weights of the monomials into weights of the merged features."""
        entries = self._groups, np.arange(len(self._groups))
        return sparse.csr_array((1 / self.sizes[self._groups], entries)) @ weights

    def scores(self, weights: Floats, origin: Floats) -> Callable[[Matrix], Floats]:
        """Return the function of any input that has these weights of the features."""
        weights = weights / self.sizes[:, None]
        if self.quadratic is None:
            return LinearScores(weights[self._groups], origin)
        padded = np.pad(weights, [(0, 1), (0, 0)])
        return QuadraticScores(self.quadratic, self.keys, self._groups, padded)


@dataclass(frozen=True, eq=False)
class QuadraticScores:
    """A weight for each label and each product of features that occurs in training."""

    quadratic: Quadratic
    keys: Ints  # ascending
    groups: Ints  # each key's row of `weights`
    weights: Floats  # with a last row of zeros, for any other key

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
        return np.where(is_found, self.groups[places], len(self.weights) - 1)
