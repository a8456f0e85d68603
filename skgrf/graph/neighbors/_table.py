"""The graph of a real table, whose rows may be repeated or blank."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import row_norms

from skgrf._typing import Floats, Ints, Mask
from skgrf._warnings import warn
from skgrf.exceptions import PoorGraphWarning
from skgrf.graph._adjacency import symmetrise
from skgrf.graph.neighbors._duplicates import hash_rows
from skgrf.graph.neighbors._features import NeighborGraph

# In a table of more than `_MAX_STARLESS` rows, a group of more than `_MAX_RING` copies
# becomes a star. If half of its rows are repeats, every group does.
_MAX_STARLESS, _MAX_RING = 2000, 50
# Familiarity fades beyond this quantile of the gaps, over _FADE times the distance from
# their median to there.
_EDGE, _FADE = 0.99, 0.5

# Sources, targets and weights.
_Edges = tuple[Ints, Ints, Floats]


class TableGraph:
    """A feature graph that neither copies of a row nor blank rows can distort.

    Copies would be each other's only neighbours and so be cut off from the rest. So
    `build` gets the distinct rows. Each copy is then joined to up to `n_copies` of the
    others, and to one copy of each neighbour. With 0, copies are ordinary rows.

    Many such copies would make the graph costly to factorise, and tie as candidates
    for a query. So a large group becomes a star: its first row takes all its edges,
    and the other rows are joined to that row alone.

    Among rows scaled to unit length, a row of zeros, such as an empty document, is
    nearer to each than most real neighbours are. It gets no edge.
    """

    def __init__(
        self, X: Any, build: Callable[[Any], NeighborGraph], n_copies: int
    ) -> None:
        self._hashes, self._firsts, inverse = np.unique(
            hash_rows(X), return_index=True, return_inverse=True
        )
        self.copies = self._firsts[inverse]  # the first row that equals each row
        _warn_if_disjoint(X, self._firsts)
        self._is_normalised = _is_normalised(X)
        rows = np.flatnonzero(self._is_filled(X))
        self._built, groups = np.unique(
            self.copies[rows] if n_copies else rows, return_inverse=True
        )
        self._graph = build(X if len(self._built) == X.shape[0] else X[self._built])
        copies = _Copies(rows, groups, X.shape[0], n_copies)
        self.adjacency = copies.expand(self._graph.adjacency)
        # Rows that differ by rounding alone are copies too.
        self.copies[rows] = self.copies[self._built[self._graph.copies[groups]]]
        self._gaps = np.full(X.shape[0], np.inf)
        self._gaps[rows] = self._graph.gaps[groups]

    def attach(self, X: Any) -> tuple[csr_array, Floats]:
        """Return the rows' weights to the nodes and gaps, as `NeighborGraph` does."""
        hashes = hash_rows(X)
        at = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        is_known = self._hashes[at] == hashes  # these need no search
        rows, nodes = np.flatnonzero(is_known), self._firsts[at[is_known]]
        weights = np.ones(len(rows))
        gaps = np.where(is_known, self._gaps[self._firsts[at]], np.inf)
        new = np.flatnonzero(~is_known & self._is_filled(X))
        if len(new):
            attached, gaps[new] = self._graph.attach(
                X[new] if len(new) < len(at) else X
            )
            found = attached.tocoo()
            rows = np.r_[rows, new[found.row]]
            nodes = np.r_[nodes, self._built[found.col]]
            weights = np.r_[weights, found.data]
        shape = X.shape[0], len(self.copies)
        return csr_array((weights, (rows, self.copies[nodes])), shape=shape), gaps

    def novelty(self, gaps: Floats) -> Floats:
        """Return the share of the table's rows whose gap is less than each of these."""
        return np.searchsorted(np.sort(self._gaps), gaps) / len(self._gaps)

    def familiarity(self, weights: csr_array, gaps: Floats) -> Floats:
        """Return 1 for gaps like the table's own, falling to 0 for far wider ones.

        `novelty` cannot tell a row just past the table's edge from one far away.
        """
        median, edge = self._usual_gaps
        # A rare class may be a sparse group, among which wide gaps are usual.
        totals = np.maximum(weights.sum(axis=1), 1e-300)
        nearby = weights @ np.where(np.isinf(self._gaps), 0, self._gaps) / totals
        edges = np.maximum(edge, nearby)
        # Rows that are all equally far apart have no spread to measure by.
        widths = _FADE * np.maximum(edges - median, 0.02 * edges) + 1e-100
        return np.exp(-(np.clip((gaps - edges) / widths, 0, 30) ** 2))

    def save_rows_in(self, moved: Any) -> None:
        """Do as `ExactIndex.save_rows_in` does, given all of `X` less a constant."""
        self._graph.save_rows_in(moved, self._built)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "adjacency": None}  # new rows do not need it

    @cached_property
    def _usual_gaps(self) -> Floats:
        return np.quantile(self._graph.gaps, [0.5, _EDGE])

    def _is_filled(self, X: Any) -> Mask:
        return row_norms(X) > 0 if self._is_normalised else np.ones(X.shape[0], bool)


class _Copies:
    """The rows of each group of copies, in a fixed random order."""

    def __init__(self, rows: Ints, groups: Ints, n_rows: int, n_copies: int) -> None:
        shuffle = np.random.RandomState(0).permutation(len(rows))
        order = shuffle[np.argsort(groups[shuffle], kind="stable")]
        self._rows, self._groups = rows[order], groups[order]
        self._sizes = np.bincount(groups)
        self._starts = self._sizes.cumsum() - self._sizes
        self._n_rows, self._n_copies = n_rows, n_copies

    def expand(self, adjacency: csr_array) -> csr_array:
        """Turn the graph of the groups into one of the rows."""
        if len(self._sizes) == self._n_rows:
            return adjacency
        is_crowded = 2 * len(self._sizes) <= len(self._rows)
        is_star = self._sizes > (1 if is_crowded else _MAX_RING)
        is_star &= self._n_rows > _MAX_STARLESS
        firsts = np.minimum.reduceat(self._rows, self._starts)
        is_leaf = is_star[self._groups] & (self._rows != firsts[self._groups])
        parts = [self._between(adjacency, is_star, firsts, ~is_leaf)]
        parts.extend(self._rings(np.flatnonzero(~is_star[self._groups])))
        # In all, a star's spokes weigh what its ring would have.
        groups = self._groups[is_leaf]
        spokes = np.minimum(self._sizes[groups] / 2, self._n_copies)
        parts.append((self._rows[is_leaf], firsts[groups], spokes))
        sources, targets, weights = map(np.concatenate, zip(*parts, strict=True))
        shape = self._n_rows, self._n_rows
        return symmetrise(csr_array((weights, (sources, targets)), shape=shape))

    def _between(
        self, adjacency: csr_array, is_star: Mask, firsts: Ints, is_joined: Mask
    ) -> _Edges:
        """Join each row to one copy of each neighbour, but of a star only its first."""
        groups, sizes = self._groups[is_joined], self._sizes
        edges = adjacency[groups].tocoo()
        own, other = groups[edges.row], edges.col
        drawn = self._starts[other] + np.random.RandomState(0).randint(sizes[other])
        targets = np.where(is_star[other], firsts[other], self._rows[drawn])
        counts = np.where(is_star[own], sizes[own] + is_star[other] * sizes[other], 1)
        return self._rows[is_joined][edges.row], targets, counts * edges.data

    def _rings(self, places: Ints) -> Iterator[_Edges]:
        """Yield the edges from the rows at `places` to their own copies."""
        # Steps of 1 to n_copies round the group join a small one fully. In a large one,
        # longer steps let a label reach every copy in a few edges.
        sizes, starts = self._sizes[self._groups], self._starts[self._groups]
        for k in range(self._n_copies):
            own = places[sizes[places] > k + 1]
            step = k + (sizes[own] - k - 1) ** (k / self._n_copies)
            ahead = starts[own] + (own - starts[own] + step.astype(int)) % sizes[own]
            yield self._rows[own], self._rows[ahead], np.ones(len(own))


def _warn_if_disjoint(X: Any, distinct: Ints) -> None:
    """Warn if many rows are nonzero only in columns where all other rows are zero."""
    is_used = (X != 0)[distinct]
    n_users = np.asarray(is_used.sum(axis=0)).ravel()
    n_alone = np.count_nonzero((is_used @ (n_users > 0)) & ~(is_used @ (n_users > 1)))
    # Any collection of texts has a few such rows, and so has a one-hot column.
    if n_alone > max(X.shape[0] / 5, 10):
        warn(
            f"{n_alone:,} of the {X.shape[0]:,} rows share no feature with any other "
            "row, so their neighbours and predictions are arbitrary. For text without "
            "spaces, such as Chinese or Japanese, count characters: "
            'TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3)). For a table, '
            "drop the columns that only name a row.",
            PoorGraphWarning,
        )


def _is_normalised(X: Any) -> bool:
    norms = row_norms(X)
    if not np.allclose(norms[norms > 0], 1, atol=1e-4):
        return False
    # One-hot rows have unit length too, and there zeros are a category.
    return bool(np.any((X != 0).sum(axis=1) > 1))
