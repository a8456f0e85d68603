"""The numbers and the tags that are typed in a table's cells."""

import ast
import contextlib
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from skgrf.active._numbers import OTHER_MARK, read_number, read_values, readings
from skgrf.active._spelling import gist, is_error, matching, tidy
from skgrf.active.sheets._lines import Line

# From the strongest, so that a tag may hold a weaker one.
_SEPARATORS = "\n", ";", ","
_NO_TAG = "-", "–", "—", "none", "no tag", "no tags"
_LIST = re.compile(r"\[.*\]|\{.*\}|\(.*\)|set\(\)", re.DOTALL)


def read_numbers(lines: list[Line], decimal: str | None) -> list[float]:
    """Return the number on each line. The others may show what 1,234 stands for."""
    shown = _marks_shown(each.label for each in lines if isinstance(each.label, str))
    numbers = []
    for line in lines:
        cell, mark = line.label, decimal
        try:
            if isinstance(cell, bool) or is_error(cell) or tidy(cell).startswith("="):
                raise ValueError(f"{cell!r} is not a number. Type or paste the value.")
            if isinstance(cell, str):
                if mark is None and len(set(readings(cell).values())) > 1:
                    mark = _settled(cell, shown)
                cell = read_number(cell, mark)
        except ValueError as error:
            raise ValueError(f"The label of row {line.row}: {error}") from None
        numbers.append(float(read_values([cell], np.array([line.row]))[0]))
    return numbers


def _marks_shown(texts: Iterable[str]) -> dict[str, set[str]]:
    """Return the marks in the cells that only one decimal mark fits, by that mark."""
    shown: dict[str, set[str]] = {}
    for text in texts:
        if len(marks := readings(text)) == 1:
            shown.setdefault(next(iter(marks)), set()).update(OTHER_MARK.keys() & text)
    return shown


def _settled(text: str, shown: dict[str, set[str]]) -> str:
    """Return the decimal mark, if other cells use this one's mark in only one way."""
    if len(shown) == 1:
        [(decimal, marks)] = shown.items()
        if marks & set(text):
            return decimal
    low, high = sorted(readings(text).values())
    raise ValueError(
        f"{text!r} could be {low:g} or {high:g}. Say which is the decimal mark, with "
        "teach_table(table, decimal='.') or decimal=','."
    )


def split_tags(line: Line, tags: list) -> list[Line]:
    """Return a line for each tag in the cell, given those that are known."""
    cell = line.label
    if isinstance(cell, str) and _LIST.fullmatch(cell.strip()):
        # As pandas writes a list or a set.
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            cell = cell if matching(cell, tags) else ast.literal_eval(cell.strip())
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return [replace(line, label=each) for each in cell]
    if gist(cell) in _NO_TAG and not matching(cell, tags):
        return []
    words = [tag for tag in tags if isinstance(tag, str)]
    parts = _split(cell, words, _SEPARATORS) if isinstance(cell, str) else [cell]
    if not parts or any(gist(e) in _NO_TAG and not matching(e, tags) for e in parts):
        raise ValueError(
            f"The label {cell!r} of row {line.row} is neither tags nor a mark for no "
            "tag. Write the tags with semicolons between them, or - alone for none."
        )
    return [replace(line, label=each) for each in parts]


def _split(text: str, words: list[str], separators: tuple[str, ...]) -> list[Any]:
    if not separators or ("\n" not in text.strip() and matching(text, words)):
        return [text.strip()] if gist(text) != "" else []
    parts = text.split(separators[0])
    return [tag for part in parts for tag in _split(part, words, separators[1:])]
