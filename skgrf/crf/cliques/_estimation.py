"""Re-estimating the weights of the selected cliques, by preconditioned L-BFGS.

On graphs with loops the risk has small jumps, where belief propagation changes from
one fixed point to another on some example. scipy's line search stops for good at the
first of them, so this one steps over.
"""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from skgrf._typing import Floats
from skgrf.crf.cliques._preconditioner import Preconditioner
from skgrf.crf.cliques._risk import Risk, State

# Iterations before the curvature is first measured again; it doubles each time.
_FIRST_RUN = 15
_MEMORY = 10
_ARMIJO = 1e-4
_MAX_TRIALS = 12
_MAX_JUMP = 0.1
# Bethe's risk jumps where belief propagation changes its fixed point, so the gradient
# need not vanish. After a jump, the search also ends once `_PATIENCE` iterations have
# lowered the risk by less than the share `_PLATEAU`.
_PATIENCE, _PLATEAU = 10, 1e-3


class Estimate(NamedTuple):
    """The outcome of a re-estimation."""

    state: State
    n_iter: int
    converged: bool


class _Iterate(NamedTuple):
    state: State
    predicted_fall: float  # in risk, from Newton's step: half the squared decrement
    jumped: bool


def estimate(
    risk: Risk, state: State, tol: float, max_iter: int, rng: np.random.RandomState
) -> Estimate:
    """Lower the risk until the fall still to come is about `tol` of it.

    The best state met is returned, so the risk never rises.
    """
    rounding = 10 * max(np.finfo(basis.dtype).eps for basis in risk.bases)
    best, best_risks, length, has_jumped = state, [state.risk], _FIRST_RUN, False
    while True:
        steps = _descend(risk, best, Preconditioner(risk, best, rng))
        for count, (state, predicted_fall, jumped) in enumerate(
            islice(steps, length + 1)
        ):
            has_jumped |= jumped
            best = state if state.risk <= best.risk else best
            if count:
                best_risks.append(best.risk)
            n_iter, scale = len(best_risks) - 1, max(best.risk, 1.0)
            is_flat = n_iter >= _PATIENCE and (
                best_risks[-_PATIENCE - 1] - best.risk <= max(tol, _PLATEAU) * scale
            )
            converged = predicted_fall <= tol * scale or (has_jumped and is_flat)
            if converged or n_iter >= max_iter:
                return Estimate(best, n_iter, converged)
        if not count:
            # Close to the minimum, rounding hides any further fall.
            return Estimate(best, n_iter, predicted_fall <= rounding * scale)
        length *= 2


def _descend(
    risk: Risk, state: State, preconditioner: Preconditioner
) -> Iterator[_Iterate]:
    """Yield `state`, then each iterate until no step lowers the risk."""
    pairs: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    slope, jumped = preconditioner.gradient(state.gradients), False
    while True:
        yield _Iterate(state, float(slope @ slope) / 2, jumped)
        move = -_inverse_hessian_times(slope, pairs)
        found = _search(risk, state, preconditioner.step(move), -float(slope @ move))
        if found is None:
            return
        step, reached = found
        jumped, state = reached.risk >= state.risk, reached
        change = preconditioner.gradient(state.gradients) - slope
        slope = slope + change
        if not jumped and move @ change > 0:
            pairs.append((step * move, change))


def _inverse_hessian_times(
    slope: Floats, pairs: deque[tuple[Floats, Floats]]
) -> Floats:
    """Run the two-loop recursion of L-BFGS."""
    result, shares = slope.copy(), []
    for move, change in reversed(pairs):
        shares.append(move @ result / (move @ change))
        result -= shares[-1] * change
    if pairs:
        move, change = pairs[-1]
        result *= move @ change / (change @ change)
    for (move, change), share in zip(pairs, reversed(shares), strict=True):
        result += (share - change @ result / (move @ change)) * move
    return result


def _search(
    risk: Risk, start: State, direction: list[Floats], fall: float
) -> tuple[float, State] | None:
    """Backtrack along `direction`, in which the risk starts to fall at rate `fall`."""
    step = 1.0
    for _ in range(_MAX_TRIALS):
        state = risk(
            [w + step * d for w, d in zip(start.weights, direction, strict=True)]
        )
        rise = state.risk - start.risk
        if rise < -_ARMIJO * step * fall:
            return step, state
        # A convex risk rises by at most step * rate, so a larger rise is a jump.
        rate = sum(map(np.vdot, state.gradients, direction))
        is_jump = max(step * rate, 0) < rise < _MAX_JUMP * start.risk
        if is_jump and risk.structure.has_loops:
            return step, state
        step *= np.clip(step * fall / (2 * (rise + step * fall)), 0.1, 0.5)
    return None
