"""What a stack needs of a member."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.stack.features._features import View

_N_FOLDS = 5


class Labels(NamedTuple):
    """One set of labels."""

    nodes: Ints
    # A row for each node: indicators of classes or tags, or a standardised number.
    targets: Floats
    y: np.ndarray  # the same, as the user gave them
    names: np.ndarray  # of the columns of `targets`
    sample_weight: Floats | None = None  # positive

    @property
    def weights(self) -> Floats:
        """How many labels each one counts as."""
        given = self.sample_weight
        return np.ones(len(self.nodes)) if given is None else given

    @property
    def moments(self) -> tuple[float, float]:
        """The weighted mean and standard deviation of `y`, if that is numbers."""
        mean = np.average(self.y, weights=self.weights)
        return mean, np.sqrt(np.average((self.y - mean) ** 2, weights=self.weights))

    @property
    def differ(self) -> bool:
        """Whether any two are unequal. Until then there is nothing to learn."""
        return bool((self.targets != self.targets[:1]).any())


class Member(ABC):
    """A model that predicts the targets of nodes, and of new rows.

    Its view holds what it knows of each node. Predictions have a column for each column
    of the targets.

    Attributes
    ----------
    needs_labels : bool
        If not, it is used from the start, and may predict classes that have no label.
    gives_probabilities : bool
        Whether its predictions of classes are probabilities, or else a least-squares
        fit to the indicators.
    prior : list of float or None
        The weights of its terms before any label, unless they are the combiner's.
    left_out : ndarray of shape (n_labeled, n_columns)
        Set by `fit`: the prediction at each labelled node, made without its label.
    """

    needs_labels = True
    gives_probabilities = False
    prior: list[float] | None = None
    left_out: Floats

    def __init__(self, view: View) -> None:
        self.view = view

    def can_fit(self, labels: Labels) -> bool:
        """Tell whether to use it with these labels."""
        return labels.differ or not self.needs_labels

    @abstractmethod
    def fit(self, labels: Labels, seed: int) -> None:
        """Fit to the labels. The stack calls this on a shallow copy."""

    @abstractmethod
    def predict(self, rows: Any) -> Floats:
        """Return the predictions for rows in the coordinates of the view."""

    def node_predictor(self) -> Callable[[slice], Floats]:
        """Return a thread-safe function from a slice of nodes to their predictions."""
        return self.predict(self.view.pool).__getitem__


def folds(strata: Ints, seed: int) -> Iterator[Mask]:
    """Yield stratified test sets. StratifiedKFold refuses classes with few labels."""
    order = np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))
    numbers = np.argsort(order) % _N_FOLDS
    return (numbers == fold for fold in range(numbers.max() + 1))
