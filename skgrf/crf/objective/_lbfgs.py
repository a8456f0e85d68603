"""Preconditioned L-BFGS, with an L1 penalty by OWL-QN (Andrew and Gao, 2007).

scipy's has neither. Also, on graphs with loops the risk has small jumps, where belief
propagation changes from one fixed point to another. scipy's line search stops for good
at the first of them, and this one steps over.
"""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.blas import get_blas_funcs

from skgrf._runtime import checkpoint
from skgrf._typing import Floats
from skgrf.crf.objective._risk import Risk, State

# Multiplies a gradient by an estimate of the inverse Hessian.
Preconditioner = Callable[[np.ndarray], np.ndarray]
# Recent changes of the weights and of the gradient, and their inner product.
_History = deque[tuple[np.ndarray, np.ndarray, float]]

_MEMORY = 10
# Above this many weights, the history is kept in single precision. That halves the
# memory traffic, and only affects the direction.
_MANY_WEIGHTS = 2**16
# The preconditioner is made again after this many iterations, then twice as many, ...
_FIRST_REFRESH = 15
_ARMIJO = 1e-4
_MAX_TRIALS = 12
# A rise of up to this share of the risk may be a jump.
_MAX_JUMP = 0.1
# With jumps the gradient need not vanish. So after one, the search also ends once
# `_PATIENCE` iterations have lowered the risk by less than the share `_PLATEAU`.
_PATIENCE, _PLATEAU = 10, 1e-3


class Result(NamedTuple):
    """The best state found, whose risk includes any L1 penalty."""

    state: State
    n_iter: int
    converged: bool


def minimise(
    risk: Risk,
    start: Floats,
    precondition: Callable[[State], Preconditioner],
    tol: float,
    max_iter: int,
    l1: Floats | None = None,
    is_rough: bool = False,
) -> Result:
    """Lower the risk until the next step is expected to gain less than `tol` of it.

    `l1` holds the penalty on the absolute value of each weight. `is_rough` says that
    the preconditioner's scale cannot be trusted, so only the history predicts the gain.
    """

    def evaluate(weights: Floats) -> State:
        checkpoint()
        state = risk(weights)
        if l1 is None:
            return state
        return state._replace(risk=state.risk + float(l1 @ np.abs(weights)))

    dtype: Any = np.float32 if len(start) > _MANY_WEIGHTS else np.float64
    eps = max(np.finfo(design.features.dtype).eps for design in risk.designs)
    history: _History = deque(maxlen=_MEMORY)
    state = best = evaluate(start)
    best_risks, refresh_at, has_jumped = [best.risk], 0, False
    while True:
        n_iter, scale = len(best_risks) - 1, max(best.risk, 1.0)
        if n_iter == refresh_at:
            preconditioner = precondition(state)
            refresh_at = max(2 * n_iter, _FIRST_REFRESH)
        slope = _smallest_subgradient(state, l1)
        move = _two_loop_recursion(-slope.astype(dtype), history, preconditioner)
        if l1 is not None:
            move *= (move * slope < 0) | (state.weights != 0) | (l1 == 0)
        gain = float(slope @ (-move if is_rough else preconditioner(slope))) / 2
        converged = gain <= tol * scale
        if has_jumped and n_iter >= _PATIENCE:
            recent_gain = best_risks[-_PATIENCE - 1] - best.risk
            converged |= recent_gain <= max(tol, _PLATEAU) * scale
        if converged or n_iter >= max_iter:
            return Result(best, n_iter, converged)

        if is_rough and not history:
            move /= max(np.abs(move).max(), 1.0)
        may_jump = risk.targets.structure.has_loops
        reached = _line_search(evaluate, state, slope, move, l1, may_jump)
        if reached is None and not history:
            # Close to the minimum, rounding hides any further gain.
            return Result(best, n_iter, gain <= max(10 * eps, 1e-12) * scale)
        if reached is None:  # start afresh from the best state
            history.clear()
            state, refresh_at = best, n_iter
            continue
        step = (reached.weights - state.weights).astype(dtype)
        change = (reached.gradient - state.gradient).astype(dtype)
        if l1 is not None:  # only the curvature among the free weights matters
            change *= step != 0
        if reached.risk >= state.risk:
            has_jumped = True
        elif (product := float(step @ change)) > 0:
            history.append((step, change, product))
        state, best = reached, reached if reached.risk <= best.risk else best
        best_risks.append(best.risk)


def _smallest_subgradient(state: State, l1: Floats | None) -> Floats:
    if l1 is None:
        return state.gradient
    slope = state.gradient + l1 * np.sign(state.weights)
    return slope - np.clip(slope, -l1, l1) * (state.weights == 0)


def _two_loop_recursion(
    vector: np.ndarray, history: _History, preconditioner: Preconditioner
) -> Floats:
    """Multiply `vector`, which is overwritten, by the estimated inverse Hessian."""
    axpy, alphas = get_blas_funcs("axpy", [vector]), []
    for step, change, product in reversed(history):
        alphas.append(step @ vector / product)
        vector = axpy(change, vector, a=-alphas[-1])
    vector = preconditioner(vector)
    if history:
        _, change, product = history[-1]
        vector *= product / (change @ preconditioner(change))
    for (step, change, product), alpha in zip(history, reversed(alphas), strict=True):
        vector = axpy(step, vector, a=alpha - change @ vector / product)
    return vector.astype(np.float64, copy=False)


def _line_search(
    evaluate: Callable[[Floats], State],
    start: State,
    slope: Floats,
    move: Floats,
    l1: Floats | None,
    may_jump: bool,
) -> State | None:
    """Backtrack along `move`, which is overwritten. No penalised weight crosses 0."""
    largest_jump = _MAX_JUMP * start.risk
    for _ in range(_MAX_TRIALS):
        weights, fall = start.weights + move, -float(slope @ move)
        if l1 is not None:
            weights *= (weights * start.weights >= 0) | (l1 == 0)
        state = evaluate(weights)
        rise = state.risk - start.risk
        if rise < -_ARMIJO * fall:
            return state
        # A convex risk rises by at most its final slope, so a larger rise is a jump.
        if may_jump and max(float(state.gradient @ move), 0) < rise < largest_jump:
            return state
        move *= np.clip(fall / (2 * (rise + fall)), 0.1, 0.5)
    return None
