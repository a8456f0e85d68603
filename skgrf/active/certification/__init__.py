"""Finishing a pool: labels until its accuracy or recall is proved."""

from skgrf.active.certification._job import Certification, is_sampling
from skgrf.active.certification._start import certifications_of, start_certification
