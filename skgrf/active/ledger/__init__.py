"""The steps that were taken, and the labels that they leave. No estimator, no file."""

from skgrf.active.ledger._answers import Answers
from skgrf.active.ledger._cache import AnswerCache, Update
from skgrf.active.ledger._entry import Person, is_person
from skgrf.active.ledger._ledger import Ledger, Record
from skgrf.active.ledger._polls import Poll, poll_type
from skgrf.active.ledger._steps import (
    ACTIONS,
    Closing,
    Draw,
    Event,
    Freeze,
    Goal,
    JobStep,
    Round,
    Step,
)
