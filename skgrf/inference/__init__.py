"""Inference in pairwise Markov random fields, as functions of log-potentials.

Throughout, `unary` has shape (n_vertices, n_labels) and may hold -inf.
`pairwise` has shape (n_edges, n_labels, n_labels), or (1, n_labels, n_labels) when
all edges share one table. Its rows are the labels of an edge's first vertex. It may
hold -inf unless there are loops. An example that has no possible labelling then has a
log-partition of -inf, and its other results mean nothing.
"""

from skgrf.inference._chain import n_best
from skgrf.inference._dispatch import best_labels, marginals
from skgrf.inference._loopy import Propagation
from skgrf.inference._potentials import Marginals, clamp
from skgrf.inference._structure import Structure
from skgrf.inference._tree import viterbi
