"""What the loop needs of each kind of estimator."""

from typing import Any

from skgrf.active.adapters._adapter import Model
from skgrf.active.adapters._field import FieldAdapter
from skgrf.active.adapters._pipelines import check_steps, last_step, unlabeled_features
from skgrf.active.adapters._refit import RefitModel
from skgrf.active.adapters._rows import count_rows
from skgrf.active.adapters._sequences import SequenceModel
from skgrf.active.adapters._targets import (
    TargetFieldModel,
    TargetModel,
    TargetRefitModel,
)
from skgrf.active.adapters._wrappers import (
    innermost,
    is_frozen,
    missing_label_of,
    task_of,
    unwrapped,
    warn_of_lost_training,
)
from skgrf.crf import KernelCRF, is_example_list

__all__ = [
    "FieldAdapter",
    "Model",
    "TargetModel",
    "count_rows",
    "innermost",
    "last_step",
    "make_model",
    "missing_label_of",
    "task_of",
    "warn_of_lost_training",
]


def make_model(estimator: Any, X: Any) -> Model:
    """Wrap an unfitted or frozen estimator, which the model then owns, and its pool."""
    frozen = is_frozen(estimator)
    last = innermost(estimator) if frozen else last_step(estimator)
    is_field = hasattr(last, "fit_pool") and not frozen
    check_steps(estimator, is_refitted=not (is_field or frozen))
    if task_of(estimator) != "classification":
        return (TargetFieldModel if is_field else TargetRefitModel)(estimator, X)
    if is_field:
        return FieldAdapter(estimator, X)
    if isinstance(last, KernelCRF):
        features = unlabeled_features(unwrapped(estimator), X)
        if last.sequence_column is not None or is_example_list(features):
            return SequenceModel(estimator, X, features)
    return RefitModel(estimator, X)
