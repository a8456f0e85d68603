"""Cross-validation and scoring for partly labelled data."""

from skgrf.model_selection._scoring import probability_scorer
from skgrf.model_selection._semi_supervised import SemiSupervisedSplit
from skgrf.model_selection._sequences import SequenceKFold

__all__ = ["SemiSupervisedSplit", "SequenceKFold", "probability_scorer"]
