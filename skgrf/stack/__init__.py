"""Models of the features, and the weights that pool them with the field."""

from skgrf.stack._links import join_features
from skgrf.stack._pooling import BUILT_IN, Pooling, Stack

__all__ = ["BUILT_IN", "Pooling", "Stack", "join_features"]
