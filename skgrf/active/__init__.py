"""The active learning loop. The public names are exported by `skgrf`."""

from skgrf.active._base import session_of, template_of
from skgrf.active._comparison import compare_strategies
from skgrf.active._learner import ActiveLearner
from skgrf.active._lookahead import Lookahead, stop_lookaheads
from skgrf.active._numbers import read_number
from skgrf.active._session import Session
from skgrf.active._spelling import matching, tidy, whole_number
from skgrf.active._stopping import (
    RiskReductionStop,
    StablePredictionsStop,
    as_rules,
    first_to_stop,
)
from skgrf.active._survey import estimate_class_shares
from skgrf.active.adapters import Model, last_step
from skgrf.active.evaluation._audit import Audit
from skgrf.active.identity._items import item_getter, positions_of
from skgrf.active.journal import offer_journal, read_journal, take_over_journal
from skgrf.active.ledger._ledger import plain

__all__ = [
    "ActiveLearner",
    "Audit",
    "Lookahead",
    "Model",
    "RiskReductionStop",
    "Session",
    "StablePredictionsStop",
    "as_rules",
    "compare_strategies",
    "estimate_class_shares",
    "first_to_stop",
    "item_getter",
    "last_step",
    "matching",
    "offer_journal",
    "plain",
    "positions_of",
    "read_journal",
    "read_number",
    "session_of",
    "stop_lookaheads",
    "take_over_journal",
    "template_of",
    "tidy",
    "whole_number",
]
