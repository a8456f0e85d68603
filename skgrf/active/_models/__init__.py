"""What the loop needs of each kind of estimator."""

from typing import Any

from skgrf.active._models._field import FieldModel
from skgrf.active._models._model import Model
from skgrf.active._models._pipelines import last_step
from skgrf.active._models._refit import RefitModel
from skgrf.grf import GRFClassifier

__all__ = ["FieldModel", "Model", "last_step", "make_model"]


def make_model(estimator: Any, X: Any) -> Model:
    """Wrap an unfitted estimator, which the model then owns, and its pool."""
    if isinstance(last_step(estimator), GRFClassifier):
        return FieldModel(estimator, X)
    return RefitModel(estimator, X)
