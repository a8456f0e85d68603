"""The field of a pool whose labels are measurements."""

from typing import Any, NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.grf.fields._targets import TargetField
from skgrf.posterior import Covariance, LeftOut, LowRankCovariance
from skgrf.stack import Features, Trend, fit_average, fit_variances

# Catching up with more new labels than this is slower than starting afresh.
_MAX_UPDATES = 100


class _Fit(NamedTuple):
    """What follows from the labels, in units of their standard deviation."""

    linear: Any  # the trend under the field, if any
    members: dict[str, tuple[str, Any]]
    residuals: Floats  # the field's targets
    weights: Floats  # the field's, and then the members'


class RegressionField(TargetField):
    """A linear trend plus a field on its residuals, averaged with other trends."""

    def __init__(
        self, graph: Any, pool: Any, features: Features | None, seed: int, **model: Any
    ) -> None:
        super().__init__(graph, pool, features, seed, **model)
        self._trend = None if features is None else Trend(features, seed)
        self._basis: tuple[Floats, float] | None = None
        self._picking: LowRankCovariance | None = None

    @property
    def covariance(self) -> Covariance:
        """The covariance that strategies read: in a table, the trend's."""
        if self._trend is None or self.network is not None:
            return self.posterior.covariance
        return self._cached("covariance", self._trend_covariance)

    @property
    def predictions(self) -> Floats:
        return self.outputs

    @property
    def weights(self) -> dict[str, float]:
        fit = self._fit
        return dict(zip(["field", *fit.members], fit.weights.tolist(), strict=True))

    @property
    def means(self) -> Floats:
        return self._cached("means", self._means)

    @property
    def level(self) -> Floats:
        return self._fit.residuals.mean(axis=0)

    def views(self, X: Any) -> dict[str, Any]:
        assert self._trend is not None
        return self._trend.extend(super().views(X))

    def pool_rows(self, means: Floats, views: dict[str, Any] | None) -> Floats:
        fit, result = self._fit, means
        if self._trend is not None and views is not None:
            line = 0 if fit.linear is None else fit.linear.predict(views["linear"])
            result = fit.weights[0] * (means + line)
            for weight, (view, model) in zip(
                fit.weights[1:], fit.members.values(), strict=True
            ):
                result += weight * model.predict(views[view]) if weight else 0
        return self.targets.mean() + self._unit * result

    def left_out(self) -> Floats:
        places = np.arange(len(self.labeled))
        unseen = self._unseen(self._fit, places, self._leave_out(places))
        return self.targets.mean() + self._unit * unseen @ self._fit.weights[:, None]

    def node_variances(self, nodes: Ints) -> Floats:
        """Return the uncalibrated variance of a new label at `nodes`."""
        if self._trend is not None:
            views = {name: rows[nodes] for name, rows in self._trend.pool.items()}
            return self.row_variances(views)
        variances = self.posterior.covariance.variances(nodes) + self.prior.noise
        return variances[:, None]

    def row_variances(self, views: dict[str, Any]) -> Floats:
        """Return the same for rows of features."""
        each = [model.variances(views[view]) for view, model in self._processes()]
        return np.mean(each, axis=0)

    def deviations(self, variances: Floats) -> Floats:
        """Turn uncalibrated variances into standard deviations, in the labels' unit."""
        if not self._unit:  # nothing says how much labels vary
            return np.full(len(variances), np.inf)
        slope, floor = self._cached("calibration", self._calibrate)
        # Where no label reaches, the prediction is the labels' mean.
        is_lost = np.isinf(variances)
        fitted = slope * np.where(is_lost, 0, variances) + floor
        n = len(self.labeled)
        return self._unit * np.sqrt(np.where(is_lost, (n + 1) / (n - 1), fitted))[:, 0]

    @property
    def _pool(self) -> dict[str, Any] | None:
        return None if self._trend is None else self._trend.pool

    @property
    def _unit(self) -> float:
        return float(self.targets.std()) if np.ptp(self.targets) else 0.0

    @property
    def _standard(self) -> Floats:
        # Rounded, or the last bits of a rescaled y would break the trees' ties.
        return np.round((self.targets - self.targets.mean()) / (self._unit or 1.0), 8)

    @property
    def _fit(self) -> _Fit:
        return self._cached("fit", self._fit_members)

    @property
    def _judging(self) -> LeftOut:
        return self._cached("judging", lambda: self._leave_out(self._judged))

    def _set_targets(self) -> None:
        # The residuals all change with every label, so there is no mean to update.
        self._posterior.set_targets(self.labeled, np.empty((len(self.labeled), 0)))

    def _means(self) -> Floats:
        centred = self._fit.residuals - self.level
        return self.level + self.posterior.mean_given(self.labeled, centred)

    def _fit_members(self) -> _Fit:
        targets = self._standard
        if self._trend is None:
            return _Fit(None, {}, targets, np.ones(1))
        linear = self._trend.fit_linear(self.labeled, targets)
        members = self._trend.fit_members(self.labeled, targets)
        fits = [_Fit(linear, members, targets - linear.fitted, np.empty(0))]
        has_links = self.network is not None
        if has_links:  # they may know what the features do not
            fits.append(_Fit(None, members, targets, np.empty(0)))
        judged = self._judged
        errors = [
            self._unseen(f, judged, self._judging) - targets[judged] for f in fits
        ]
        best = int(np.argmin([np.sum(each[:, 0] ** 2) for each in errors]))
        return fits[best]._replace(weights=fit_average(errors[best], has_links))

    def _unseen(self, fit: _Fit, places: Ints, left_out: LeftOut) -> Floats:
        """Return each member's left-out predictions, as a column."""
        own = left_out.means(fit.residuals)
        if fit.linear is not None:
            own += fit.linear.left_out[places]
        others = [model.left_out[places] for _, model in fit.members.values()]
        return np.hstack([own, *others])

    def _processes(self) -> list[tuple[str, Any]]:
        members = self._fit.members.values()
        return [each for each in members if hasattr(each[1], "variances")]

    def _calibrate(self) -> tuple[float, float]:
        fit, judged = self._fit, self._judged
        unseen = self._unseen(fit, judged, self._judging) @ fit.weights
        variances = self._judging.variances
        if self._trend is not None:
            each = [model.left_out_variances for _, model in self._processes()]
            variances = np.mean(each, axis=0)[judged, 0]
        return fit_variances(unseen - self._standard[judged, 0], variances)

    def _trend_covariance(self) -> Covariance:
        assert self._trend is not None
        self._basis = self._basis or self._trend.basis()
        old, is_new = self._picking, np.zeros(len(self.prior.delta), bool)
        is_new[self.labeled] = True
        if old is None or (old.observed > is_new).any() or (
            (is_new > old.observed).sum() > _MAX_UPDATES
        ):  # fmt: skip
            new = LowRankCovariance(self.prior, *self._basis, self.labeled)
        else:
            new = old.copy()
            for node in np.flatnonzero(is_new > old.observed):
                new.observe(int(node))
        self._picking = new
        return new
