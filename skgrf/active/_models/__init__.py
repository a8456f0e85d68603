"""What the loop needs of each kind of estimator."""

from typing import Any

from sklearn.base import clone

from skgrf.active._models._field import FieldModel
from skgrf.active._models._model import Model
from skgrf.active._models._pipelines import last_step, unlabeled_features
from skgrf.active._models._refit import RefitModel
from skgrf.active._models._rows import count_rows
from skgrf.active._models._sequences import SequenceModel
from skgrf.crf import KernelCRF, is_example_list

__all__ = ["FieldModel", "Model", "count_rows", "last_step", "make_model"]


def make_model(estimator: Any, X: Any) -> Model:
    """Wrap an unfitted estimator, which the model then owns, and its pool."""
    last = last_step(estimator)
    if hasattr(last, "fit_pool"):
        return FieldModel(estimator, X)
    if isinstance(last, KernelCRF):
        features = unlabeled_features(clone(estimator), X)
        if last.sequence_column is not None or is_example_list(features):
            return SequenceModel(estimator, X, features)
    return RefitModel(estimator, X)
