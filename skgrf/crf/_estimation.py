"""Re-estimating the weights of the selected cliques, by preconditioned L-BFGS."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from skgrf._typing import Floats
from skgrf.crf._preconditioner import Preconditioner
from skgrf.crf._risk import Risk, State

# Iterations before the curvature is first measured again; it doubles each time.
_FIRST_RUN = 15


class Estimate(NamedTuple):
    """The outcome of a re-estimation."""

    state: State
    n_iter: int
    converged: bool


def estimate(
    risk: Risk, state: State, tol: float, max_iter: int, rng: np.random.RandomState
) -> Estimate:
    """Lower the risk until the fall that Newton's step promises is `tol` of it."""
    n_iter, length = 0, _FIRST_RUN
    while True:
        run = _Run(risk, state, rng)
        n_iter += run.descend(tol, min(length, max_iter - n_iter))
        stalled, state = run.best is state, run.best
        if run.is_within(tol) or stalled or n_iter >= max_iter:
            # Rounding stops the line search near the minimum; that is no failure.
            rounding = 10 * max(np.finfo(basis.dtype).eps for basis in risk.bases)
            return Estimate(state, n_iter, run.is_within(max(tol, rounding)))
        length *= 2


class _Run:
    """L-BFGS under one preconditioner. It keeps the best state, so risk never rises."""

    def __init__(self, risk: Risk, start: State, rng: np.random.RandomState) -> None:
        self.risk, self.start, self.best = risk, start, start
        self.preconditioner = Preconditioner(risk, start, rng)
        self.slope = self.preconditioner.gradient(start.gradients)
        # L-BFGS-B first tries a move of length one: make that Newton's step.
        self.unit = float(np.linalg.norm(self.slope))

    def is_within(self, tol: float) -> bool:
        return bool(self.slope @ self.slope / 2 <= tol * max(self.best.risk, 1.0))

    def descend(self, tol: float, max_iter: int) -> int:
        def stop_if_converged(intermediate_result: Any) -> None:
            if self.is_within(tol):
                raise StopIteration

        if self.is_within(tol):
            return 0
        return minimize(
            self._evaluate,
            np.zeros(len(self.slope)),
            jac=True,
            method="L-BFGS-B",
            callback=stop_if_converged,
            options={"maxiter": max_iter, "ftol": 0.0, "gtol": 0.0, "maxls": 12},
        ).nit

    def _evaluate(self, move: Floats) -> tuple[float, Floats]:
        state = self.start
        if move.any():
            changes = self.preconditioner.step(move * self.unit)
            state = self.risk(list(map(np.add, state.weights, changes)))
        slope = self.preconditioner.gradient(state.gradients)
        if state.risk < self.best.risk:
            self.best, self.slope = state, slope
        return state.risk, slope * self.unit
