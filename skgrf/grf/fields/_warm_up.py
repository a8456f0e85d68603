"""Compiling the kernels that later labels will need, during the first query."""

from functools import cache

import numpy as np
from scipy.sparse import diags_array

from skgrf._runtime import least_like, progress
from skgrf.grf.fields._base import BaseField
from skgrf.grf.fields._classes import Field


def warm_up(field: BaseField) -> None:
    """Compile or load all that labels could ask of `field`, by labelling a path."""
    n_nodes, solver = len(field.prior.delta), field.posterior.covariance.solver
    if solver.is_compiled:
        with progress("Compiling", None, ""):
            solver.compile()
            # A large field needs a large path, so that the numba branches compile.
            _label_a_path(least_like(n_nodes), solver.name)


@cache
def _label_a_path(n_nodes: int, solver: str) -> None:
    path = diags_array([np.ones(n_nodes - 1)] * 2, offsets=[1, -1])
    field = Field(path, delta=1 / n_nodes**2, solver=solver)
    codes = field.codes.copy()
    codes[:2] = 0, 1
    field.set_labels([0, 1], codes)
    field.compute_probabilities()
    codes[-1] = 0
    field.set_labels([0, 1], codes)  # updates the means
    field.left_out(np.arange(2))
    covariance = field.posterior.covariance
    if solver == "direct":
        covariance.best_sum(np.arange(n_nodes))
        covariance.observe_best_sums(np.arange(n_nodes), 0)
    covariance.sums()
    covariance.observe(2)
