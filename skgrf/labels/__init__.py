"""What a label is, for the estimators and the learner alike."""

from skgrf.labels._missing import (
    as_labels,
    encode_classes,
    encode_labels,
    find_missing,
    resolve_missing_label,
    rows_to_score,
    score_labeled,
    warn_of_doubtful_gaps,
)
from skgrf.labels._sequence_tables import (
    column_index,
    join_labels,
    number_sequences,
    split_table,
    warn_of_doubtful_ids,
)
from skgrf.labels._targets import as_indicators, as_numbers, is_table

__all__ = [
    "as_indicators",
    "as_labels",
    "as_numbers",
    "column_index",
    "encode_classes",
    "encode_labels",
    "find_missing",
    "is_table",
    "join_labels",
    "number_sequences",
    "resolve_missing_label",
    "rows_to_score",
    "score_labeled",
    "split_table",
    "warn_of_doubtful_gaps",
    "warn_of_doubtful_ids",
]
