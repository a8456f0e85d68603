"""The active learning loop. The public names are exported by `skgrf`."""

from skgrf.active._comparison import compare_strategies
from skgrf.active._learner import ActiveLearner
from skgrf.active._survey import estimate_class_shares

__all__ = ["ActiveLearner", "compare_strategies", "estimate_class_shares"]
