"""Query strategies. The public names are exported by `skgrf`."""

from skgrf.query._adaptive import AdaptiveSigmaQuery
from skgrf.query._base import QueryStrategy, checked_scores
from skgrf.query._expected_error import ExpectedErrorQuery
from skgrf.query._mutual_information import MutualInformationQuery
from skgrf.query._per_token import PerTokenQuery
from skgrf.query._random import RandomQuery
from skgrf.query._search import ActiveSearchQuery
from skgrf.query._sigma import SigmaOptimalQuery
from skgrf.query._state import QueryState
from skgrf.query._uncertainty import UncertaintyQuery
from skgrf.query._v_optimal import VOptimalQuery
