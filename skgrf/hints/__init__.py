"""What the user knows before labelling: reading it, and how far to trust it."""

from skgrf.hints._classes import hinted_classes, warn_of_unknown
from skgrf.hints._opinions import Opinions
from skgrf.hints._report import make_report
from skgrf.hints._table import Hints, read_hints
from skgrf.hints._trust import Trust
