"""Which rows to put to which person."""

from collections.abc import Callable
from math import ceil
from numbers import Real
from typing import Any

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.active._session import Session
from skgrf.active.adapters import Adapter
from skgrf.active.ledger import Person, Poll
from skgrf.active.people._names import read_team

# What a second opinion's gain is worth, against the same gain on a row with no label.
_SECOND_OPINION = 1.0


def rows_left_for(session: Session, person: Person | None) -> Ints:
    """Return the rows that only other people have skipped."""
    entries = session.ledger.entries
    skipped = [] if person is None else session.answers.skipped.tolist()
    left = [k for k in skipped if entries[k].votes and person not in entries[k].votes]
    return np.array(left, np.intp)


def with_second_opinions(
    session: Session, new: Ints, n_rows: int, person: Person, barred: Ints | tuple = ()
) -> Ints:
    """Return `n_rows` of the picks that are `new`, and of old rows that gain more."""
    poll = session.model.consensus.poll
    if poll is None:
        return new[:n_rows]
    is_wanted = poll.is_open & (poll.rows < session.model.n_rows)
    is_wanted &= [person not in poll.entries[row].votes for row in poll.rows.tolist()]
    # If only the votes that the model doubts were checked, its test would be too kind.
    is_wanted &= ~np.isin(poll.rows, np.r_[barred, session.ledger.evidence])
    gains = (_SECOND_OPINION * poll.gains(person)).round(9)
    old = poll.rows[is_wanted][np.argsort(-gains[is_wanted], kind="stable")]
    # A model that is too sure, or a search's likely targets, would leave nothing new.
    least = max(_gain_of_new(session.model, poll, new, person), np.median(gains))
    n_first = np.sum(gains[is_wanted] > least)
    return np.r_[old[:n_first], new, old[n_first:]][:n_rows]


def deal(
    session: Session,
    query: Callable[[int], Ints],
    people: Any,
    n_rows: int,
    overlap: float,
) -> dict[Person, Ints]:
    """Return `n_rows` for each person, of which all have the share `overlap`."""
    people = read_team(people, session.ledger)
    if not (isinstance(overlap, Real) and 0 <= float(overlap) <= 1):
        raise ValueError(f"overlap must be a share from 0 to 1, not {overlap!r}.")
    n_shared = ceil(round(overlap * n_rows, 9))
    picks = query(n_shared + len(people) * (n_rows - n_shared))
    shared, rest = picks[:n_shared], picks[n_shared:]
    hands: dict[Person, Ints] = {}
    given = np.empty(0, np.intp)
    for k, person in enumerate(people):
        new = np.r_[rest[k :: len(people)], rows_left_for(session, person)]
        new = new[~np.isin(new, given)]
        own = with_second_opinions(session, new, n_rows - len(shared), person, given)
        given = np.r_[given, own]
        # Spread evenly, so that a sheet that comes back in part has its share of them.
        places = np.arange(len(shared)) * len(own) // max(len(shared), 1)
        hands[person] = np.insert(own, places, shared)
    return hands


def _gain_of_new(model: Adapter, poll: Poll, rows: Ints, person: Person) -> float:
    """Return the mean gain of a first vote on `rows`, over what the model knows."""
    spread = _spread(model, rows) if len(rows) and model.labels_differ else None
    if spread is None:
        return np.inf
    spread = poll.read_outputs(spread, model.answers.known.classes)
    return float(poll.gains(person, spread).mean())


def _spread(model: Adapter, rows: Ints) -> Floats | None:
    """Return the model's probabilities or standard deviations, if it has any."""
    try:
        if model.kind.has_classes:
            return model.chances(rows) if model.kind.lengths is None else None
        return model.predict_std(model.X)[1][rows] if model.has_std else None
    except ValueError:  # such as fewer labels than neighbours
        return None
