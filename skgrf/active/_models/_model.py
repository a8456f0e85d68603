"""The interface between the loop and an estimator."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from skgrf._labels import as_labels, find_missing, score_labeled, warn_of_doubtful_gaps
from skgrf._parameters import is_auto
from skgrf._typing import Floats, Ints
from skgrf.active._answers import Answers, check_labels
from skgrf.active._models._pipelines import last_step
from skgrf.graph import Network
from skgrf.grf import Field


class Model(ABC):
    """An estimator and its pool. Setting the answers is instant and cannot fail."""

    nodes: Ints  # each row's node in the graph of `field`
    # The given graph, if the pool holds its node ids.
    network: Network | None = None
    # The estimator's own probabilities for rows, unless they are `field`'s.
    probabilities: Callable[[Ints], Floats] | None = None
    # Each row's number of positions, if the rows are sequences.
    lengths: Ints | None = None

    def __init__(self, estimator: Any, X: Any) -> None:
        self.template = estimator
        self.X = X
        self.answers = Answers.empty(None)
        self.seed = 0

    @property
    def n_rows(self) -> int:
        """The number of rows that can be labelled."""
        return len(self.nodes)

    @property
    def ids(self) -> np.ndarray | None:
        """Each row's id in `network`."""
        return None if self.network is None else self.network.nodes[self.nodes]

    @property
    def seen(self) -> Ints:
        """The classes that have a label, as positions among all."""
        return np.unique(self.answers.codes)

    @property
    def n_classes_seen(self) -> int:
        """How many classes have a label."""
        return len(self.seen)

    @property
    def marker(self) -> Any:
        """The value that means unlabelled in a y."""
        if not is_auto(self._missing_label):
            return self._missing_label
        return None if -1 in self.answers.classes.tolist() else -1

    @property
    def _own_marker(self) -> Any:
        """The value that means unlabelled in `teach`, where -1 is a class."""
        return None if is_auto(self._missing_label) else self._missing_label

    @property
    def _missing_label(self) -> Any:
        return getattr(last_step(self.template), "missing_label", "auto")

    @abstractmethod
    def estimator(self) -> Any:
        """Return the estimator, with every label given so far."""

    @abstractmethod
    def field(self) -> Field:
        """Return the field that the graph strategies read."""

    @abstractmethod
    def guesses(self, rows: Ints) -> Any:
        """Return the predicted labels of rows of the pool."""

    @abstractmethod
    def items(self, rows: Ints) -> Any:
        """Return these rows of the pool."""

    def set_answers(self, answers: Answers) -> None:
        """Take the labels."""
        self.answers = answers

    def describe(self, name: str) -> Any:
        """Return `n_features_in_` or `feature_names_in_`, or raise AttributeError."""
        return getattr(self.estimator(), name)

    def table(self, rows: Ints | None = None) -> Any:
        """Return what identifies the pool, or some of its rows."""
        if self.ids is not None:
            return self.ids if rows is None else self.ids[rows]
        return self.X if rows is None else self.items(rows)

    def predict(self, X: Any) -> Any:
        """Return the most probable class of each row."""
        return self.estimator().predict(X)

    def predict_proba(self, X: Any) -> Any:
        """Return the probabilities of the answers' classes."""
        return self.estimator().predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any) -> float:
        """Return the accuracy on the labelled rows."""
        return score_labeled(self.predict(X), y, self.marker, sample_weight)

    def read_labels(self, labels: Any, rows: Ints) -> list:
        """Return one checked label for each of `rows`."""
        return list(check_labels(labels, rows, self._own_marker))

    def read_y(self, y: Any) -> tuple[list[int], list]:
        """Return the labelled rows of a y for the whole pool, and their labels."""
        y = flat_y(y, self.n_rows)
        if is_auto(self._missing_label) and not len(self.answers.classes):
            warn_of_doubtful_gaps(y)
        rows = np.flatnonzero(~find_missing(y, self.marker))
        return rows.tolist(), list(y[rows])


def flat_y(y: Any, n_rows: int) -> np.ndarray:
    """Return a y that has one entry for each row of a table."""
    y = as_labels(y)
    if len(y) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows and y has {len(y)}. Give one entry of y for each "
            "row, or leave y out and use teach."
        )
    return y
