"""Any regressor, and any classifier for each tag, that is refitted."""

from typing import Any

import numpy as np

from skgrf._typing import Floats, Mask
from skgrf.active.adapters._field import TargetFieldAdapter
from skgrf.active.adapters._refit import RefitAdapter
from skgrf.active.adapters._rows import count_rows
from skgrf.active.adapters._wrappers import is_frozen
from skgrf.grf import GRFRegressor, MultiLabelGRFClassifier


class RegressorAdapter(RefitAdapter):
    """The strategies read a field of the same measurements."""

    _field_estimator, _field_adapter = GRFRegressor, TargetFieldAdapter

    def predict(self, X: Any) -> Any:
        return np.ravel(super().predict(X))


class MultiOutputAdapter(RefitAdapter):
    """Fits only to the tags that vary, since few classifiers take one class."""

    _field_estimator, _field_adapter = MultiLabelGRFClassifier, TargetFieldAdapter

    def __init__(self, estimator: Any, X: Any, seed: int) -> None:
        if is_frozen(estimator):
            raise TypeError(
                "A frozen estimator of several tags cannot be used, since it does not "
                "name them. Pass one that is not frozen, and its labels as y."
            )
        super().__init__(estimator, X, seed)

    def predict(self, X: Any) -> Any:
        return self._for_all_tags("predict", X).astype(int)

    def predict_proba(self, X: Any) -> Any:
        has_own = hasattr(self.template, "predict_proba")
        return self._for_all_tags("predict_proba" if has_own else "predict", X)

    @property
    def _can_fit(self) -> bool:
        return self.labels_differ

    @property
    def _varying(self) -> Mask:
        marks = self.answers.encoded
        return (marks != marks[:1]).any(axis=0)

    def _for_all_tags(self, method: str, X: Any) -> Floats:
        estimator = self._predictor()
        result = np.tile(self.answers.encoded[0].astype(float), (count_rows(X), 1))
        if self._can_fit:
            output = getattr(estimator, method)(self._columns(X))
            if isinstance(output, list):  # both classes of each tag
                output = np.column_stack([each[:, 1] for each in output])
            result[:, self._varying] = output
        return result

    def _training_data(self) -> tuple[Any, Any]:
        X, y = super()._training_data()
        return X, y[:, self._varying]
