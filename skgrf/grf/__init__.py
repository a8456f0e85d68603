"""The Gaussian random field classifier. The public names are exported by `skgrf`."""

from skgrf.grf._base import BaseGRF
from skgrf.grf._classifier import GRFClassifier
from skgrf.grf._cv import GRFClassifierCV
from skgrf.grf._predictor import Predictor

__all__ = ["BaseGRF", "GRFClassifier", "GRFClassifierCV", "Predictor"]
