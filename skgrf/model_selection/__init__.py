"""Cross-validation for partly labelled data."""

from skgrf.model_selection._semi_supervised import SemiSupervisedSplit

__all__ = ["SemiSupervisedSplit"]
