"""The field of a pool whose rows may have any number of tags."""

from typing import Any

import numpy as np

from skgrf._typing import Floats
from skgrf.grf.fields._targets import TargetField
from skgrf.stack import TagPooling


class TagField(TargetField):
    """One posterior has a column for each tag, so the graph is factorised once."""

    @property
    def pooling(self) -> TagPooling:
        """The members as fitted to the labels, of which there must be one."""
        return self._cached("pooling", self._fit_pooling)

    @property
    def predictions(self) -> Floats:
        return (self.outputs > self.pooling.threshold).astype(np.float64)

    @property
    def weights(self) -> dict[str, float]:
        return self.pooling.weights

    @property
    def means(self) -> Floats:
        return self._cached("means", self._means)

    @property
    def doubt(self) -> Floats | None:
        if not self.targets.size:
            return None
        # As the Gini impurity of classes is, for a row's usual number of tags.
        n_tags = max(self.targets.sum(axis=1).mean(), 1)
        return np.einsum("nk,nk->n", self.outputs, 1 - self.outputs) / n_tags

    def pool_rows(self, means: Floats, views: dict[str, Any] | None) -> Floats:
        return self.pooling.probabilities(means, views)

    def left_out(self) -> Floats:
        places = np.arange(len(self.labeled))
        own = self._leave_out(places).means(self.targets)
        return self.pooling.left_out(places, own)

    def _set_targets(self) -> None:
        # The column of ones tells how much of a mean is left to the tags' shares. To
        # subtract those here would change every target with every label.
        ones = np.ones((len(self.labeled), 1))
        self._posterior.set_targets(self.labeled, np.hstack([self.targets, ones]))

    def _means(self) -> Floats:
        mean = self.posterior.mean
        return mean[:, :-1] + (1 - mean[:, -1:]) * self.level

    def _fit_pooling(self) -> TagPooling:
        judged = self._judged
        left_out = self._leave_out(judged).means(self.targets)
        unseen = np.vstack([np.delete(self.means, self.labeled, axis=0), left_out])
        spread = np.sqrt(np.mean((unseen - self.level) ** 2))
        return TagPooling(
            self._features,
            self.labeled,
            self.targets,
            judged,
            left_out,
            spread,
            self._seed,
        )
