"""The file that keeps a learner's labels. docs/journal-format.md specifies it."""

from skgrf.active.journal._checks import check_journal
from skgrf.active.journal._file import Journal
from skgrf.active.journal._lock import offer_journal, take_over_journal
from skgrf.active.journal._parsing import Contents
from skgrf.active.journal._reading import read_journal
