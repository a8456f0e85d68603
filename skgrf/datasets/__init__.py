"""Public data sets, downloaded once and cached, and synthetic ones."""

from skgrf.datasets._networks import fetch_citeseer, fetch_cora, fetch_dblp
from skgrf.datasets._sequences import fetch_cb513, fetch_ocr_letters, fetch_rs126
from skgrf.datasets._synthetic import make_galaxy, make_grf_sigmoid, make_mixture_hmm

__all__ = [
    "fetch_cb513",
    "fetch_citeseer",
    "fetch_cora",
    "fetch_dblp",
    "fetch_ocr_letters",
    "fetch_rs126",
    "make_galaxy",
    "make_grf_sigmoid",
    "make_mixture_hmm",
]
