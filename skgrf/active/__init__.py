"""The active learning loop. The public names are exported by `skgrf`."""

from skgrf.active._comparison import compare_strategies
from skgrf.active._journal import read_journal
from skgrf.active._learner import ActiveLearner
from skgrf.active._stopping import RiskReductionStop, StablePredictionsStop
from skgrf.active._survey import estimate_class_shares

__all__ = [
    "ActiveLearner",
    "RiskReductionStop",
    "StablePredictionsStop",
    "compare_strategies",
    "estimate_class_shares",
    "read_journal",
]
