"""Numbers as people type them, with a point or a comma as the decimal mark."""

import math
import re
import unicodedata
from collections.abc import Iterable

from skgrf.labels._spelling import tidy

_OTHER_MARK = {".": ",", ",": "."}


def _pattern(decimal: str) -> re.Pattern:
    # One mark throughout: in threes, or as in India, in twos before the last three.
    grouped = "|".join(
        rf"[1-9]\d{{0,2}}(?:[{m}]\d{{3}})+|[1-9]\d?(?:[{m}]\d\d)+[{m}]\d{{3}}"
        for m in (_OTHER_MARK[decimal], " ", "'")
    )
    return re.compile(
        rf"(?P<sign>[+-]?) ?(?=[{decimal}]?\d)(?P<whole>\d*|{grouped})"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?P<exponent>e[+-]?\d+)?"
    )


_PATTERNS = {mark: _pattern(mark) for mark in _OTHER_MARK}
_INFINITE = re.compile(r"[+-]? ?(inf|infinity|∞)")
_ACCOUNTING = re.compile(r"^\((\d.*)\)$|^(\d.*)-$")  # for a negative number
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
    text = _ACCOUNTING.sub(r"-\1\2", text)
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
            f"{text!r} could be {numbers[',']:g} or {numbers['.']:g}. Write it with no "
            "comma."
        )
    number = numbers[decimal] if decimal else next(iter(numbers.values()))
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is infinite, or too large. Give a finite number.")
    return number


def marks_shown(values: Iterable) -> dict[str, set[str]]:
    """Return the marks in the texts that only one decimal mark fits, by that mark."""
    shown: dict[str, set[str]] = {}
    for text in values:
        if isinstance(text, str) and len(marks := readings(text)) == 1:
            shown.setdefault(next(iter(marks)), set()).update(_OTHER_MARK.keys() & text)
    return shown


def decimal_mark(text: str, shown: dict[str, set[str]]) -> str | None:
    """Return the mark of a text such as 1,234, if others use it in only one way.

    It is None for a text that needs none.
    """
    numbers = sorted(set(readings(text).values()))
    if len(numbers) < 2:
        return None
    if len(shown) == 1:
        [(decimal, marks)] = shown.items()
        if marks & set(text):
            return decimal
    raise ValueError(
        f"{text!r} could be {numbers[0]:g} or {numbers[1]:g}. Say which is the decimal "
        "mark, with decimal='.' or decimal=',' where the table is read."
    )
