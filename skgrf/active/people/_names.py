"""Reading `by`, so that no one is counted as two people."""

from collections.abc import Iterable, Set
from typing import Any

import numpy as np

from skgrf._values import as_values, plain, show
from skgrf.active.ledger import Ledger, Person, is_person
from skgrf.labels import normalized


def read_person(by: Any, ledger: Ledger) -> Person | None:
    """Return one person's name, or None for the owner."""
    if by is None:
        return None
    return _checked([by], ledger)[0]


def read_people(by: Any, n_rows: int, ledger: Ledger) -> list[Person] | None:
    """Return who answered each row, given one name for all or one for each."""
    if by is None:
        return None
    if not isinstance(by, list | tuple) and not np.ndim(by):
        return _checked([by], ledger) * n_rows
    if len(by) != n_rows:
        raise ValueError(
            f"There are {n_rows} rows, but by has length {len(by)}. Give one name for "
            "all of them, or one for each."
        )
    return _checked(list(as_values(by)), ledger)


def read_team(people: Any, ledger: Ledger) -> list[Person]:
    """Return the names of one or more different people."""
    if isinstance(people, str) or not isinstance(people, Iterable):
        raise TypeError(f"people must be a list of names, not {people!r}.")
    names = _checked(list(people), ledger)
    if not names or len(set(names)) < len(names):
        raise ValueError(f"people must list one or more names, each once, not {names}.")
    return sorted(names, key=str) if isinstance(people, Set) else names


def _checked(names: list, ledger: Ledger) -> list[Person]:
    names = plain(names)
    for name in names:
        if not is_person(name):
            raise ValueError(
                f"by must name a person, as text or a whole number, not {show(name)}. "
                "For the owner's own decision, leave it out."
            )
    if new := [name for name in dict.fromkeys(names) if name not in ledger.people]:
        spellings = {normalized(name): name for name in ledger.people}
        for name in new:
            if (other := spellings.setdefault(normalized(name), name)) != name:
                raise ValueError(
                    f"The names {name!r} and {other!r} differ only in case, spacing or "
                    "type. Spell one person's alike, and two people's more differently."
                )
    return names
