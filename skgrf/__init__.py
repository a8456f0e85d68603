"""Active and semi-supervised learning on graphs, compatible with scikit-learn."""

from skgrf.active import ActiveLearner
from skgrf.graph import graph_from_edges
from skgrf.grf import GRFClassifier
from skgrf.query import (
    QueryState,
    QueryStrategy,
    RandomQuery,
    SigmaOptimalQuery,
    VOptimalQuery,
)

__version__ = "0.1.0"

__all__ = [
    "ActiveLearner",
    "GRFClassifier",
    "QueryState",
    "QueryStrategy",
    "RandomQuery",
    "SigmaOptimalQuery",
    "VOptimalQuery",
    "graph_from_edges",
]
