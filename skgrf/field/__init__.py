"""The Gaussian random field and its posterior. `skgrf` exports the public names."""

from skgrf.field._covariance import Covariance
from skgrf.field._leave_one_out import Removal, removals
from skgrf.field._left_out import LeftOut
from skgrf.field._low_rank import LowRankCovariance
from skgrf.field._posterior import Posterior
from skgrf.field._prior import Prior, make_prior
from skgrf.field._ties import first_best

__all__ = [
    "Covariance",
    "LeftOut",
    "LowRankCovariance",
    "Posterior",
    "Prior",
    "Removal",
    "first_best",
    "make_prior",
    "removals",
]
