"""The active learning loop. The public names are exported by `skgrf`."""

from skgrf.active._learner import ActiveLearner

__all__ = ["ActiveLearner"]
