"""What can happen to a learner. Each is one line of a journal."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from skgrf._typing import Ints

ACTIONS = ("teach", "skip", "forget", "undo")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Step:
    """One call that changed labels or skips."""

    number: int
    action: str
    rows: list[int]
    labels: list[Any]  # each row's after the step, or None
    time: str = field(default_factory=_now)
    columns: tuple | None = None  # the tags that have a column from now on, if new


@dataclass(frozen=True, eq=False)
class Draw:
    """The start of an audit. It changes no label, and is never undone."""

    number: int
    # The whole pool: the predicted rows, the most confident first, and then the rest.
    rows: Ints
    classes: list[Any]
    predictions: Ints  # positions in `classes`, for the first of `rows`
    sample: Ints  # positions in `predictions`, in the order drawn
    time: str = field(default_factory=_now)


@dataclass(frozen=True)
class Closing:
    """The early end of an audit. It is never undone either."""

    number: int
    audit: int  # the number of its `Draw`
    size: int  # how much of the sample counts
    rows: list[int]  # those that were still pending
    time: str = field(default_factory=_now)


Event = Step | Draw | Closing
