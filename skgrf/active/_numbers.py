"""Reading the numbers of a regression, as arrays hold them or as people type them."""

import math
import re
import unicodedata
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf._values import as_values, is_gap, show
from skgrf.active._spelling import tidy

OTHER_MARK = {".": ",", ",": "."}


def _pattern(decimal: str) -> re.Pattern:
    # One mark throughout: in threes, or as in India, in twos before the last three.
    grouped = "|".join(
        rf"[1-9]\d{{0,2}}(?:[{m}]\d{{3}})+|[1-9]\d?(?:[{m}]\d\d)+[{m}]\d{{3}}"
        for m in (OTHER_MARK[decimal], " ", "'")
    )
    return re.compile(
        rf"(?P<sign>[+-]?) ?(?=[{decimal}]?\d)(?P<whole>\d*|{grouped})"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?P<exponent>e[+-]?\d+)?"
    )


_PATTERNS = {mark: _pattern(mark) for mark in OTHER_MARK}
_INFINITE = re.compile(r"[+-]? ?(inf|infinity|∞)")
_SIGNS = str.maketrans("−–’", "--'")


def readings(text: str) -> dict[str, float]:
    """Return the number that `text` spells with each decimal mark that it can have."""
    text = tidy(text).casefold().translate(_SIGNS)
    # Full-width digits are digits, but 10² is not 102.
    text = "".join(
        unicodedata.normalize("NFKC", c) if "\uff01" <= c <= "\uff5e" else c
        for c in text
        if unicodedata.category(c) != "Cf"
    ).removeprefix("'")
    if _INFINITE.fullmatch(text):
        return dict.fromkeys(_PATTERNS, math.inf)
    numbers = {}
    for mark, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(text):
            sign, whole, fraction, exponent = match.groups("")
            whole = re.sub(r"\D", "", whole)
            numbers[mark] = float(f"{sign}0{whole}.{fraction}{exponent}")
    return numbers


def read_number(text: str, decimal: str | None = None) -> float:
    """Return the finite number that a person typed, or raise ValueError.

    Unless `decimal` says which is the decimal mark, 3,5 is 3.5, 1.234 is as in Python,
    and 1,234 is refused. Thousands may be set apart, as in 1,234.5, 1.234,5 or 1 234.
    """
    numbers = readings(text)
    if not numbers:
        raise ValueError(
            f"{text!r} is not a number. Write one such as 3.5, -12 or 1e-3, with no "
            "unit or other text."
        )
    if decimal is not None and decimal not in numbers:
        raise ValueError(f"{text!r} is not a number with decimal={decimal!r}.")
    if decimal is None and "," in text and len(set(numbers.values())) > 1:
        raise ValueError(
            f"{text!r} could be {numbers['.']:g} or {numbers[',']:g}. Write it with no "
            "comma."
        )
    number = numbers[decimal] if decimal else next(iter(numbers.values()))
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is infinite, or too large. Give a finite number.")
    return number


def read_values(labels: Any, rows: Ints) -> Floats:
    """Return a finite float for each of `rows`, or NaN for a gap."""
    values = np.atleast_1d(as_values(labels))
    if values.shape not in [(len(rows),), (len(rows), 1)]:
        raise ValueError(
            f"There are {len(rows)} rows, but the labels have shape {values.shape}. "
            "Give one number for each row."
        )
    values = values.ravel()
    if values.dtype.kind in "biuf":
        numbers = values.astype(np.float64)
    else:
        numbers = np.full(len(rows), np.nan)
        for k in np.flatnonzero(~is_gap(values)):
            try:
                numbers[k] = _as_float(values[k])
            except (ValueError, OverflowError) as error:
                raise ValueError(f"The label of row {rows[k]}: {error}") from None
    if np.isinf(numbers).any():
        raise ValueError(
            f"The label of row {rows[np.isinf(numbers)][0]} is infinite. Give a finite "
            "number, or leave the row unlabelled."
        )
    return numbers


def _as_float(value: Any) -> float:
    if isinstance(value, str):
        return read_number(str(value)) if tidy(value) else math.nan
    if isinstance(value, np.timedelta64) or not isinstance(
        value, Real | Decimal | np.bool_
    ):
        raise ValueError(f"{show(value)} is not a number, as a regression needs.")
    return float(value)
