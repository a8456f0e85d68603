"""Whose answer each line of a sheet is."""

from typing import Any

from skgrf.active._session import Session
from skgrf.active.ledger import Person
from skgrf.active.sheets._lines import Line
from skgrf.active.sheets._lost_labels import unguarded
from skgrf.active.sheets._writing import VOTER
from skgrf.labels import matching, normalized, tidy, whole_number


def with_voters(session: Session, lines: list[Line], by: Person | None) -> list[Line]:
    """Return the lines with a person's name as `by`, or None for the owner's."""
    known = {normalized(name): name for name in session.ledger.people}
    names = {}
    for line in lines:
        if _source(line) not in names:
            names[_source(line)] = _voter(line, by, known)
    return [line._replace(by=names[_source(line)]) for line in lines]


def _source(line: Line) -> tuple[Any, bool]:
    """Return the cell that names a line's person, and whether it must have one."""
    return line.by, line.by is not None or bool(line.key and line.key.is_vote)


def _voter(line: Line, by: Person | None, known: dict[Any, Person]) -> Person | None:
    _, is_vote = _source(line)
    if line.by in (None, "") and (by is not None or not is_vote):
        return by
    if line.by in (None, ""):
        raise ValueError(
            f"The label {line.label!r} of row {line.row} is from a person's table, but "
            f"the column {VOTER!r} is empty or gone. Restore it, or pass by. To take "
            "the labels as the owner's decisions, drop that column and the key."
        )
    cell = unguarded(line.by, (*known.values(), by))
    if by is None:
        name, number = tidy(cell), whole_number(cell)
        # "007" is a code, and not a number.
        if number is None or (number and name.startswith("0")):
            return known.setdefault(normalized(name), name)
        return known.setdefault(normalized(name), number)
    if not matching(cell, [by]):
        raise ValueError(
            f"The table's column {VOTER!r} says {cell!r}, and by is {by!r}. Leave by "
            f"out, or if {by!r} did fill it in, correct or drop that column."
        )
    return by
