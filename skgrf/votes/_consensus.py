"""What goes into a merge of votes, and what comes out of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skgrf._typing import Floats, Ints
from skgrf._warnings import warn

# A label's weight is this power of its certainty, and at least the floor.
_WEIGHT_POWER, _MIN_WEIGHT = 2.0, 0.02
_MAX_ITER = 2000


class Votes(NamedTuple):
    """An entry for each vote. Rows and people are numbered from 0, and each has one."""

    rows: Ints
    people: Ints
    values: np.ndarray

    def sorted(self) -> "Votes":
        """Return the votes in one order, so that not even rounding depends on it."""
        order = np.lexsort((self.people, self.rows))
        return Votes(*(each[order] for each in self))


class Consensus(ABC):
    """The merged label of each row, and how reliable each person is.

    A subclass is made from `Votes` and two optional arrays, with NaN in the rows that
    they say nothing of. `decided` holds labels that are beyond doubt. `guesses` holds a
    model's outputs, each made without the row's own votes, or those would count twice.

    Attributes
    ----------
    values : ndarray of shape (n_rows,) or (n_rows, n_tags)
    certainty : ndarray of shape (n_rows,)
        From 0 to 1.
    spread : ndarray
        The probabilities of each row's classes or tags, or its standard deviation.
    reliability : ndarray of shape (n_people,)
        Each person's estimated accuracy, or the standard deviation of their errors.
    """

    values: np.ndarray
    certainty: Floats
    spread: Floats
    reliability: Floats

    @property
    def weights(self) -> Floats:
        """What each row's label is worth, where one beyond doubt is worth 1."""
        # Rounded, or the last bits would break the ties of a model's trees.
        return np.maximum(self.certainty**_WEIGHT_POWER, _MIN_WEIGHT).round(2)

    @abstractmethod
    def gains(self, spread: Floats, person: int | None) -> Floats:
        """Return how far a vote should lower the squared error of rows with `spread`.

        The person None is one who has not voted yet.
        """


def fixed_point(update: Callable[[Floats], Floats], x: Floats, tol: float) -> Floats:
    """Iterate from `x` until `update` moves no entry by more than `tol`."""
    for _ in range(_MAX_ITER):
        new = update(x)
        if np.abs(new - x).max(initial=0) <= tol:
            return new
        # All rows move at once, and a whole step can swing back and forth.
        x = x + 0.7 * (new - x)
    warn(
        "The estimates of the people's reliability have not settled, so contested "
        "labels are rough. Settle some of disagreements(), or collect more votes.",
        ConvergenceWarning,
    )
    return x
