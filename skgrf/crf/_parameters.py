"""Checks of single parameters."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_choice(
    value: Any, name: str, choices: Collection[str], rest: str = ""
) -> None:
    """Require one of some strings. `rest` tells what else the caller accepts."""
    if not (isinstance(value, str) and value in choices):
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}{rest}; got {value!r}.")


def check_number(
    value: Any,
    name: str,
    kind: type = Real,
    *,
    words: Collection[str] = (),
    zero: bool = False,
) -> None:
    """Require a positive finite number, or one of `words`, or zero if allowed."""
    if isinstance(value, str) and value in words:
        return
    number: Any = value if isinstance(value, kind) else np.nan
    if not (0 < number < np.inf or (zero and number == 0)):
        wanted = "an integer" if kind is Integral else "a number"
        wanted += " of 0 or more" if zero else " above 0"
        others = "".join(f" or {word!r}" for word in words)
        raise ValueError(f"{name} must be {wanted}{others}; got {value!r}.")
