"""Models of the features, and the weights that pool them with the field."""

from skgrf.stack._graphs import denoise, join_features
from skgrf.stack._pooling import BUILT_IN, Pooling, Stack
from skgrf.stack._unseen import allow_for_unseen

__all__ = [
    "BUILT_IN",
    "Pooling",
    "Stack",
    "allow_for_unseen",
    "denoise",
    "join_features",
]
