"""Looking inside a Pipeline. Any other estimator counts as one with no transformer."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from skgrf._frames import advice_on_text
from skgrf._warnings import warn
from skgrf.active.adapters._rows import count_rows


def last_step(estimator: Any) -> Any:
    """Return the estimator that predicts."""
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    return estimator


def transformers(estimator: Any) -> list[Any]:
    """Return the steps before the last, in order."""
    if not isinstance(estimator, Pipeline):
        return []
    own = [step for _, step in estimator.steps[:-1] if hasattr(step, "transform")]
    return own + transformers(estimator[-1])


def weight_parameter(estimator: Any) -> str | None:
    """Return the argument of `fit` that takes a weight for each label, if any does."""
    if isinstance(estimator, Pipeline):
        inner = weight_parameter(estimator[-1])
        return inner and f"{estimator.steps[-1][0]}__{inner}"
    # An ensemble or a wrapper may have the argument, and members that refuse it.
    parts = [estimator, *estimator.get_params().values()]
    parts = [each for each in parts if hasattr(each, "fit")]
    for name in ("label_weight", "sample_weight"):
        if all(has_fit_parameter(each, name) for each in parts):
            return name
    return None


def check_steps(estimator: Any, is_refitted: bool) -> None:
    """Refuse at the start a step that would fail, or be passed over, later on."""
    while isinstance(estimator, Pipeline):
        for _, step in estimator.steps[:-1]:
            if isinstance(step, str | None) or hasattr(step, "transform"):
                continue
            name = type(step).__name__
            if not hasattr(step, "fit_resample"):
                raise ValueError(
                    f"{name} has no transform, so a Pipeline that holds it cannot "
                    "predict. Apply it to X beforehand, and leave it out."
                )
            if not is_refitted:
                warn(
                    f"{name} is passed over, since the Pipeline is not refitted to the "
                    "labels. Leave it out."
                )
        estimator = estimator[-1]


def fit_transformers(estimator: Any, X: Any, until_labels: bool = False) -> Any:
    """Fit the transformers in place, without labels, and return their output.

    With `until_labels`, stop before the first that needs them.
    """
    for step in transformers(estimator):
        try:
            given, X = X, _fit_transform(step, X)
        except (TypeError, ValueError) as error:
            if until_labels and _needs_labels(step, X):
                break
            error.add_note(
                f"{type(step).__name__} was fitted to the whole pool with no y. If it "
                "needs labels, leave it out, or apply it to X beforehand."
            )
            if hasattr(X, "columns") and (advice := advice_on_text(X)):
                error.add_note(f"If it needs numbers: {advice}")
            raise
        _check_rows_kept(step, given, X)
    return X


def _needs_labels(step: Any, X: Any) -> bool:
    """Tell whether a step that failed with no y can be fitted with one.

    Its tags do not say: those of ``SelectKBest`` declare that it needs none.
    """
    try:
        clone(step).fit(X, np.arange(count_rows(X)) % 2)
    except (TypeError, ValueError):
        return False
    return True


def _check_rows_kept(step: Any, given: Any, made: Any) -> None:
    # A vectoriser takes a DataFrame's column names for its documents.
    if hasattr(given, "columns") and count_rows(made) != count_rows(given):
        raise ValueError(
            f"{type(step).__name__} turned {count_rows(given):,} rows into "
            f"{count_rows(made):,}. For texts, pass the column itself, as in "
            "df['text'], not a DataFrame."
        )


def _fit_transform(step: Any, X: Any) -> Any:
    """Fit one transformer without labels, and return its output."""
    if hasattr(step, "fit_transform"):
        return step.fit_transform(X, None)
    return step.fit(X, None).transform(X)
