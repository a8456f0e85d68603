"""The field of a pool whose labels are measurements."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skgrf._typing import Floats
from skgrf.grf.fields._targets import TargetField
from skgrf.posterior import Covariance, LeftOut, LowRankCovariance
from skgrf.stack import (
    GaussianProcess,
    Labels,
    LinearRidge,
    Member,
    NumberCombiner,
    View,
    fit_variances,
)

# Catching up with more new labels than this is slower than starting afresh.
_MAX_UPDATES = 100


class RegressionField(TargetField):
    """A linear trend plus a field on its residuals, averaged with other trends.

    `means` and `level` are those of the residuals, in the labels' standard deviations.
    """

    _unsaved = ("_last_covariance",)
    _last_covariance: tuple[LowRankCovariance, Floats] | None = None  # and its weights

    @property
    def covariance(self) -> Covariance:
        """The covariance that strategies read: in a table, a Gaussian process's."""
        if self.stack.features is None or self.network is not None:
            return self.posterior.covariance
        return self._cached("covariance", self._process_covariance)

    @property
    def level(self) -> Floats:
        return np.average(self._residuals(self._trend), 0, self._given_weights)

    @property
    def unit(self) -> float:
        """The labels' standard deviation."""
        return self._labels.moments[1]

    def predict_rows(self, means: Floats, X: Any) -> Floats:
        if (trend := self._trend) is not None:
            means = means + trend.predict(trend.view.transform(X))
        return super().predict_rows(means, X)

    def process_variances(self, rows_in: Callable[[View], Any]) -> Floats:
        """Return the Gaussian processes' mean variance at ``rows_in(view)``."""
        processes = _processes(self.fitted.members)
        return np.mean([p.variances(rows_in(p.view))[:, 0] for p in processes], axis=0)

    def deviations(self, variances: Floats) -> Floats:
        """Turn uncalibrated variances into standard deviations, in the labels' unit."""
        slope, noise = self._cached("calibration", self._calibrate)
        # Where no label reaches, the prediction is the labels' mean.
        is_lost, n = np.isinf(variances), len(self.labeled)
        fitted = slope * np.where(is_lost, 0, variances) + noise
        return self.unit * np.sqrt(np.where(is_lost, (n + 1) / (n - 1), fitted))

    @property
    def _labels(self) -> Labels:
        y = self.targets
        labels = Labels(self.labeled, y, y[:, 0], self.names, self._given_weights)
        mean, std = labels.moments
        # Rounded, or the last bits of a rescaled y would break the trees' ties.
        standard = np.round((y - mean) / std, 8) if np.ptp(y) else 0 * y
        return labels._replace(targets=standard)

    @property
    def _trend(self) -> LinearRidge | None:
        return self._cached("trend", self._fit_trend)

    def _set_targets(self) -> None:
        # The residuals all change with every label, so there is no mean to update.
        self._posterior.set_targets(
            self.labeled, self.targets[:, :0], self._given_weights
        )

    def _means(self) -> Floats:
        centred = self._residuals(self._trend) - self.level
        return self.level + self.posterior.mean_given(self.labeled, centred)

    def _own(self) -> Floats:
        trend = self._trend
        return self.means + trend.predict(trend.view.pool) if trend else self.means

    def _left_out_means(self, left_out: LeftOut) -> Floats:
        return self._left_out_with(self._trend, left_out)

    def _combiner(self) -> NumberCombiner:
        return NumberCombiner(self._labels, has_links=self.network is not None)

    def _fit_trend(self) -> LinearRidge | None:
        if self.stack.features is None:
            return None
        trend = LinearRidge(_processes(self.stack.members)[0].view)
        trend.fit(self._labels, self.stack.seed)
        if self.network is None:
            return trend
        # The links may know more than the features, which then only add noise.
        left_out, truth = self._validation, self._labels.targets
        roots = np.sqrt(self._given_weights[left_out.positions, None])
        return min(
            (trend, None),
            key=lambda each: np.linalg.norm(
                roots
                * (self._left_out_with(each, left_out) - truth[left_out.positions])
            ),
        )

    def _residuals(self, trend: LinearRidge | None) -> Floats:
        fitted = trend.predict(trend.view.pool[self.labeled]) if trend else 0
        return self._labels.targets - fitted

    def _left_out_with(self, trend: LinearRidge | None, left_out: LeftOut) -> Floats:
        means = left_out.means(self._residuals(trend))
        return means + trend.left_out[left_out.positions] if trend else means

    def _calibrate(self) -> tuple[float, float]:
        sample, variances = self._validation.positions, self._validation.variances
        if processes := _processes(self.fitted.members):
            variances = np.mean([p.left_out_variances[sample, 0] for p in processes], 0)
        errors = self._predict(self._validation) - self.targets[sample]
        return fit_variances(errors[:, 0] / self.unit, variances, bool(processes))

    def _process_covariance(self) -> Covariance:
        weights = self.label_weights
        if self._last_covariance is None:
            basis = _processes(self.stack.members)[0].prior_basis(self.stack.seed)
            new = LowRankCovariance(self.prior, *basis, weights)
        else:
            old, old_weights = self._last_covariance
            changed = np.flatnonzero(weights != old_weights)
            if old.observed[changed].any() or len(changed) > _MAX_UPDATES:
                new = LowRankCovariance(self.prior, old.basis, old.prior.noise, weights)
            else:
                new = old.copy()
                for node in changed.tolist():
                    new.observe(node, None, weights[node])
        self._last_covariance = new, weights
        return new


def _processes(members: dict[str, Member]) -> list[GaussianProcess]:
    return [each for each in members.values() if isinstance(each, GaussianProcess)]
