"""A change of variables under which the risk's Hessian is near the identity."""

import numpy as np

from skgrf._typing import Floats
from skgrf.crf.cliques._curvature import sample_rows, variances, whitening
from skgrf.crf.cliques._risk import EDGE, VERTEX, Risk, State


class Preconditioner:
    """A linear map from a flat vector of new variables to a change of all weights."""

    def __init__(self, risk: Risk, state: State, rng: np.random.RandomState) -> None:
        self._shapes = [weights.shape for weights in state.weights]
        variance = [variances(risk, state, term) for term in range(len(risk.bases))]
        self._terms = [_Term(risk, t, each, rng) for t, each in enumerate(variance)]
        has_both = len(risk.bases) > EDGE and risk.bases[VERTEX].features[0, 0] != 0
        self._shift = _InterceptShift(risk, variance[VERTEX]) if has_both else None

    def step(self, move: Floats) -> list[Floats]:
        """Turn a move in the new variables into a change of each term's weights."""
        *parts, rest = np.split(move, np.cumsum([a * b for a, b in self._shapes]))
        changes = [
            term.step(part.reshape(shape))
            for term, part, shape in zip(self._terms, parts, self._shapes, strict=True)
        ]
        if self._shift:
            intercept, transitions = self._shift.step(rest)
            changes[VERTEX][0] += intercept
            changes[EDGE][0] += transitions
        return changes

    def gradient(self, gradients: list[Floats]) -> Floats:
        """Apply the adjoint of `step`."""
        parts = [t.gradient(g) for t, g in zip(self._terms, gradients, strict=True)]
        if self._shift:
            parts.append(self._shift.gradient(gradients[VERTEX][0], gradients[EDGE][0]))
        return np.concatenate([part.ravel() for part in parts])


class _Term:
    """Whitens one term's weights."""

    def __init__(
        self, risk: Risk, term: int, variance: Floats, rng: np.random.RandomState
    ) -> None:
        basis = risk.bases[term]
        sample = sample_rows(basis, variance.mean(axis=1), rng, basis.centres)
        scaled = basis.features.take(sample.rows, axis=1) * sample.scale
        self._rows = whitening(scaled, risk.alpha)
        # Rare labellings have less curvature than the mean.
        totals = variance.sum(axis=0) + risk.alpha * len(basis.features)
        self._columns = np.sqrt(totals.mean() / totals)

    def step(self, move: Floats) -> Floats:
        return self._rows.T @ move.astype(self._rows.dtype) * self._columns

    def gradient(self, gradient: Floats) -> Floats:
        return self._rows @ gradient.astype(self._rows.dtype) * self._columns


class _InterceptShift:
    """Moves that raise a row or column of the transitions and lower the intercept.

    They cancel at vertices of the mean degree, which in a chain is nearly all.
    So the risk is nearly flat along them, and neither term can see that.
    """

    def __init__(self, risk: Risk, variance: Floats) -> None:
        n, k = variance.shape
        degrees = np.array(
            [np.bincount(e, minlength=n) for e in risk.structure.edges.T]
        )
        if risk.symmetric:
            degrees = np.tile(degrees.mean(axis=0), (2, 1))
        self._mean_degree = degrees.mean(axis=1)
        deviations = degrees - self._mean_degree[:, None]
        curvature = deviations**2 @ variance + risk.alpha * k
        self._scale = curvature**-0.5

    def step(self, move: Floats) -> tuple[Floats, Floats]:
        effects = move.reshape(2, -1) * self._scale
        return -self._mean_degree @ effects, np.add.outer(*effects).ravel()

    def gradient(self, intercept: Floats, transitions: Floats) -> Floats:
        table = transitions.reshape(len(intercept), -1)
        sums = np.array([table.sum(axis=1), table.sum(axis=0)])
        return (sums - np.outer(self._mean_degree, intercept)) * self._scale
