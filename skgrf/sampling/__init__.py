"""Exact inference from a simple random sample of a finite population."""

from skgrf.sampling._acceptance import count_acceptable
from skgrf.sampling._frozen import UNKNOWN, FrozenSample
from skgrf.sampling._hypergeometric import Sample, count_interval
from skgrf.sampling._strata import total_interval
