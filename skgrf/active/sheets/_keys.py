"""The key that ties a line of a sheet to its row, its pool and its project."""

import hashlib
import re
from typing import Any, NamedTuple

import numpy as np

from skgrf.active._session import Session
from skgrf.active.adapters import Adapter
from skgrf.active.identity import DIGEST, Place, canonical, have_moved, row_key
from skgrf.labels import normalized

_PARTS = re.compile(rf"(\w+)\.([0-9a-f]*)\.(\d+)\.({DIGEST}|)(?P<vote>\.v)?")
_REMEDY = "If you are sure of the rows, drop the key column."


class Key(NamedTuple):
    """The parts of a key. Sheets that are still out may have only the first."""

    code: str  # of the id, or else of the row's number and values
    project: str = ""  # the journal's
    step: int = 0  # how many steps had been taken when the sheet was made
    digest: str = ""
    is_vote: bool = False  # whether the sheet was made for a person

    @classmethod
    def of(cls, session: Session, row: int, is_vote: bool) -> "Key":
        """Return the key of a row, as things are now."""
        keys, [digest] = session.keys, session.pool.digests_of([row])
        code = row_code(session.model, row) if keys is None else _id_code(keys[row])
        return cls(
            code, _project(session), session.ledger.n_steps, digest or "", is_vote
        )

    @classmethod
    def read(cls, cell: Any) -> "Key":
        """Return the key that a cell holds."""
        text = str(normalized(cell))
        if match := _PARTS.fullmatch(text):
            return cls(match[1], match[2], int(match[3]), match[4], bool(match["vote"]))
        return cls(text)

    @property
    def is_of_id(self) -> bool:
        """Whether the code is that of an id."""
        return self.code.startswith("id")

    def __str__(self) -> str:
        return ".".join(map(str, self[:-1])) + ".v" * self.is_vote


def check_keys(session: Session, keys: dict[int, Key]) -> None:
    """Refuse a sheet of another project, or one whose rows have since moved."""
    own = _project(session)
    if own and any(key.project not in ("", own) for key in keys.values()):
        raise ValueError(
            "The table was made for another project: its keys name another journal. "
            f"Give it to that journal's learner. {_REMEDY}"
        )
    places = session.pool.locate({row: key.digest for row, key in keys.items()})
    if have_moved(places.values()):
        raise ValueError(
            "The rows that the table shows are now in other places in the pool, or "
            "under other ids. Fit the learner with the rows and ids that the table was "
            f"made from. {_REMEDY}"
        )
    # Only a journal can tell new features from another project with the same ids.
    strange = [
        place for row, place in places.items() if not (own and keys[row].project)
    ]
    if 2 * strange.count(Place.NOWHERE) > len(strange):
        raise ValueError(
            "The table was made for rows with other values, and may be of another "
            f"project. Only with a journal may features change meanwhile. {_REMEDY}"
        )


def row_code(model: Adapter, row: int) -> str:
    """Return the code of a row that has no id."""
    return row_key(row, model.table(np.array([row])))


def id_codes(keys: list) -> dict[str, int]:
    """Return the row for each id's code, also for an instant's other spelling."""
    rows = {
        _id_code(same): k for k, e in enumerate(keys) if (same := canonical(e)) != e
    }
    return rows | {_id_code(key): row for row, key in enumerate(keys)}


def _id_code(key: Any) -> str:
    # A spreadsheet turns the id 01 into 1, but keeps this.
    return "id" + hashlib.sha256(ascii(key).encode()).hexdigest()[:16]


def _project(session: Session) -> str:
    return "" if session.journal is None else session.journal.project[:8]
