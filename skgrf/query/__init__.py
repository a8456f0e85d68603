"""Query strategies. The public names are exported by `skgrf`."""

from skgrf.query._base import QueryStrategy
from skgrf.query._random import RandomQuery
from skgrf.query._sigma import SigmaOptimalQuery
from skgrf.query._state import QueryState
from skgrf.query._v_optimal import VOptimalQuery

__all__ = [
    "QueryState",
    "QueryStrategy",
    "RandomQuery",
    "SigmaOptimalQuery",
    "VOptimalQuery",
]
