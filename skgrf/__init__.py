"""Active and semi-supervised learning on graphs, compatible with scikit-learn."""

__version__ = "0.1.0"
