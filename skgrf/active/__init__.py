"""The active learning loop. The public names are exported by `skgrf`."""

from skgrf.active._base import session_of, template_of
from skgrf.active._comparison import compare_strategies
from skgrf.active._learner import ActiveLearner
from skgrf.active._lookahead import Lookahead, stop_lookaheads
from skgrf.active._session import Session
from skgrf.active._stopping import (
    RiskReductionStop,
    StablePredictionsStop,
    as_rules,
    first_to_stop,
)
from skgrf.active._survey import estimate_class_shares
from skgrf.active.adapters import Adapter, last_step
from skgrf.active.certification import Certification, is_sampling
from skgrf.active.evaluation import Audit, can_explain, labels_behind
from skgrf.active.identity import item_getter, positions_of
from skgrf.active.journal import offer_journal, read_journal, take_over_journal
from skgrf.active.ledger import Person, Record
from skgrf.active.people import read_person
