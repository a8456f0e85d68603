"""Any estimator as the loop needs it: updated with each label, or refitted."""

from typing import Any

from skgrf._parameters import set_seeds
from skgrf.active.adapters._adapter import Adapter
from skgrf.active.adapters._classifier import ClassifierAdapter
from skgrf.active.adapters._field import FieldAdapter, TargetFieldAdapter
from skgrf.active.adapters._pipelines import (
    check_steps,
    fit_transformers,
    last_step,
    transformers,
)
from skgrf.active.adapters._refit import RefitAdapter
from skgrf.active.adapters._rows import count_rows
from skgrf.active.adapters._sequences import SequenceAdapter
from skgrf.active.adapters._targets import MultiOutputAdapter, RegressorAdapter
from skgrf.active.adapters._wrappers import (
    checked_clone,
    innermost,
    is_frozen,
    kind_of,
    unwrapped,
)
from skgrf.crf import KernelCRF, is_example_list
from skgrf.labels import Classes, Numbers, TagSets

# Any other kind of label gets the plain RefitAdapter.
_REFITTED = {
    Classes: ClassifierAdapter,
    Numbers: RegressorAdapter,
    TagSets: MultiOutputAdapter,
}


def adapt(estimator: Any, X: Any, seed: int) -> Adapter:
    """Wrap a pool and an unfitted or frozen estimator, which the adapter then owns."""
    frozen, kind = is_frozen(estimator), kind_of(estimator)
    last = innermost(estimator) if frozen else last_step(estimator)
    is_updated = hasattr(last, "fit_pool") and not frozen
    check_steps(estimator, is_refitted=not (is_updated or frozen))
    for step in transformers(estimator):
        set_seeds(step, seed)
    if is_updated:
        updated = FieldAdapter if kind.one_class_a_row else TargetFieldAdapter
        return updated(estimator, X, seed)
    if isinstance(last, KernelCRF):
        features = fit_transformers(unwrapped(estimator), X, until_labels=True)
        if last.sequence_column is not None or is_example_list(features):
            return SequenceAdapter(estimator, X, seed, features)
    adapters = (each for base, each in _REFITTED.items() if isinstance(kind, base))
    return next(adapters, RefitAdapter)(estimator, X, seed)
