"""The Gaussian random field and its posterior. `skgrf` exports the public names."""

from skgrf.posterior._covariance import Covariance, first_best
from skgrf.posterior._leave_one_out import LeftOut, Removal, removals
from skgrf.posterior._low_rank import LowRankCovariance
from skgrf.posterior._posterior import Posterior
from skgrf.posterior._prior import Prior, make_prior
