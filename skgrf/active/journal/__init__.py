"""The file that keeps a learner's labels. docs/journal-format.md specifies it."""

from skgrf.active.identity._fingerprint import difference, fingerprint, row_key
from skgrf.active.journal._file import Journal, read_journal
from skgrf.active.journal._format import header_line
from skgrf.active.journal._lock import offer_journal, take_over_journal

__all__ = [
    "Journal",
    "difference",
    "fingerprint",
    "header_line",
    "offer_journal",
    "read_journal",
    "row_key",
    "take_over_journal",
]
