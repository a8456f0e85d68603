"""Looking inside searches, ensembles, calibrators and frozen estimators."""

import warnings
from typing import Any

from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.validation import check_is_fitted

from skgrf.active._tasks import Task
from skgrf.active.adapters._pipelines import last_step, transformers
from skgrf.grf import GraphEstimator, MultiLabelGRFClassifier

_OF_TAGS = MultiLabelGRFClassifier, MultiOutputClassifier, ClassifierChain


def is_frozen(estimator: Any) -> bool:
    """Tell whether the step that predicts is a FrozenEstimator."""
    return isinstance(last_step(estimator), FrozenEstimator)


def innermost(estimator: Any) -> Any:
    """Return the classifier that sees the features. It may be the user's own object."""
    last = last_step(estimator)
    inner = _wrapped(last)
    return last if inner is None else innermost(inner)


def task_of(estimator: Any) -> Task:
    """Return the kind of label that an estimator takes."""
    if is_regressor(estimator):
        return "regression"
    while estimator is not None:
        if isinstance(last := last_step(estimator), _OF_TAGS):
            return "multilabel"
        estimator = _wrapped(last)
    return "classification"


def missing_label_of(estimator: Any) -> Any:
    """Return the `missing_label` parameter, wherever it is, or else "auto"."""
    inner = getattr(innermost(estimator), "missing_label", "auto")
    return getattr(last_step(estimator), "missing_label", inner)


def unwrapped(estimator: Any) -> Pipeline:
    """Return a Pipeline of copies of the transformers on the way to `innermost`."""
    return make_pipeline(*_inner_transformers(estimator, False), "passthrough")


def warn_of_lost_training(given: Any, cloned: Any) -> None:
    """Warn if cloning has dropped what an estimator, or a step of it, had learnt."""
    steps = ([last_step(each), *transformers(each)] for each in (given, cloned))
    for step, twin in zip(*steps, strict=True):
        if _is_fitted(step) and not _is_fitted(twin):
            warnings.warn(
                f"This {type(step).__name__} is already fitted, but the learner starts "
                "afresh from a clone. To keep it as it is, wrap it in "
                "sklearn.frozen.FrozenEstimator. To build on its labels, put their "
                "rows in X and pass y. To start afresh, pass clone(estimator).",
                stacklevel=4,
            )
            return


def _inner_transformers(estimator: Any, within_frozen: bool) -> list[Any]:
    steps = [
        FrozenEstimator(step) if within_frozen and _is_fitted(step) else clone(step)
        for step in transformers(estimator)
    ]
    inner = _wrapped(last_step(estimator))
    if inner is None:
        return steps
    return steps + _inner_transformers(inner, within_frozen or is_frozen(estimator))


def _wrapped(estimator: Any) -> Any:
    """Return the estimator within, or None. Of several, a field is preferred."""
    if isinstance(estimator, GraphEstimator) or not hasattr(estimator, "get_params"):
        return None
    own = estimator.get_params(deep=False)
    members = [own.get("estimator")]
    if isinstance(own.get("estimators"), list):
        members += [each[-1] for each in own["estimators"] if isinstance(each, tuple)]
    members = [each for each in members if hasattr(each, "fit")]
    fields = [each for each in members if isinstance(innermost(each), GraphEstimator)]
    return next(iter(fields or members), None)


def _is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True
