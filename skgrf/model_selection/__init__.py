"""Cross-validation for partly labelled data."""

from skgrf.model_selection._semi_supervised import SemiSupervisedSplit
from skgrf.model_selection._sequences import SequenceKFold

__all__ = ["SemiSupervisedSplit", "SequenceKFold"]
