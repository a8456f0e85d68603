"""The one rule for what may become a new class or tag.

No name is new if it is a known one spelt otherwise. Nor is typed text that joins
several names, or that a program or a spreadsheet has written. Listing a name, as in
`classes`, always settles it.
"""

import re
from collections.abc import Iterable, Iterator
from numbers import Number
from typing import Any

from skgrf._values import some
from skgrf._warnings import warn
from skgrf.labels._kind import Cell, KnownClasses
from skgrf.labels._spelling import (
    is_error,
    matching,
    nearest,
    normalized,
    tidy,
    whole_number,
)

HOW_TO_READ = "Read the file with dtype=str and keep_default_na=False."
HOW_TO_TYPE = (
    "A spreadsheet takes a label that starts with =, +, - or @ for a formula, unless "
    "an apostrophe is typed first."
)
# A list or a dict, whole or a part of one, or names with # or | between them.
_STRUCTURE = re.compile(
    r"""[\[{].*[\]}]|[\[{]\s*["'].*|.*["']\s*[\]}]|.*\w *[#|] *[^\W\d].*"""
)
_JOINS = re.compile(r"\s*[,;/+&]\s*|\s+and\s+"), re.compile(r"\s+")


def misspellings(new: Iterable, classes: Iterable) -> Iterator[tuple[str, str]]:
    """Yield each `new` text that is another but for case or spaces, with that one."""
    old = dict.fromkeys(each for each in classes if isinstance(each, str))
    fresh = [e for e in dict.fromkeys(new) if isinstance(e, str) and e not in old]
    fresh = sorted((each for each in fresh if tidy(each)), key=lambda e: e != tidy(e))
    spellings = {_spelling(each): each for each in old} if fresh else {}
    # If all have stray spaces, as from a file with ", " between cells, none is odd.
    any_tidy = bool(fresh) and any(each == tidy(each) for each in [*old, fresh[0]])
    for text in fresh:
        first = spellings.setdefault(_spelling(text), text)
        if first != text:
            yield text, first
        elif any_tidy and text != text.strip():
            yield text, text.strip()


def warn_of_spellings(new: Iterable, classes: Iterable, noun: str = "class") -> None:
    """Warn of the first of the `misspellings` in a y."""
    for text, other in misspellings(new, classes):
        settled = ", or give the estimator missing_label=None" * (noun == "class")
        warn(
            f"y holds {text!r}, which is read as another {noun} than {other!r}. Spell "
            f"them alike. If they do differ, list both in a learner's classes{settled}."
        )
        return


def check_spellings(new: dict[Any, int], classes: Iterable, noun: str) -> None:
    """Refuse any of the `misspellings` among what is taught, each with its row."""
    for text, other in misspellings(new, classes):
        raise ValueError(
            f"The label {text!r} of row {new[text]} differs from {other!r} only in "
            "case or spacing. Spell them alike, also in any hints or search's target. "
            f"If it is a {noun} of its own, list it in new_classes, or in the "
            "learner's classes."
        )


def match_class(value: Any, known: KnownClasses, noun: str = "class") -> Any:
    """Return the known class that typed text stands for."""
    found = matching(value, known.classes)
    if len(found) > 1:
        raise ValueError(f"{value!r} could be any of {found}. Spell it exactly.")
    if not found:
        guess = _guess(value, known.classes)
        raise ValueError(f"{value!r} is not a known {noun}.{guess}")
    return found[0]


def new_class(text: str, known: KnownClasses, noun: str = "class") -> Any:
    """Return the class that a person asks to add, or the known one that it spells."""
    name, classes, number = tidy(text), known.classes, whole_number(text)
    if not name:
        raise ValueError(f"Type the name of the {noun} first.")
    if known.fixed or matching(text, classes):
        return match_class(text, known, noun)
    if cause := _objection(name, classes):
        raise ValueError(f"{name!r} {cause}, so it cannot be a new {noun}.")
    if not classes:  # "007" is a code, and not a number
        return number if str(number) == name else name
    if isinstance(classes[0], bool):
        return match_class(text, KnownClasses((False, True)), noun)
    if not isinstance(classes[0], Number):
        return name
    if number is None:
        raise ValueError(
            f"Each {noun} so far is a whole number, and {text!r} is not. Give the new "
            "one a number."
        )
    return number


def match_classes(cells: list[Cell], known: KnownClasses, noun: str = "class") -> list:
    """Return the class in each cell of a sheet. If none is known, they set them."""
    classes = known.classes or _first_classes(cells, noun)
    # By type too, since 1 and True are one key.
    values = {(type(value), str(value)): value for _, value in cells}
    found = {key: matching(value, classes) for key, value in values.items()}
    matches = [found[type(value), str(value)] for _, value in cells]
    strange = [cell for cell, match in zip(cells, matches, strict=True) if not match]
    if strange:
        (row, value), *others = strange
        _refuse_formula(row, value)
        remedy = "" if known.fixed else ", or list it in new_classes"
        more = some([tuple(cell) for cell in others])
        raise ValueError(
            f"The label {value!r} of row {row} is not one of the classes, "
            f"{list(classes)}.{_guess(value, classes)} Correct it, or empty the cell"
            f"{remedy}."
            + (f" The same goes for these rows and labels: {more}." if others else "")
        )
    for (row, value), match in zip(cells, matches, strict=True):
        if len(match) > 1:
            raise ValueError(
                f"The label {value!r} of row {row} could be any of the classes "
                f"{match}. Spell it exactly. {HOW_TO_READ}"
            )
    return [match[0] for match in matches]


def _first_classes(cells: list[Cell], noun: str) -> list:
    spellings: dict[Any, Cell] = {}
    for cell in cells:
        first = spellings.setdefault(normalized(cell.value), cell).value
        is_word = whole_number(first) is None and not matching(first, [False, True])
        if tidy(first) != tidy(cell.value) and (is_word or _is_code(first, cell.value)):
            raise ValueError(
                f"The table has both {first!r} and {cell.value!r}, and no {noun} is "
                "known yet. List the classes, as you want them spelt, in new_classes."
            )
    values = [value for _, value in spellings.values()]
    if noun == "class" and spellings.keys() <= {"false", "true"}:
        return [False, True]
    for row, value in spellings.values():
        _refuse_formula(row, value)
        if cause := _objection(tidy(value), values):
            raise ValueError(
                f"The label {value!r} of row {row} {cause}. Type one {noun} in the cell"
                + ", or several with semicolons between them" * (noun == "tag")
                + f". If it is one {noun}, list them all in new_classes."
            )
    numbers = [whole_number(value) for value in values]
    if None in numbers and set(numbers) != {None}:
        raise ValueError(
            f"The table has whole numbers as well as {values[numbers.index(None)]!r}, "
            f"and no {noun} is known yet. Empty that cell, or list the classes in "
            "new_classes."
        )
    is_text = None in numbers or _is_code(*values)
    return [tidy(value) for value in values] if is_text else numbers


def _objection(name: str, others: Iterable) -> str | None:
    """Say why typed text cannot be one new name beside the `others`, if it cannot."""
    if is_error(name) or name[:1] == "=" != name:
        return "is a formula or its error"
    if _STRUCTURE.fullmatch(name):
        return "looks like a list of several"
    known = {normalized(each) for each in others}
    for join in _JOINS:
        parts = join.split(name)
        if len(parts) > 1 and all(normalized(part) in known for part in parts):
            return f"joins {' and '.join(map(repr, parts))}"
    return None


def _guess(value: Any, classes: Iterable) -> str:
    close = nearest(value, classes)
    return "" if close is None else f" Is it {close!r}?"


def _refuse_formula(row: int, value: Any) -> None:
    if is_error(value) or tidy(value)[:1] == "=" != tidy(value):
        raise ValueError(
            f"The label {value!r} of row {row} is a formula or its error. "
            f"{HOW_TO_TYPE} Type the label again, or paste a formula's result as a "
            "value. If it is a class, list it in new_classes."
        )


def _is_code(*values: Any) -> bool:
    """Tell whether any has a leading zero, as 007, which a number would lose."""
    return any(re.fullmatch(r"0\d+", tidy(value)) for value in values)


def _spelling(text: str) -> Any:
    # A program that passes "1" and "01" means two codes.
    form = normalized(text)
    return form if isinstance(form, str) else tidy(text)
