"""Telling which class a person meant by what they typed."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from skgrf._values import as_values, is_gap

# No exponents, and no comma before three digits, which may part the thousands.
_NUMBER = re.compile(r"[+-]?\d+(\.\d*|,\d\d?)?")
_INNER_UNDERSCORE = re.compile(r"(?<=[^\W_])_(?=[^\W_])")
_FULL_STOP = re.compile(r"(?<=[^\W\d_]{2})\.$")
# A spreadsheet runs a cell that starts with one of these as a formula.
FORMULA = "=", "+", "-", "@"
# What it shows if that fails, such as #NAME?, #DIV/0! or Err:509, in any language.
_ERROR = re.compile(r"#[A-ZÀ-Þ¡¿/0_]+[!?]|#N/A|Err:\d{3}")


def tidy(value: Any) -> str:
    """Return a value as text, without stray spaces and invisible characters."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return text.strip(" \ufeff\u200b\u200e\u200f")


def normalized(value: Any) -> str | Decimal:
    """Return what is left of a value without case, spacing and number format."""
    text = unicodedata.normalize("NFKC", tidy(value)).casefold()
    text = "".join(c for c in text if unicodedata.category(c) != "Cf")
    text = _FULL_STOP.sub("", _INNER_UNDERSCORE.sub(" ", text))
    text = text.replace("’", "'").replace("−", "-")
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text


def whole_number(value: Any) -> int | None:
    """Return the whole number that a value spells, if it does."""
    number = normalized(value)
    if isinstance(number, str) or number != number.to_integral_value():
        return None
    return int(number)


def is_blank(cell: Any) -> bool:
    """Tell whether a cell is missing, or holds only spaces."""
    if hasattr(cell, "__len__") and not isinstance(cell, str):  # a list of tags
        return False
    return bool(is_gap(as_values([cell]))[0]) or normalized(cell) == ""


def is_error(value: Any) -> bool:
    """Tell whether a value is what a spreadsheet shows for a formula that fails."""
    return isinstance(value, str) and _ERROR.fullmatch(value.strip()) is not None


def matching(value: Any, classes: Iterable) -> list:
    """Return the classes that `value` may stand for: one, if it is spelt exactly."""
    wanted = normalized(value)
    alike = [each for each in classes if normalized(each) == wanted]
    # A number has lost its spelling, so it cannot choose between "1" and "01".
    exact = [e for e in alike if isinstance(value, str) and tidy(e) == tidy(value)]
    return exact if len(exact) == 1 else alike


def nearest(value: Any, classes: Iterable) -> Any:
    """Return the class that `value` may be a misspelling of, or None."""
    names = {tidy(each).casefold(): each for each in classes}
    close = difflib.get_close_matches(tidy(value).casefold(), names, n=1)
    return names[close[0]] if close else None
