"""Public data sets, downloaded once and cached, and synthetic ones."""

from skgrf.datasets._grf_sigmoid import make_grf_sigmoid
from skgrf.datasets._networks import fetch_citeseer, fetch_cora, fetch_dblp

__all__ = ["fetch_citeseer", "fetch_cora", "fetch_dblp", "make_grf_sigmoid"]
