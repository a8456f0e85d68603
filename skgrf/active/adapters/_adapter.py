"""The interface between the loop and an estimator."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils.validation import check_consistent_length

from skgrf._typing import Floats, Ints
from skgrf.active.adapters._pipelines import last_step
from skgrf.active.adapters._rows import count_rows, take_rows
from skgrf.active.adapters._wrappers import innermost, kind_of
from skgrf.active.ledger import AnswerCache, Answers
from skgrf.graph import Network, first_equal_rows
from skgrf.grf import Field
from skgrf.hints import Hints
from skgrf.labels import KnownClasses, rows_to_score
from skgrf.query import AdaptiveSigmaQuery, QueryStrategy, VOptimalQuery


class Adapter(ABC):
    """An estimator and its pool. It catches up with the answers when it is read."""

    nodes: Ints  # each row's node in the graph of `field`
    # The given graph, if the pool holds its node ids.
    network: Network | None = None
    # The estimator's own probabilities for rows, unless they are `field`'s.
    probabilities: Callable[[Ints], Floats] | None = None
    # What `QueryState.positions` holds, if the rows are sequences.
    positions: Callable[[], Any] | None = None
    # What `QueryState.features` holds, unless they are `field`'s.
    features: Callable[[], Any] | None = None
    # The classes of a frozen estimator, which are known before any label.
    trained_classes: tuple = ()
    hints: Hints | None = None  # by row

    def __init__(self, estimator: Any, X: Any, seed: int) -> None:
        self.template, self.X, self.seed = estimator, X, seed
        self.kind = kind_of(estimator)
        self._cache = AnswerCache(Answers.empty(self.kind, KnownClasses()))

    # The pool.

    @property
    def n_rows(self) -> int:
        """The number of rows that can be labelled."""
        return len(self.nodes)

    @property
    def ids(self) -> np.ndarray | None:
        """Each row's id in `network`."""
        return None if self.network is None else self.network.nodes[self.nodes]

    def items(self, rows: Ints) -> Any:
        """Return these rows of the pool."""
        return take_rows(self.X, rows) if self.network is None else self.table(rows)

    def table(self, rows: Ints | None = None) -> Any:
        """Return what identifies the pool, or some of its rows."""
        if self.network is not None:
            return self.network.nodes[self.nodes if rows is None else self.nodes[rows]]
        return self.X if rows is None else take_rows(self.X, rows)

    def copies(self) -> Ints:
        """Return the first row that equals each row."""
        return self._copies

    @cached_property
    def _copies(self) -> Ints:
        rows = np.arange(self.n_rows)
        graph = getattr(innermost(self.template), "graph", None)
        # Nodes with the same affinities are still different items.
        if self.network is not None or (
            isinstance(graph, str) and "precomputed" in graph
        ):
            return rows
        return first_equal_rows(self.X if self.positions is None else self.items(rows))

    def describe(self, name: str) -> Any:
        """Return `n_features_in_` or `feature_names_in_`, or raise AttributeError."""
        return getattr(self.estimator(), name)

    # The labels.

    @property
    def answers(self) -> Answers:
        """The labels, as one object until they change. Its skips may be out of date."""
        return self._cache.labeled

    @property
    def consensus(self) -> Answers:
        """The `answers`, with any voice that the estimator has in merging votes."""
        return self.answers

    @property
    def labels_differ(self) -> bool:
        """Whether the estimator has learnt two different labels, or has hints."""
        if self.hints is not None:
            return len(self.answers.classes) > 1
        encoded = self.answers.encoded
        return len(self.trained_classes) > 1 or bool((encoded != encoded[:1]).any())

    def follow(self, cache: AnswerCache) -> None:
        """Read the labels from `cache`. This is called again after each step."""
        self._cache = cache

    # The hints.

    def set_hints(self, hints: Hints) -> None:
        """Take the hints of the pool's rows, in place of any earlier ones."""
        raise TypeError(
            "Hints need a GRFClassifier or a StackedGRFClassifier as the estimator, "
            f"alone or at the end of a Pipeline, not {last_step(self.template)!r}. To "
            "use another classifier, list it in StackedGRFClassifier(estimators=[...])."
        )

    # The estimator.

    @abstractmethod
    def estimator(self) -> Any:
        """Return the estimator, with every label given so far."""

    @abstractmethod
    def field(self) -> Field:
        """Return the field that the graph strategies read."""

    def share_estimator(self) -> Any:
        """Return `estimator` to a user, who may keep it."""
        return self.estimator()

    @property
    def is_stale(self) -> bool:
        """Whether `estimator` would have to fit first."""
        return False

    @property
    def has_std(self) -> bool:
        """Whether `predict_std` can be called."""
        predict = last_step(self.template).predict
        return "return_std" in inspect.signature(predict).parameters

    def default_strategy(self) -> QueryStrategy:
        """Return the strategy of a learner that is given none."""
        return AdaptiveSigmaQuery() if self.kind.has_classes else VOptimalQuery()

    def prepare(self) -> None:  # noqa: B027
        """Compile now what later steps would wait for."""

    def warn_if_unsuited(self) -> None:  # noqa: B027
        """Warn if the labels show that the estimator is the wrong kind for them."""

    # Its predictions.

    def predict(self, X: Any) -> Any:
        """Return the predicted y."""
        return self.estimator().predict(X)

    def predict_std(self, X: Any) -> tuple[Floats, Floats]:
        """Return a regression's predictions, and their standard deviations."""
        return self.estimator().predict(X, return_std=True)

    def predict_proba(self, X: Any) -> Any:
        """Return the probabilities of the answers' classes."""
        return self.estimator().predict_proba(X)

    def guesses(self, rows: Ints) -> Any:
        """Return the predicted label of rows of the pool."""
        return self.kind.from_y(self.predict(self.items(rows)), self.answers.classes)

    def chances(self, rows: Ints) -> Floats:
        """Return the probabilities of the classes or tags of rows of the pool."""
        return self.predict_proba(self.items(rows))

    def left_out(self) -> Floats | None:
        """Predict each labelled row without its label, if that takes no refit.

        Rows are in the answers' order, and hold probabilities if there are classes.
        """
        last, answers = last_step(self.template), self.answers
        # A frozen estimator has not seen these labels, and would leave out its own.
        if self.trained_classes or not self.kind.one_class_a_row:
            return None
        if not hasattr(last, "leave_one_out"):
            return None
        given = last_step(self.estimator()).leave_one_out().probabilities
        probabilities = np.zeros((len(answers.rows), len(answers.classes)))
        # It goes by the graph's order. A refit knows only the classes with labels.
        order = np.argsort(self.nodes[answers.rows])
        is_whole = given.shape[1] == len(answers.classes)
        columns = np.arange(given.shape[1]) if is_whole else np.unique(answers.codes)
        probabilities[np.ix_(order, columns)] = given
        return probabilities

    def score(self, X: Any, y: Any, sample_weight: Any) -> float:
        """Return the kind's score on the labelled rows."""
        return self.score_of(self.predict(X), y, sample_weight)

    def score_of(self, predicted: Any, y: Any, sample_weight: Any) -> float:
        """Return the same for a `predicted` y."""
        predicted = self.kind.from_y(predicted, self.answers.classes)
        check_consistent_length(predicted, sample_weight)
        rows, labels, _ = self.kind.read_y(y, count_rows(predicted), self.answers.known)
        every = np.arange(len(predicted))
        _, predicted, weights = rows_to_score(
            every, predicted, sample_weight, np.isin(every, rows)
        )
        return self.kind.score(labels, predicted, weights)
