"""How the people compare, and where they disagree."""

from itertools import permutations
from typing import Any

import numpy as np

from skgrf._typing import Ints
from skgrf._values import plain
from skgrf.active._session import Session
from skgrf.active.ledger import Person, Poll


def annotator_table(session: Session) -> Any:
    """Return a DataFrame with a line for each person, the most reliable first."""
    import pandas as pd

    poll, has_classes = session.model.consensus.poll, session.kind.has_classes
    peers, own = ("agreement", "accuracy") if has_classes else ("difference", "std")
    index = pd.Index([] if poll is None else poll.people, name="by")
    if poll is None:
        return pd.DataFrame(index=index, columns=["answers", peers, own], dtype=float)
    comparisons = _comparisons(poll)
    columns = {
        "answers": np.bincount(poll.votes.people),
        peers: [np.mean(comparisons[each] or np.nan) for each in poll.people],
        own: poll.consensus.reliability,
    }
    table = pd.DataFrame(columns, index)
    # With nothing to compare their votes with, the estimate is only the prior.
    is_heard = np.zeros(len(poll.rows), bool)
    if poll.guesses is not None:
        is_heard = ~np.isnan(np.c_[poll.guesses]).all(axis=1)
    n_heard = np.bincount(poll.votes.people, is_heard[poll.votes.rows])
    table.loc[table[peers].isna() & (n_heard == 0), own] = np.nan
    return table.sort_values(own, ascending=not has_classes, kind="stable")


def rank_disagreements(session: Session) -> Ints:
    """Return the unsettled rows whose votes differ, the most contested first."""
    poll = session.model.consensus.poll
    if poll is None:
        return np.empty(0, np.intp)
    labels = (poll.entries[row].labels for row in poll.rows.tolist())
    differ = [any(label != each[0] for label in each) for each in labels]
    is_wanted = differ & poll.is_open & (poll.rows < session.model.n_rows)
    order = np.argsort(-poll.doubts[is_wanted], kind="stable")
    return poll.rows[is_wanted][order]


def vote_table(session: Session) -> Any:
    """Return a DataFrame with a line for each row that has a vote."""
    import pandas as pd

    poll = session.ledger.poll
    rows = [] if poll is None else poll.rows[poll.rows < session.model.n_rows].tolist()
    entries = session.ledger.entries
    columns = {
        person: [plain(entries[row].answer_of(person)) for row in rows]
        for person in ([] if poll is None else poll.people)
    }
    return pd.DataFrame(columns, pd.Index(rows, name="row", dtype=int), dtype=object)


def _comparisons(poll: Poll) -> dict[Person, list[float]]:
    """Compare each vote with every other answer to its row, the owner's included."""
    results: dict[Any, list] = {person: [] for person in [None, *poll.people]}
    for entry in poll.entries.values():
        answers = [(None, entry.label), *entry.votes.items()]
        given = [(person, each) for person, each in answers if each is not None]
        for (person, own), (_, other) in permutations(given, 2):
            results[person].append(_compare(poll, own, other))
    return results


def _compare(poll: Poll, own: Any, other: Any) -> float:
    if not poll.kind.has_classes:
        return abs(own - other)
    if poll.kind.lengths is None:
        return float(own == other)
    pairs = [pair for pair in zip(own, other, strict=True) if None not in pair]
    return sum(a == b for a, b in pairs) / max(len(pairs), 1)
