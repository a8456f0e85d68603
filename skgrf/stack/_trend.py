"""The trend of a measurement in the features: its members, and their weights."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from skgrf._runtime import require_memory
from skgrf._typing import Floats, Ints
from skgrf.stack._cross_validated import RegressionTrees
from skgrf.stack._features import Features
from skgrf.stack._gaussian_process import GaussianProcess
from skgrf.stack._ridge import KernelRidge, LinearRidge

# With more columns than this, the Gaussian process sees the principal components.
_MAX_NARROW = 100
# In standard deviations. A typing error in one cell must not tilt the whole trend.
_CLIP = 4.0
# The field's weight before any label, beside 1 for each other member.
_FIELD_PRIOR = 0.5
# How many labels those weights are worth.
_PRIOR_STRENGTH = 20.0
# The covariance for picks has at most this rank, and about at most so many entries.
_MAX_RANK, _MIN_RANK, _MAX_ENTRIES = 400, 64, 40_000_000
_NARROW, _TREES = ("ranks", "standard"), ("trees",)


class Trend:
    """The members for a pool, which every set of labels is fitted with.

    A narrow table gets two Gaussian processes: on its standardised columns, and on
    their ranks, which straighten skewed ones such as ages and frequencies. A wide one
    gets one on its principal components, and kernel ridge regression on all columns.
    """

    def __init__(self, features: Features, seed: int) -> None:
        self._seed, self._ranks = seed, None
        rows = features.pool["centred"]
        if features.n_features <= _MAX_NARROW:
            rows = _dense(rows)
            self._ranks = (
                QuantileTransformer(n_quantiles=min(len(rows), 1000), random_state=seed)
                .set_output(transform="default")
                .fit(rows)
            )
            self._scalers = [
                StandardScaler().set_output(transform="default").fit(each)
                for each in (self._ranks.transform(rows), rows)
            ]
            self._processes: tuple[str, ...] = _NARROW
        else:
            spreads = np.sqrt(features.pool["leading"].std(axis=0))
            spreads = spreads[: features.pool["whitened"].shape[1]]
            self._spreads = spreads / (np.sqrt(np.mean(spreads**2)) or 1.0)
            self._processes = ("components",)
        self.pool = self.extend(features.pool)

    def extend(self, views: dict[str, Any]) -> dict[str, Any]:
        """Add the Gaussian processes' views to those of `Features`."""
        if self._ranks is None:
            added = {"components": views["whitened"] * self._spreads}
        else:
            rows = _dense(views["centred"])
            added = {
                "ranks": self._scalers[0].transform(self._ranks.transform(rows)),
                "standard": self._scalers[1].transform(rows),
            }
            added = {name: each.clip(-_CLIP, _CLIP) for name, each in added.items()}
        return views | added | {"linear": added[self._processes[0]]}

    def basis(self) -> tuple[Floats, float]:
        """Return Φ, where ΦΦᵀ is the trend's prior covariance, and a label's noise."""
        rows = self.pool["linear"]
        rank = min(max(_MAX_ENTRIES // len(rows), _MIN_RANK), _MAX_RANK)
        require_memory(
            16 * rank * len(rows), "The trend's covariance", "Pick from fewer rows."
        )
        process = GaussianProcess(rows.shape[1])
        features, missed = process.basis(rows, rank, self._seed)
        return features, process.noise + missed

    def fit_linear(self, nodes: Ints, targets: Floats) -> LinearRidge:
        """Return the trend that the field is added to, on the view "linear"."""
        return LinearRidge().fit(self.pool["linear"][nodes], targets)

    def fit_members(self, nodes: Ints, targets: Floats) -> dict[str, tuple[str, Any]]:
        """Return each member's view and model by name, given standardised targets."""
        members: dict[str, tuple[str, Any]] = {
            f"{view}_process": (view, GaussianProcess(self.pool[view].shape[1]))
            for view in self._processes
        }
        if self._ranks is None:
            members["ridge"] = "centred", KernelRidge(self.pool["centred"])
        if len(nodes) > 1:
            members |= {name: ("centred", RegressionTrees()) for name in _TREES}
        for view, model in members.values():
            model.fit(self.pool[view][nodes], targets, self._seed)
        return members


def fit_average(errors: Floats, has_links: bool = False) -> Floats:
    """Return the weights, not negative and of sum 1, with the least squared error.

    `errors` has a row for each left-out label, and a column for each member. The first
    is the field, which in a network starts level with all the others together.
    """
    others = np.ones(errors.shape[1] - 1)
    prior = np.r_[len(others) if has_links else _FIELD_PRIOR, others]
    prior /= prior.sum()
    unit, root = np.sqrt(np.mean((errors @ prior) ** 2)), np.sqrt(_PRIOR_STRENGTH)
    if unit < 1e-12:
        return prior
    # On the simplex the whole loss is a quadratic form. The last row then sets only
    # the length of the solution, and not its direction.
    gaps = root * (np.eye(len(prior)) - prior[:, None])
    system = np.vstack([errors / unit, gaps, np.ones(len(prior))])
    weights = nnls(system, np.r_[np.zeros(len(system) - 1), 1])[0]
    return weights / weights.sum()


def _dense(rows: Any) -> Floats:
    return rows.toarray() if sparse.issparse(rows) else rows
