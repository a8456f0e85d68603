"""What a label is, for the estimators, the learner, sheets and the widget alike."""

from skgrf.labels._classes import Classes
from skgrf.labels._decimals import read_number
from skgrf.labels._indicators import check_single_tags, holds_classes, is_table
from skgrf.labels._kind import KINDS, Cell, KnownClasses, LabelKind, Labels, as_classes
from skgrf.labels._missing import (
    as_labels,
    encode_classes,
    encode_labels,
    find_missing,
    marker_among,
    resolve_missing_label,
    rows_to_score,
    score_labeled,
)
from skgrf.labels._new_classes import (
    HOW_TO_READ,
    HOW_TO_TYPE,
    check_spellings,
    misspellings,
    new_class,
)
from skgrf.labels._numbers import Numbers, as_numbers
from skgrf.labels._sequence_tables import (
    column_index,
    join_labels,
    number_sequences,
    split_table,
    warn_of_doubtful_ids,
)
from skgrf.labels._sequences import Sequences
from skgrf.labels._spelling import (
    FORMULA,
    is_blank,
    is_error,
    matching,
    normalized,
    tidy,
    whole_number,
)
from skgrf.labels._tags import TagSets, as_indicators
from skgrf.labels._typed_tags import split_tags
