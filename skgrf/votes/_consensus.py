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
# All rows move at once, so a whole step can swing back and forth.
_DAMPING, _MAX_ITER = 0.7, 1000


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
    """Iterate from `x` until `update` moves no entry by more than `tol`.

    Where few votes can be compared, plain steps creep. So each two are extrapolated, as
    in SQUAREM (Varadhan and Roland 2008), and `update` must take any real entries.
    """
    longest = 2.0
    for _ in range(_MAX_ITER):
        new = update(x)
        if np.abs(new - x).max() <= tol:
            return new
        step = _DAMPING * (new - x)
        bend = _DAMPING * (update(x + step) - x - step) - step
        length = np.linalg.norm(step) / max(float(np.linalg.norm(bend)), 1e-300)
        length = np.clip(length, 1, longest)
        longest *= 2 if length == longest else 1
        x = x + 2 * length * step + length**2 * bend
        x += _DAMPING * (update(x) - x)
    warn(
        "The estimates of the people's reliability have not settled, so contested "
        "labels are rough. Settle some of disagreements(), or collect more votes.",
        ConvergenceWarning,
    )
    return new
