"""Models of the features, and the weights that pool them with the field."""

from skgrf.stack._cross_validated import predict_probabilities
from skgrf.stack._features import Features
from skgrf.stack._graphs import denoise, join_features, smooth_features
from skgrf.stack._pooling import BUILT_IN, Pooling, Stack
from skgrf.stack._tags import TagPooling
from skgrf.stack._trend import Trend, fit_average
from skgrf.stack._unseen import allow_for_unseen, unseen_share
from skgrf.stack._variances import fit_variances

__all__ = [
    "BUILT_IN",
    "Features",
    "Pooling",
    "Stack",
    "TagPooling",
    "Trend",
    "allow_for_unseen",
    "denoise",
    "fit_average",
    "fit_variances",
    "join_features",
    "predict_probabilities",
    "smooth_features",
    "unseen_share",
]
