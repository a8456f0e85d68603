"""Checking estimators' parameters, and keeping their state when a call fails."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any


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


def check_option(name: str, value: Any, options: Collection[str | None]) -> None:
    """Require one of a few fixed values."""
    if not isinstance(value, str | None) or value not in options:
        listed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {listed}, not {value!r}.")


@contextmanager
def restored_on_error(estimator: object) -> Iterator[None]:
    """Put the estimator's attributes back if the block raises or is interrupted."""
    before = vars(estimator).copy()
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise
