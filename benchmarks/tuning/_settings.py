"""The values to try, and the steps to switch off."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from benchmarks._selection import Setting
from skgrf.grf.balance._balance import _centre
from skgrf.grf.balance._passes import moments
from skgrf.posterior import make_prior
from skgrf.query._adaptive import _SCATTER

_PRIOR, _BALANCE = "skgrf.posterior._prior.", "skgrf.grf.balance._balance."
_SMOOTHING, _ADAPTIVE = "skgrf.grf.balance._smoothing.", "skgrf.query._adaptive."
_MAKE_PRIOR = "skgrf.grf.fields._base.make_prior"


class Constant(NamedTuple):
    """A constant, the values to try beside its own, and the figure that judges them.

    The figure "score" comes from whole runs, and the others from fixed labels.
    """

    name: str
    values: tuple
    figure: str
    is_of_tables: bool = False

    @property
    def settings(self) -> dict[str, Setting]:
        """Each value's setting, with the one that ships first."""
        return {"as is": {}} | {str(each): {self.name: each} for each in self.values}


CONSTANTS = [
    Constant(_PRIOR + "_AUTO_DELTA", (0.001, 0.02), "score"),
    Constant(_PRIOR + "_AUTO_NOISE", (0.1, 1.6), "score"),
    Constant(_ADAPTIVE + "_MIN_DOUBT", (0, 0.2), "score"),
    Constant(_ADAPTIVE + "_SCATTER", (0, 2), "score"),
    Constant("n_explore", (0, 20), "score"),
    Constant("skgrf.graph.neighbors._features._DECAY", (0, 3, 12), "score", True),
    Constant("n_neighbors", (5, 20), "score", True),
    Constant(_BALANCE + "_CONTRAST", (5, 20), "accuracy"),
    Constant(_BALANCE + "_TRUST", (10, 90), "accuracy"),
    Constant(_BALANCE + "_CUT_RATIOS", ((0.3, 0.65), (0.9, 1.25)), "accuracy"),
    Constant(_BALANCE + "_PSEUDO_COUNT", (1.0, 10.0), "accuracy"),
    Constant(_BALANCE + "_DAMPING", (0.0, 0.5), "accuracy"),
    Constant(_BALANCE + "_N_MATCHINGS", (2, 15), "accuracy"),
    Constant(_SMOOTHING + "_LOG_POWER", (-1.6, -0.9), "log likelihood"),
    Constant(_SMOOTHING + "_PER_SUPPORT", (0.15, 0.3), "log likelihood"),
    Constant(_SMOOTHING + "_FLOOR", (0.001, 0.025), "log likelihood"),
    Constant("skgrf.active._survey._MAX_EFFICIENCY", (1, 2, 20), "interval score"),
]


def _by_degree(weights: Any, *others: Any, share: float = 0.005) -> Any:
    return replace(make_prior(weights, *others), delta=share * weights.sum(axis=1))


def _prototype_by_degree(weights: Any, *others: Any) -> Any:
    return _by_degree(weights, *others, share=0.02)


def _prototype_by_mean(weights: Any, *others: Any) -> Any:
    prior = make_prior(weights, *others)
    return replace(prior, delta=np.full(len(prior.delta), 0.02 * prior.mean_degree))


def _one_spread(shares: np.ndarray, mass: np.ndarray) -> tuple:
    level, variance = moments(shares, mass)
    return level, np.full_like(variance, variance.mean())


def _no_purity(*arguments: Any) -> tuple:
    return _centre(*arguments)[0], 0.0


def _unsmoothed(smoother: Any, local: np.ndarray, spare: np.ndarray) -> None:
    pass


def _always_scattered(strategy: Any, state: Any) -> float:
    prior = state.covariance.prior
    return prior.noise + _SCATTER / (prior.beta * prior.mean_degree)


_SCATTERED = {_ADAPTIVE + "AdaptiveSigmaQuery._noise": _always_scattered}
FIRST_PICKS: dict[str, Setting] = {
    "all defaults": {},
    "scatter from the start": _SCATTERED,
    "the same, with less noise": _SCATTERED | {_PRIOR + "_AUTO_NOISE": 0.1},
    "the same, with less easing": _SCATTERED | {_BALANCE + "_CUT_RATIOS": (0.3, 0.65)},
}
_PROTOTYPE = {"sigma": True, "centred": True, "label_noise": 0, "balance": None}
IN_RUNS: dict[str, Setting] = {
    "all defaults": {},
    "no doubt (Σ's picks)": {"sigma": True},
    "no exploring first": {"n_explore": 0},
    "no least doubt": {_ADAPTIVE + "_MIN_DOUBT": 0},
    "no scatter": {_ADAPTIVE + "_SCATTER": 0},
    "no label noise": {"label_noise": 0},
    "no delta for small components": {_MAKE_PRIOR: _by_degree},
    "no balancing at all": {"balance": None},
    "prototype, each node's degree": _PROTOTYPE | {_MAKE_PRIOR: _prototype_by_degree},
    "prototype, mean degree": _PROTOTYPE | {_MAKE_PRIOR: _prototype_by_mean},
}
ON_FIXED_LABELS: dict[str, Setting] = {
    "all defaults": {},
    "no centring or matching": {_BALANCE + "_CUT_RATIOS": (1e9, 2e9)},
    "no scaling by each class's spread": {_BALANCE + "moments": _one_spread},
    "no matching of sizes": {_BALANCE + "_N_MATCHINGS": 0},
    "no easing for a clean cut": {_BALANCE + "_CUT_RATIOS": (-2, -1)},
    "no easing for pure shares": {_BALANCE + "_centre": _no_purity},
    "no smoothing": {_SMOOTHING + "Smoother.smooth": _unsmoothed},
    "no calibration": {
        _SMOOTHING + "_LOG_POWER": 0,
        _SMOOTHING + "_PER_SUPPORT": 0,
        _SMOOTHING + "_FLOOR": 1e-9,
    },
}
# Label noise is there for labels that are not typical of their neighbours, or wrong.
NOISE: dict[str, dict[str, Setting]] = {
    title: {"as is": labels, "0.1": labels | {_PRIOR + "_AUTO_NOISE": 0.1}}
    for title, labels in [
        ("random labels", {"random": True}),
        ("a tenth of the answers wrong", {"wrong": 0.1}),
    ]
}
