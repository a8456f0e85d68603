"""Compiling the kernels that later labels will need, while the person waits anyway."""

from functools import cache

import numpy as np
from scipy.sparse import diags_array

from skgrf._runtime import is_small, largest_small, progress
from skgrf.grf.fields._base import BaseField
from skgrf.grf.fields._classes import Field
from skgrf.grf.fields._stacked import StackedField


def warm_up(field: BaseField) -> None:
    """Compile or load all that labels could ask of `field`, by labelling a toy."""
    n_nodes, solver = len(field.prior.delta), field.posterior.covariance.solver
    if solver.is_compiled:
        with progress("Compiling", None, ""):
            solver.compile()
            if isinstance(field, StackedField):
                field.stack.compile()
            # The toy must be large if the field is, to take the same turns.
            _label_a_path(3 if is_small(n_nodes) else largest_small() + 3, solver.name)


@cache
def _label_a_path(n_nodes: int, solver: str) -> None:
    path = diags_array([np.ones(n_nodes - 1)] * 2, offsets=[1, -1])
    field = Field(path, delta=1, solver=solver)
    codes = field.codes.copy()
    codes[:2] = 0, 1
    field.set_labels([0, 1], codes)
    field.compute_probabilities()
    field.left_out(np.arange(2))
    covariance = field.covariance
    if solver == "direct":
        covariance.best_sum(np.arange(n_nodes))
        covariance.observe_best_sums(np.arange(n_nodes), 0)
    covariance.sums()
    covariance.observe(2)
