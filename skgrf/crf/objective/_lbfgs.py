"""L-BFGS for many weights, with an L1 penalty by OWL-QN (Andrew and Gao, 2007)."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import saxpy, sdot

from skgrf._typing import Floats

_MEMORY = 8
_ARMIJO = 1e-4
_MAX_TRIALS = 30
# The iterations for which a guess at the curvature is kept.
_REFRESH = 10


class Point(NamedTuple):
    """The smooth part of the risk at some weights."""

    weights: Floats
    value: float
    gradient: Floats
    # Returns a guess at the inverse of the second derivative in each weight.
    scales: Callable[[], Floats]


class Step(NamedTuple):
    """An iterate, its whole risk, and the fall that the next step promises."""

    weights: Floats
    risk: float
    predicted_fall: float


def descend(
    smooth: Callable[[Floats], Point], start: Floats, l1: Floats | None
) -> Iterator[Step]:
    """Yield `start`, then each iterate until no step lowers the risk.

    `l1` holds the penalty on each weight's size.
    """
    # Single precision halves the memory traffic, and only shapes the direction.
    pairs: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_MEMORY)
    point, n_steps = smooth(start), 0
    while True:
        if n_steps % _REFRESH == 0:
            scales = point.scales().astype(np.float32)
        slope = _steepest(point, l1)
        move = _direction(slope, pairs, scales)
        if l1 is not None:
            move *= (move * slope < 0) | (point.weights != 0) | (l1 == 0)
        fall = -float(slope @ move)
        yield Step(point.weights, _risk(point, l1), fall / 2)
        if not pairs:
            move /= max(np.abs(move).max(), 1.0)
        reached = _search(smooth, point, slope, move, l1)
        if reached is None:
            return
        moved = (reached.weights - point.weights).astype(np.float32)
        change = (reached.gradient - point.gradient).astype(np.float32)
        if l1 is not None:
            # The curvature that matters is that among the weights that are free.
            change *= moved != 0
        if (product := sdot(moved, change)) > 0:
            pairs.append((moved, change, product))
        point, n_steps = reached, n_steps + 1


def _risk(point: Point, l1: Floats | None) -> float:
    return point.value + (0.0 if l1 is None else float(l1 @ np.abs(point.weights)))


def _steepest(point: Point, l1: Floats | None) -> Floats:
    """Return the smallest subgradient."""
    if l1 is None:
        return point.gradient
    slope = point.gradient + l1 * np.sign(point.weights)
    return slope - np.clip(slope, -l1, l1) * (point.weights == 0)


def _direction(
    slope: Floats,
    pairs: deque[tuple[np.ndarray, np.ndarray, float]],
    scales: np.ndarray,
) -> Floats:
    """Run the two-loop recursion."""
    result, shares = np.negative(slope, dtype=np.float32), []
    for moved, change, product in reversed(pairs):
        shares.append(sdot(moved, result) / product)
        result = saxpy(change, result, a=-shares[-1])
    result *= scales
    if pairs:
        _, change, product = pairs[-1]
        result *= product / sdot(change, change * scales)
    for (moved, change, product), share in zip(pairs, reversed(shares), strict=True):
        result = saxpy(moved, result, a=share - sdot(change, result) / product)
    return result.astype(np.float64)


def _search(
    smooth: Callable[[Floats], Point],
    start: Point,
    slope: Floats,
    move: Floats,
    l1: Floats | None,
) -> Point | None:
    """Backtrack along `move`, which is overwritten. No penalised weight crosses 0."""
    risk = _risk(start, l1)
    for _ in range(_MAX_TRIALS):
        weights, fall = start.weights + move, -float(slope @ move)
        if l1 is not None:
            weights *= (weights * start.weights >= 0) | (l1 == 0)
        if fall <= 0:
            break
        point = smooth(weights)
        rise = _risk(point, l1) - risk
        if rise < -_ARMIJO * fall:
            return point
        move *= np.clip(fall / (2 * (rise + fall)), 0.1, 0.5)
    return None
