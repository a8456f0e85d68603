"""The field of a pool whose rows may have any number of tags."""

import numpy as np

from skgrf._typing import Floats
from skgrf.grf.fields._targets import TargetField
from skgrf.posterior import LeftOut
from skgrf.stack import Labels, TagCombiner, fit_threshold


class TagField(TargetField):
    """One posterior has a column for each tag, so the graph is factorised once."""

    @property
    def threshold(self) -> float:
        """The probability above which a tag is predicted."""
        left_out = self._validation
        at = left_out.positions
        labels = self.targets[at], self._given_weights[at]
        return self._cached(
            "threshold", lambda: fit_threshold(self._predict(left_out), *labels)
        )

    @property
    def predictions(self) -> Floats:
        return (self.outputs > self.threshold).astype(np.float64)

    @property
    def doubt(self) -> Floats | None:
        if not self.targets.size:
            return None
        # Divided by a row's usual number of tags, to be like a Gini impurity.
        n_tags = max(self.targets.sum(axis=1).mean(), 1)
        return np.einsum("nk,nk->n", self.outputs, 1 - self.outputs) / n_tags

    def _set_targets(self) -> None:
        # The column of ones tells how much of a mean is left to the tags' shares. To
        # subtract those here would change every target with every label.
        targets = np.c_[self.targets, np.ones(len(self.labeled))]
        self._posterior.set_targets(self.labeled, targets, self._given_weights)

    def _means(self) -> Floats:
        mean = self.posterior.mean
        return mean[:, :-1] + (1 - mean[:, -1:]) * self.level

    def _left_out_means(self, left_out: LeftOut) -> Floats:
        return left_out.means(self.targets)

    def _combiner(self) -> TagCombiner:
        unlabeled = np.delete(self.means, self.labeled, axis=0)
        means = np.vstack([unlabeled, self._left_out_means(self._validation)])
        labels = Labels(
            self.labeled, self.targets, self.targets, self.names, self._given_weights
        )
        return TagCombiner(labels, np.sqrt(np.mean((means - self.level) ** 2)))
