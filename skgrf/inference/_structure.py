"""The shape of a batch of examples, laid end to end."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from skgrf._runtime import in_threads, n_threads
from skgrf._typing import Ints, Mask

_ENDS = np.array([0, 1], dtype=np.int64)
_MAX_GROUPS = 32
_WORK_PER_GROUP = 2**20  # about a millisecond, which pays for a thread


class Forest(NamedTuple):
    """A breadth-first spanning forest of the examples."""

    order: Ints  # each example's vertices, parents before children
    parent_edge: Ints  # -1 at a root
    is_tree: Mask  # for each example, whether the forest holds all its edges


@dataclass(frozen=True, eq=False)
class Structure:
    """Examples whose vertices, and whose edges, are numbered consecutively.

    Example i has the vertices ``offsets[i]:offsets[i + 1]`` and the edges
    ``edges[edge_offsets[i]:edge_offsets[i + 1]]``. None is empty.
    """

    offsets: Ints
    edge_offsets: Ints
    edges: Ints
    is_chains: bool

    @classmethod
    def chains(cls, lengths: Ints) -> Self:
        """Link each vertex to the next one of its example."""
        offsets = _offsets(lengths)
        is_linked = np.ones(offsets[-1], dtype=bool)
        is_linked[offsets[1:] - 1] = False
        edges = is_linked.nonzero()[0][:, None] + _ENDS
        return cls(offsets, offsets - np.arange(len(offsets)), edges, True)

    @classmethod
    def graphs(cls, lengths: Ints, edges: list[Ints]) -> Self:
        """Join graphs that each number their vertices from zero."""
        offsets = _offsets(lengths)
        counts = np.array([len(pairs) for pairs in edges])
        joined = np.concatenate(edges).astype(np.int64)
        joined += np.repeat(offsets[:-1], counts)[:, None]
        return cls(offsets, _offsets(counts), np.ascontiguousarray(joined), False)

    @property
    def n_examples(self) -> int:
        """The number of examples."""
        return len(self.offsets) - 1

    @property
    def n_vertices(self) -> int:
        """The number of vertices in all examples."""
        return int(self.offsets[-1])

    @cached_property
    def vertex_example(self) -> Ints:
        """The example that each vertex belongs to."""
        return np.repeat(np.arange(self.n_examples), np.diff(self.offsets))

    @cached_property
    def local_edges(self) -> Ints:
        """The edges, with each example's vertices numbered from zero."""
        return self.edges - self.offsets[self.vertex_example[self.edges]]

    @property
    def has_loops(self) -> bool:
        """Whether any example has a loop, so that its inference is approximate."""
        return not (self.is_chains or self.forest.is_tree.all())

    def select(self, keep: Mask) -> tuple["Structure", Ints, Ints]:
        """Return some examples, and the numbers here of their vertices and edges."""
        kept = keep[self.vertex_example]
        edges = np.flatnonzero(kept[self.edges[:, 0]])
        renumbered = np.cumsum(kept, dtype=np.int64) - 1
        subset = Structure(
            _offsets(np.diff(self.offsets)[keep]),
            _offsets(np.diff(self.edge_offsets)[keep]),
            renumbered[self.edges[edges]],
            self.is_chains,
        )
        return subset, np.flatnonzero(kept), edges

    def in_groups(self, kernel: Callable, chosen: Mask, cost: int) -> list:
        """Call `kernel` on groups of the `chosen` examples, given a vertex's cost.

        The groups do not depend on the number of threads, so neither does the rounding
        of a sum over them.
        """
        examples = chosen.nonzero()[0]
        if not len(examples) or self.n_vertices * cost < _WORK_PER_GROUP:
            return [kernel(examples)] if len(examples) else []
        work = np.cumsum(np.diff(self.offsets)[examples]) * cost
        n_groups = min(_MAX_GROUPS, len(examples), work[-1] // _WORK_PER_GROUP + 1)
        cuts = np.searchsorted(work, np.arange(1, n_groups) * (work[-1] / n_groups))
        return in_threads(kernel, np.split(examples, cuts), n_threads())

    @cached_property
    def forest(self) -> Forest:
        """The order in which messages pass, and the examples without a loop."""
        if self.is_chains:
            links = np.full(self.n_vertices, -1, dtype=np.int64)
            links[self.edges[:, 1]] = np.arange(len(self.edges))
            in_turn = np.arange(self.n_vertices, dtype=np.int64)
            return Forest(in_turn, links, np.ones(self.n_examples, dtype=bool))
        order, parent = self._breadth_first()
        first, second = self.edges.T
        parent_edge = np.full(self.n_vertices, -1, dtype=np.int64)
        for child, other in (first, second), (second, first):
            links = np.flatnonzero(parent[child] == other)
            parent_edge[child[links]] = links
        spanned = np.bincount(self.vertex_example, weights=parent_edge >= 0)
        return Forest(order, parent_edge, spanned == np.diff(self.edge_offsets))

    def _breadth_first(self) -> tuple[Ints, Ints]:
        n = self.n_vertices
        component = csgraph.connected_components(_links(self.edges, n), False)[1]
        roots = np.unique(component, return_index=True)[1]
        # One search from an extra vertex above all the roots reaches every component.
        above = np.column_stack([np.full_like(roots, n), roots])
        links = _links(np.vstack([self.edges, above]), n + 1)
        order, parent = csgraph.breadth_first_order(links, n, directed=False)
        order = order[1:].astype(np.int64)
        return order[np.argsort(self.vertex_example[order], kind="stable")], parent


def _offsets(counts: Ints) -> Ints:
    offsets = np.zeros(len(counts) + 1, dtype=np.int64)
    np.add.accumulate(counts, out=offsets[1:])
    return offsets


def _links(edges: Ints, n: int) -> sparse.csr_array:
    ends = tuple(edges.T.astype(np.int32))
    return sparse.csr_array((np.ones(len(edges)), ends), shape=(n, n))
