"""The active learning loop."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from skgrf._labels import as_labels, find_missing, score_labeled
from skgrf._parameters import check_count, is_auto, restored_on_error
from skgrf._typing import Floats, Ints
from skgrf._values import show
from skgrf.active._answers import Answers, check_labels, check_rows
from skgrf.grf import GRFClassifier
from skgrf.query import AdaptiveSigmaQuery, QueryState, QueryStrategy

# About how many solves a session of labelling takes, for the choice of solver.
_N_SOLVES = 1000


class ActiveLearner(MetaEstimatorMixin, BaseEstimator):
    """Say which rows of a pool to label, and infer the labels of the rest.

    A learner may have no label and no class, which scikit-learn does not allow of a
    classifier. Where a tool insists on one, give it `estimator_`.

    Parameters
    ----------
    estimator : GRFClassifier, default=None
        The model. By default ``GRFClassifier()``, which takes features.
    strategy : QueryStrategy, default=None
        How to pick. By default ``AdaptiveSigmaQuery()``.
    classes : array-like of shape (n_classes,), default=None
        The only labels to accept. By default a new class may arrive at any time.
    random_state : int, RandomState instance or None, default=None
        Seeds the strategies that draw at random. The others need no seed.

    Attributes
    ----------
    estimator_ : GRFClassifier
        The model, with every label given so far.
    strategy_ : QueryStrategy
        The strategy in use.
    classes_ : ndarray of shape (n_classes,)
        The classes so far, sorted.
    labeled_ : ndarray of shape (n_labeled,)
        The labelled rows, in the order first taught.
    labels_ : ndarray of shape (n_labeled,)
        Their labels.
    history_ : list of dict
        One record for each label given, with the keys "step", "row" and "label".
    n_features_in_ : int
        As for `estimator_`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        As for `estimator_`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skgrf import ActiveLearner
    >>> X, y = make_moons(300, noise=0.05, random_state=0)
    >>> learner = ActiveLearner().fit(X)
    >>> rows = learner.query(4)
    >>> learner.teach(rows, y[rows]).score(X, y)
    1.0
    """

    def __init__(
        self,
        estimator: Any = None,
        strategy: QueryStrategy | None = None,
        *,
        classes: Any = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.strategy = strategy
        self.classes = classes
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Take the pool, and any labels that are known. Earlier labels are forgotten.

        Parameters
        ----------
        X : array-like or sparse matrix
            The pool: features, node ids or affinities, as the estimator takes them.
        y : array-like of shape (n_samples,), default=None
            Labels. None, NaN and ``pd.NA`` mean unlabelled. So does -1, unless it is
            in `classes` or the estimator has its own `missing_label`.

        Returns
        -------
        self : ActiveLearner
        """
        with restored_on_error(self):
            self.estimator_, self.strategy_ = self._clone_parts()
            self.estimator_._fit_unlabeled(X, _N_SOLVES)
            self._pool, self._nodes = X, self.estimator_._inputs.nodes
            self._check_pool()
            self._seed = int(check_random_state(self.random_state).randint(2**31))
            self.history_: list[dict[str, Any]] = []
            self._commit(Answers.empty(len(self._nodes), self.classes))
            if y is not None:
                self._teach_known(as_labels(y))
        return self

    def query(self, n_rows: int = 1) -> Ints:
        """Return the rows to label next. Asking again gives the same rows.

        Parameters
        ----------
        n_rows : int, default=1
            How many. Each pick is conditioned on the ones before it.

        Returns
        -------
        rows : ndarray of shape (n_rows,)
            Row numbers of the pool, in the order picked. There are fewer if fewer
            remain.
        """
        check_count("n_rows", n_rows, 0)
        state = self._state()
        return self.strategy_._select(state, min(n_rows, len(state.candidates)))

    def scores(self) -> Floats:
        """Return each row's utility to the strategy, higher being better.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            One for each row of the pool, with ``-inf`` for those already labelled.
        """
        state = self._state()
        scores = np.full(len(self._nodes), -np.inf)
        if len(state.candidates):
            scores[state.candidates] = self.strategy_._checked_scores(state)
        return scores

    def teach(self, rows: Any, labels: Any) -> Self:
        """Add labels. The model is updated, not refitted.

        Either every label is taken or, after an error, none is.

        Parameters
        ----------
        rows : int or array-like of shape (n_rows,)
            Row numbers of the pool. A row taught before gets the new label.
        labels : object or array-like of shape (n_rows,)
            Their classes. Here -1 is a class like any other.

        Returns
        -------
        self : ActiveLearner
        """
        check_is_fitted(self)
        rows = check_rows(rows, len(self._nodes))
        marker = self.estimator_.missing_label
        labels = check_labels(labels, rows, None if is_auto(marker) else marker)
        if len(rows):
            answers = self._answers.add(rows, labels)
            step = self.history_[-1]["step"] + 1 if self.history_ else 0
            self._commit(answers)
            self.history_ += [
                {"step": step, "row": row, "label": label}
                for row, label in zip(rows.tolist(), labels.tolist(), strict=True)
            ]
        return self

    def run(
        self,
        oracle: Callable[[Ints], Any],
        budget: int,
        *,
        batch_size: int = 1,
        progress: bool = True,
    ) -> Self:
        """Query, ask the oracle and teach, until the budget or the pool runs out.

        If the oracle raises, or on Ctrl-C, the labels taught so far are kept.

        Parameters
        ----------
        oracle : callable
            Takes an array of row numbers and returns their labels.
        budget : int
            How many further labels to ask for.
        batch_size : int, default=1
            How many rows the oracle gets at a time.
        progress : bool, default=True
            Whether to show a progress bar.

        Returns
        -------
        self : ActiveLearner
        """
        check_is_fitted(self)
        check_count("budget", budget, 0)
        check_count("batch_size", batch_size, 1)
        if not callable(oracle):
            raise TypeError(
                "oracle must be a function from row numbers to labels, such as "
                "lambda rows: y[rows]."
            )
        budget = min(budget, len(self._nodes) - len(self.labeled_))
        with tqdm(total=budget, unit="label", disable=not progress) as bar:
            for done in range(0, budget, batch_size):
                rows = self.query(min(batch_size, budget - done))
                self.teach(rows, oracle(rows.copy()))
                bar.update(len(rows))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix
            The pool, or other rows of the same kind.

        Returns
        -------
        y : ndarray of shape (n_samples,)
        """
        check_is_fitted(self)
        return self.estimator_.predict(X)

    def predict_proba(self, X: Any) -> Floats:
        """Return the class probabilities of each row.

        Parameters
        ----------
        X : array-like or sparse matrix
            The pool, or other rows of the same kind.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
        """
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the labelled rows.

        Parameters
        ----------
        X : array-like or sparse matrix
            As for `predict`.
        y : array-like of shape (n_samples,)
            The true labels. Unlabelled rows are ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        accuracy : float
        """
        return score_labeled(self.predict(X), y, self._marker(), sample_weight)

    @property
    def classes_(self) -> np.ndarray:
        """The classes so far, sorted."""
        check_is_fitted(self)
        return self._answers.classes

    @property
    def labeled_(self) -> Ints:
        """The labelled rows, in the order first taught."""
        check_is_fitted(self)
        return self._answers.rows.copy()

    @property
    def labels_(self) -> np.ndarray:
        """The label of each row in `labeled_`."""
        return self.classes_[self._answers.codes]

    @property
    def n_features_in_(self) -> int:
        """The number of columns of the pool."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the pool's columns."""
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        estimator = GRFClassifier() if self.estimator is None else self.estimator
        inner = get_tags(estimator)
        tags.input_tags, tags.classifier_tags = inner.input_tags, inner.classifier_tags
        return tags

    def _clone_parts(self) -> tuple[GRFClassifier, QueryStrategy]:
        estimator = GRFClassifier() if self.estimator is None else self.estimator
        strategy = AdaptiveSigmaQuery() if self.strategy is None else self.strategy
        if not isinstance(estimator, GRFClassifier):
            raise TypeError(f"estimator must be a GRFClassifier, not {estimator!r}.")
        if not isinstance(strategy, QueryStrategy):
            raise TypeError(
                "strategy must be an instance of QueryStrategy, such as "
                f"SigmaOptimalQuery(), not {strategy!r}."
            )
        return clone(estimator), clone(strategy)

    def _check_pool(self) -> None:
        counts = np.bincount(self._nodes)
        if not len(counts):
            raise ValueError("The pool is empty. Pass at least one row in X.")
        if counts.max() > 1:
            raise ValueError(
                f"Node {show(self.estimator_.nodes_[counts.argmax()])} is in the pool "
                "more than once. List each node once."
            )

    def _marker(self) -> Any:
        """Return the value that means unlabelled in a y."""
        marker = self.estimator_.missing_label
        if is_auto(marker):
            return None if -1 in self.classes_.tolist() else -1
        return marker

    def _teach_known(self, y: np.ndarray) -> None:
        if len(y) != len(self._nodes):
            raise ValueError(
                f"X has {len(self._nodes)} rows and y has {len(y)}. Give one entry of "
                "y for each row, or leave y out and use teach."
            )
        rows = np.flatnonzero(~find_missing(y, self._marker()))
        self.teach(rows, y[rows])

    def _commit(self, answers: Answers) -> None:
        codes = np.full(len(self.estimator_.nodes_), -1)
        codes[self._nodes[answers.rows]] = answers.codes
        self._answers = answers
        self.estimator_._predictor.set_labels(answers.classes, codes)
        self.estimator_._missing_label = self._marker()

    def _state(self) -> QueryState:
        labeled = self.labeled_
        candidates = np.delete(np.arange(len(self._nodes)), labeled)
        predictor = self.estimator_._predictor
        return QueryState(
            self._pool, candidates, labeled, predictor, self._nodes, self._seed
        )
