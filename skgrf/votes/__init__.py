"""Merging the answers of people who err, on arrays. docs/maths.md has the models."""

from skgrf.votes._classes import ClassConsensus
from skgrf.votes._consensus import Consensus, Votes
from skgrf.votes._numbers import NumberConsensus
from skgrf.votes._tags import TagConsensus
