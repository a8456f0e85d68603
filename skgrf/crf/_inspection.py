"""Reading a fitted `KernelCRF`, also under sklearn-crfsuite's names."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skgrf._parameters import check_count
from skgrf._typing import Floats
from skgrf.crf._prediction import PredictionMixin
from skgrf.crf.kernels._gram import LinearScores
from skgrf.labels import column_index


class InspectionMixin(PredictionMixin):
    """Shows the weights by name, and predictions one sentence at a time."""

    transitions_: Floats

    @property
    def coef_(self) -> Floats:
        """The weight of each feature for each label, under the linear kernel."""
        check_is_fitted(self)
        scores = self._model.vertex.expansion
        if not isinstance(scores, LinearScores):
            raise AttributeError(
                'Features have weights only under kernel="linear". Fit with that.'
            )
        return scores.weights.T

    @property
    def state_features_(self) -> dict[tuple[str, Any], float]:
        """The entries of `coef_` that are not 0, by feature and label."""
        coef, names, classes = self.coef_, self._names(), self.classes_.tolist()
        return {(names[j], classes[i]): float(coef[i, j]) for i, j in np.argwhere(coef)}

    @property
    def transition_features_(self) -> dict[tuple[Any, Any], float]:
        """The entries of `transitions_` that are not 0, by pair of labels."""
        check_is_fitted(self)
        classes = self.classes_.tolist()
        return {
            (classes[i], classes[j]): float(self.transitions_[i, j])
            for i, j in np.argwhere(self.transitions_)
        }

    def strongest_features(self, n: int = 10) -> dict[Any, list[tuple[str, float]]]:
        """List the features with the largest weights for each label.

        It needs the linear kernel.

        Parameters
        ----------
        n : int, default=10
            The most features for a label. Only positive weights are listed.

        Returns
        -------
        features : dict
            For each label, pairs of a name and a weight, the largest first.
        """
        check_count("n", n, 1)
        coef, names = self.coef_, self._names()
        return {
            label: [
                (names[j], float(row[j]))
                for j in np.argsort(-row, kind="stable")[:n]
                if row[j] > 0
            ]
            for label, row in zip(self.classes_.tolist(), coef, strict=True)
        }

    def predict_single(self, example: Any) -> Any:
        """Return ``predict([example])[0]``."""
        return self.predict([example])[0]

    def predict_marginals(self, X: Any) -> list[list[dict[Any, float]]]:
        """Return `predict_proba` of a list, with a dict by label for each position."""
        marginals, classes = self.predict_proba(X), self.classes_.tolist()
        if not isinstance(marginals, list):
            raise ValueError("X is a table, not a list of examples. Use predict_proba.")
        return [
            [dict(zip(classes, row, strict=True)) for row in each.tolist()]
            for each in marginals
        ]

    def predict_marginals_single(self, example: Any) -> list[dict[Any, float]]:
        """Return ``predict_marginals([example])[0]``."""
        return self.predict_marginals([example])[0]

    def _names(self) -> list[str]:
        if self.vocabulary_ is not None:
            return list(self.vocabulary_)
        numbered = [f"x{j}" for j in range(self.n_features_in_)]
        names = list(getattr(self, "feature_names_in_", numbered))
        if self.sequence_column is not None:
            columns = list(getattr(self, "feature_names_in_", range(len(names))))
            del names[column_index(self.sequence_column, columns)]
        return names
