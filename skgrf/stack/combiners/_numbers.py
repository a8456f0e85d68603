"""Numbers are combined by a weighted average."""

import numpy as np

from skgrf._typing import Floats
from skgrf.stack.combiners._combiner import Combiner
from skgrf.stack.features._features import Features
from skgrf.stack.members._estimators import UserRegressor
from skgrf.stack.members._gaussian_process import GaussianProcess
from skgrf.stack.members._member import Labels, Member
from skgrf.stack.members._ridge import KernelRidge
from skgrf.stack.members._trees import RegressionTrees

# The field's weight before any label, beside 1 for each member.
_FIELD_PRIOR = 0.5
# The noise that a model may have missed, as multiples of its median variance.
_NOISE_GRID = 0, 0.25, 1, 4, 16
# A model of features is wrong in ways that it cannot know, so it misses at least this.
_MIN_MISSED = 1


class NumberCombiner(Combiner):
    """With `has_links`, the field starts level with all the members together."""

    user_member = UserRegressor
    sums_to_one = True
    prior_strength = 20.0  # as many labels

    def __init__(self, labels: Labels, has_links: bool) -> None:
        super().__init__(labels)
        self._has_links = has_links

    @staticmethod
    def members(features: Features, seed: int) -> dict[str, Member]:
        members: dict[str, Member] = {
            f"{name}_process": GaussianProcess(view)
            for name, view in features.standardised(seed).items()
        }
        if features.is_wide:  # the process sees only the principal components
            members["ridge"] = KernelRidge(features.centred)
        return members | {"trees": RegressionTrees(features.centred)}

    def prior(self, n_members: int) -> tuple[list[float], list[float]]:
        field = (n_members if self._has_links else _FIELD_PRIOR) if n_members else 1
        return [field / (field + n_members)], [1 / (field + n_members)]

    def loss(
        self, scores: Floats, targets: Floats, counts: Floats, prior_scores: Floats
    ) -> tuple[float, Floats]:
        # Relative to the prior's error, so that a label counts for about 1.
        unit = np.average((prior_scores - targets) ** 2, 0, counts[:, 0]).mean() + 1e-24
        errors = scores - targets
        return np.vdot(errors, counts * errors) / unit, 2 * counts * errors / unit

    def link(self, scores: Floats) -> Floats:
        mean, std = self.labels.moments
        return mean + std * scores


def fit_variances(
    errors: Floats, variances: Floats, has_features: bool = False
) -> tuple[float, float]:
    """Return the likeliest a and b for ``errors ~ N(0, a * variances + b)``.

    Picked rows are further from the other labels than most rows are, so they have
    larger errors. They have larger variances too, which is why a and b carry over.
    """
    is_known = np.isfinite(variances)
    if is_known.sum() < 2:
        return 0.0, float(np.mean(errors**2))
    squares, variances = errors[is_known] ** 2, variances[is_known]
    noises = np.maximum(_NOISE_GRID, has_features * _MIN_MISSED) * np.median(variances)
    totals = variances + noises[:, None]
    scales = (squares / totals).mean(axis=1)
    best = np.argmin(np.log(scales + 1e-300) + np.log(totals).mean(axis=1))
    # The variance of Student's t, since the scale is itself an estimate.
    slope = scales[best] * len(squares) / max(len(squares) - 3, 0.5)
    return float(slope), float(slope * noises[best])
