"""Exact inference from random samples of a finite population."""

from skgrf.sampling._acceptance import count_acceptable
from skgrf.sampling._calibration import Calibration
from skgrf.sampling._frozen import UNKNOWN, FrozenSample
from skgrf.sampling._hypergeometric import Sample, count_interval
from skgrf.sampling._plan import Plan, cheapest_plan
from skgrf.sampling._strata import total_interval
from skgrf.sampling._wealth import Wealth, log_factors
