"""Public data sets, downloaded once and cached, and synthetic ones."""

from skgrf.datasets._grf_sigmoid import make_grf_sigmoid
from skgrf.datasets._hmm import make_galaxy, make_mixture_hmm
from skgrf.datasets._networks import fetch_citeseer, fetch_cora, fetch_dblp
from skgrf.datasets._sequences import fetch_cb513, fetch_ocr_letters, fetch_rs126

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
