"""The Gaussian random field classifiers. The public names are exported by `skgrf`."""

from skgrf.grf._base import BaseGRF
from skgrf.grf._classifier import GRFClassifier
from skgrf.grf._cv import GRFClassifierCV
from skgrf.grf._field import Field, FieldEstimator
from skgrf.grf._stacked import StackedGRFClassifier

__all__ = [
    "BaseGRF",
    "Field",
    "FieldEstimator",
    "GRFClassifier",
    "GRFClassifierCV",
    "StackedGRFClassifier",
]
