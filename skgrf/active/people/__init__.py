"""Several people: their names, what to ask each of them, and how they compare."""

from skgrf.active.people._names import read_people, read_person
from skgrf.active.people._questions import deal, rows_left_for, with_second_opinions
from skgrf.active.people._reports import (
    annotator_table,
    rank_disagreements,
    vote_table,
)
