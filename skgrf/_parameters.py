"""Checking estimators' parameters, and keeping their state when a call fails."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_array

from skgrf._typing import Floats


def is_auto(value: Any) -> bool:
    """Tell whether a parameter of any type is the string "auto"."""
    return isinstance(value, str) and value == "auto"


def check_number(
    name: str, value: Any, *, positive: bool = False, auto: bool = False
) -> None:
    """Require a finite number that is not negative, or "auto" if that is allowed."""
    if auto and is_auto(value):
        return
    is_number = isinstance(value, Real) and math.isfinite(value)
    if not is_number or value < 0 or (positive and value == 0):
        kind = "above 0" if positive else "of at least 0"
        also = ' or "auto"' if auto else ""
        raise ValueError(f"{name} must be a finite number {kind}{also}, not {value!r}.")


def check_count(name: str, value: Any, minimum: int) -> None:
    """Require a whole number of at least `minimum`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or value < minimum:
        raise ValueError(
            f"{name} must be an integer of at least {minimum}, not {value!r}."
        )


def check_confidence(confidence: Any) -> None:
    """Require a probability that is neither 0 nor 1."""
    if not (isinstance(confidence, Real) and 0 < float(confidence) < 1):
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence!r}.")


def check_oracle(oracle: Any) -> None:
    """Require a function."""
    if not callable(oracle):
        raise TypeError(
            "oracle must be a function from row numbers to labels, such as "
            "lambda rows: y[rows]."
        )


def check_option(name: str, value: Any, options: Collection[str | None]) -> None:
    """Require one of a few fixed values."""
    if not isinstance(value, str | None) or value not in options:
        listed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {listed}, not {value!r}.")


def read_label_weight(label_weight: Any, n: int) -> Floats:
    """Return `n` finite weights that are not negative: for None, read-only ones."""
    if label_weight is None:
        return np.broadcast_to(1.0, n)
    weights = check_array(
        label_weight,
        dtype=np.float64,
        copy=True,
        ensure_all_finite=False,
        ensure_2d=False,
        ensure_min_samples=0,
    )
    if weights.shape != (n,):
        raise ValueError(
            f"label_weight must have the shape ({n},), with a number for each label "
            f"or gap, not {weights.shape}."
        )
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise ValueError(
            f"label_weight is {weights[bad[0]]} at position {bad[0]}. Weights must be "
            "finite and not negative. Give 0 to a row that is to count as unlabelled."
        )
    return weights


def check_class_weight(class_weight: Any) -> None:
    """Require None, "balanced" or a dict of positive numbers."""
    if isinstance(class_weight, dict):
        for name, weight in class_weight.items():
            check_number(f"class_weight[{name!r}]", weight, positive=True)
    else:
        check_option("class_weight, unless a dict,", class_weight, ("balanced", None))


@contextmanager
def restored_on_error(estimator: object) -> Iterator[None]:
    """Put the estimator's attributes back if the block raises or is interrupted."""
    before = vars(estimator).copy()
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


def parameters_named(estimator: Any, name: str) -> dict[str, Any]:
    """Return the parameters of this name, at any depth."""
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return {
        k: value for k, value in parameters.items() if k.rpartition("__")[2] == name
    }


def set_seeds(estimator: Any, seed: int) -> None:
    """Give the seed to every part of an estimator that has none."""
    for name, own in parameters_named(estimator, "random_state").items():
        if own is None:
            estimator.set_params(**{name: seed})
