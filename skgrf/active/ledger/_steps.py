"""What can happen to a learner. Each is one line of a journal."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from skgrf._typing import Ints
from skgrf.active.ledger._entry import Person

ACTIONS = ("teach", "skip", "forget", "rename", "undo")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Step:
    """One call that changed labels or skips."""

    number: int
    action: str
    rows: list[int]
    labels: list[Any]  # the owner's or the person's after the step, or None
    time: str = field(default_factory=_now)
    columns: tuple | None = None  # the tags that have a column from now on, if new
    by: list[Person] | None = None  # who answered each row, unless the owner did
    names: dict = field(default_factory=dict)  # a rename's, from old to new
    listed: tuple = ()  # at a rename, the only classes that were accepted, if any

    @property
    def people(self) -> list:
        """Who answered each row, with None for the owner."""
        return [None] * len(self.rows) if self.by is None else self.by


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


@dataclass(frozen=True, eq=False)
class Goal:
    """The start of a certification. None of a certification's steps is ever undone."""

    number: int
    rows: list[int]  # the whole pool
    measure: str  # "accuracy" or "recall"
    share: float  # the least accuracy or recall
    confidence: float
    target: Any = None  # the class whose recall it is
    time: str = field(default_factory=_now)


@dataclass(frozen=True, eq=False)
class Freeze:
    """The predictions that a certification of accuracy tests from now on."""

    number: int
    job: int  # the number of its `Goal`
    labels: list[Any]  # each distinct prediction
    predictions: list[int]  # positions in `labels`, for the goal's rows
    probabilities: list[float]  # the model's, that each prediction is right
    time: str = field(default_factory=_now)


@dataclass(frozen=True, eq=False)
class Round:
    """Rows that a certification needs answered. No later round draws them."""

    number: int
    job: int
    rows: list[int]
    inclusion: list[float]  # the probability with which each was drawn
    stake: float  # on each error that the round does not draw
    # The rest proves nothing. It steers later rounds, and shows the job's course.
    guesses: list[Any]  # the prediction for each row, or None
    chances: list[float | None]  # the model's, that each guess is an error
    n_labeled: int
    bound: float  # the accuracy or recall that was proved before the round
    forecast: int  # of the labels still needed, these rows included
    time: str = field(default_factory=_now)


JobStep = Goal | Freeze | Round
Event = Step | Draw | Closing | JobStep
