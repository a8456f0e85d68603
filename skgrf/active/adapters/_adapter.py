"""The interface between the loop and an estimator."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from skgrf._frames import warn_of_other_order
from skgrf._parameters import is_auto
from skgrf._typing import Floats, Ints
from skgrf.active._lessons import Lesson, check_labels
from skgrf.active._tasks import Task
from skgrf.active.adapters._wrappers import innermost, missing_label_of
from skgrf.active.ledger._answers import ANSWERS, Answers
from skgrf.active.ledger._cache import Tally
from skgrf.graph import Network, first_equal_rows
from skgrf.grf import Field
from skgrf.labels import as_labels, find_missing, score_labeled, warn_of_doubtful_gaps


class Model(ABC):
    """An estimator and its pool. It catches up with the answers when it is read."""

    task: Task = "classification"
    nodes: Ints  # each row's node in the graph of `field`
    # The given graph, if the pool holds its node ids.
    network: Network | None = None
    # The estimator's own probabilities for rows, unless they are `field`'s.
    probabilities: Callable[[Ints], Floats] | None = None
    # Each row's number of positions, if the rows are sequences.
    lengths: Ints | None = None
    # What `QueryState.positions` holds, if they are.
    positions: Callable[[], Any] | None = None
    # The classes of a frozen estimator, which are known before any label.
    trained_classes: tuple = ()

    def __init__(self, estimator: Any, X: Any) -> None:
        self.template = estimator
        self.X = X
        self.tally = Tally(ANSWERS[self.task].empty(None))
        self.seed = 0

    @property
    def answers(self) -> Answers:
        """The labels, as one object until they change. Its skips may be out of date."""
        return self.tally.labeled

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
        """The classes that the estimator has learnt, as positions among all."""
        if self.trained_classes:
            classes = self.answers.classes.tolist()
            return np.array([classes.index(each) for each in self.trained_classes])
        return np.flatnonzero(np.bincount(self.answers.codes))

    @property
    def n_classes_seen(self) -> int:
        """How many classes the estimator has learnt."""
        return len(self.seen)

    @property
    def labels_differ(self) -> bool:
        """Whether the estimator has learnt two different labels."""
        return self.n_classes_seen > 1

    @property
    def is_stale(self) -> bool:
        """Whether `estimator` would have to fit first."""
        return False

    @property
    def has_std(self) -> bool:
        """Whether `predict_std` can be called."""
        return False

    @property
    def marker(self) -> Any:
        """The value that means unlabelled in a y."""
        if not is_auto(self._missing_label):
            return self._missing_label
        return None if -1 in self.tally.met else -1

    @property
    def _own_marker(self) -> Any:
        """The value that means unlabelled in `teach`, where -1 is a class."""
        return None if is_auto(self._missing_label) else self._missing_label

    @cached_property
    def _missing_label(self) -> Any:
        return missing_label_of(self.template)

    @cached_property
    def _copies(self) -> Ints:
        rows, graph = (
            np.arange(self.n_rows),
            getattr(innermost(self.template), "graph", None),
        )
        # Nodes with the same affinities are still different items.
        if self.network is not None or (
            isinstance(graph, str) and "precomputed" in graph
        ):
            return rows
        return first_equal_rows(self.X if self.lengths is None else self.items(rows))

    def copies(self) -> Ints:
        """Return the first row that equals each row."""
        return self._copies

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

    def follow(self, tally: Tally) -> None:
        """Read the labels from `tally`. This is called again after each step."""
        self.tally = tally

    def set_answers(self, answers: Answers) -> None:
        """Take labels that are not a session's."""
        self.follow(Tally(answers))

    def lend(self) -> Any:
        """Return `estimator` to a user, who may keep it."""
        return self.estimator()

    def prepare(self) -> None:  # noqa: B027
        """Compile now what later steps would wait for."""

    def warn_if_unsuited(self) -> None:  # noqa: B027
        """Warn if the labels show that the estimator is the wrong kind for them."""

    def describe(self, name: str) -> Any:
        """Return `n_features_in_` or `feature_names_in_`, or raise AttributeError."""
        return getattr(self.estimator(), name)

    def table(self, rows: Ints | None = None) -> Any:
        """Return what identifies the pool, or some of its rows."""
        if self.network is not None:
            return self.network.nodes[self.nodes if rows is None else self.nodes[rows]]
        return self.X if rows is None else self.items(rows)

    def predict(self, X: Any) -> Any:
        """Return the most probable class of each row."""
        return self.estimator().predict(X)

    def predict_std(self, X: Any) -> tuple[Floats, Floats]:
        """Return a regression's predictions, and their standard deviations."""
        return self.estimator().predict(X, return_std=True)

    def predict_proba(self, X: Any) -> Any:
        """Return the probabilities of the answers' classes."""
        return self.estimator().predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any) -> float:
        """Return the accuracy on the labelled rows."""
        warn_of_other_order("y", y, X)
        warn_of_other_order("sample_weight", sample_weight, X)
        return score_labeled(self.predict(X), y, self.marker, sample_weight)

    def read_labels(self, labels: Any, rows: Ints) -> Lesson:
        """Return one checked label for each of `rows`."""
        if hasattr(labels, "iloc"):
            warn_of_other_order("labels", labels, None, self._names_of(rows))
        return Lesson(rows.tolist(), list(check_labels(labels, rows, self._own_marker)))

    def read_y(self, y: Any) -> Lesson:
        """Return the labelled rows of a y for the whole pool, and their labels."""
        warn_of_other_order("y", y, self.X, self.ids)
        y = flat_y(y, self.n_rows)
        if is_auto(self._missing_label) and not len(self.answers.classes):
            warn_of_doubtful_gaps(y)
        rows = np.flatnonzero(~find_missing(y, self.marker))
        return Lesson(rows.tolist(), list(y[rows]))

    def _names_of(self, rows: Ints) -> Any:
        """Return what the index of a pandas object may call these rows."""
        if self.network is not None:
            return self.table(rows)
        return self.X.index[rows] if hasattr(self.X, "iloc") else rows


def flat_y(y: Any, n_rows: int) -> np.ndarray:
    """Return a y that has one entry for each row of a table."""
    y = as_labels(y)
    if len(y) != n_rows:
        raise ValueError(
            f"X has {n_rows} rows and y has {len(y)}. Give one entry of y for each "
            "row, or leave y out and use teach."
        )
    return y
