"""What can be read from a learner: its predictions, labels and history."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skgrf._frames import check_same_order
from skgrf._typing import Floats, Ints
from skgrf.active._results import make_results
from skgrf.active._session import Session
from skgrf.active.adapters import last_step, transformers
from skgrf.active.evaluation import explain_row, rank_suspects
from skgrf.active.people import annotator_table, rank_disagreements, vote_table
from skgrf.grf import StackedGRFClassifier, check_hint_order, given_hints
from skgrf.hints import make_report

_HISTORY = ["step", "action", "row", "label", "previous", "time"]


class BaseLearner(MetaEstimatorMixin, BaseEstimator):
    """Views of `_session`, which a subclass's `fit` sets."""

    estimator: Any
    _session: Session

    def predict(
        self,
        X: Any,
        *,
        return_std: bool = False,
        hints: Any = None,
        hint_scores: Any = None,
    ) -> Any:
        """Return the most probable class of each row, its value or its tags.

        Parameters
        ----------
        X : array-like or sparse matrix
            The pool, or other rows of the same kind.
        return_std : bool, default=False
            Whether to return a regression's standard deviations too.
        hints, hint_scores : array-like or DataFrame, default=None
            As for `predict_proba`.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_tags)
            Tags come as indicators, with a column for each of `classes_`.
        std : ndarray of shape (n_samples,)
            Only with `return_std`.
        """
        model = self._fitted().model
        if return_std and not model.has_std:
            raise TypeError(
                "return_std needs a regressor that gives standard deviations, such as "
                f"GRFRegressor(), not {type(last_step(model.template)).__name__}."
            )
        model.warn_if_unsuited()
        if given := given_hints(hints, hint_scores):
            return self.classes_[self.predict_proba(X, **given).argmax(axis=1)]
        return model.predict_std(X) if return_std else model.predict(X)

    @available_if(lambda self: hasattr(self._template(), "predict_proba"))
    def predict_proba(
        self, X: Any, *, hints: Any = None, hint_scores: Any = None
    ) -> Floats:
        """Return the probabilities of each row's classes, or of each of its tags.

        Parameters
        ----------
        X : array-like or sparse matrix
            The pool, or other rows of the same kind.
        hints : array-like of shape (n_samples,) or (n_samples, n_sources), \
default=None
            Guessed labels, from the sources of `fit`. Without any, a new row has its
            neighbours' hints. A row of the pool always has those of `fit`.
        hint_scores : DataFrame of shape (n_samples, n_classes), default=None
            Scores, likewise.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
        """
        model = self._fitted().model
        model.warn_if_unsuited()
        if not (given := given_hints(hints, hint_scores)):
            return model.predict_proba(X)
        self._require_hints()
        check_hint_order(hints, hint_scores, X)
        last, X = self._before_last_step(X)
        return last.predict_proba(X, **given)

    @available_if(lambda self: hasattr(last_step(self._template()), "novelty"))
    def novelty(self, X: Any) -> Floats:
        """Return how unlike the pool each row is, from 0 to 1. It needs no label.

        This is the estimator's `novelty`, after a Pipeline's transformers.

        Parameters
        ----------
        X : array-like or sparse matrix
            The pool, or other rows of the same kind.

        Returns
        -------
        novelty : ndarray of shape (n_samples,)
            The share of the pool's rows that lie nearer to their neighbours than this
            row does to the pool.
        """
        last, X = self._before_last_step(X)
        return last.novelty(X)

    def explain(self, row: int) -> Any:
        """Return the reasons for the prediction at a pool's row. This needs pandas.

        The field's mean is an exact weighted sum of the labels. A stack then adds up
        the logits of the field and of its members. A row that repeats others is
        explained as its own node, though `predict` averages the copies.

        Parameters
        ----------
        row : int
            A row number of the pool.

        Returns
        -------
        reasons : pandas.DataFrame
            Its ``source`` says what a line is:

            - A member's name, "field" or "class sizes", for a stack: its part
              in the ``log_odds`` of the likeliest ``label`` against the
              ``rival``, which comes next. The parts add up to the stack's log odds,
              before it evens out its probabilities for want of labels. For tags, it
              is the likeliest tag against its absence. For numbers, the line has the
              member's own prediction as its ``label``, and its ``weight`` in the mean.
            - "label": a labelled ``row``, its ``label`` and its ``weight``, heaviest
              first. Labels with no weight are left out.
            - "prior": the ``weight`` that hints give a class, as their prior mean.

            The weights of a class add up to the field's mean for it, which balancing
            may still overturn. With numbers and tags, what they lack of 1 goes to the
            mean of all labels. With features, a regression weighs the labels' residuals
            from a linear trend.
        """
        session = self._fitted()
        if len(rows := session.pool.check_rows(row)) != 1:
            raise ValueError(f"explain takes one row, not {len(rows)}. Loop over them.")
        return explain_row(session.model, int(rows[0]))

    def hint_report(self) -> Any:
        """Return how each source of hints has done so far. This needs pandas.

        Returns
        -------
        report : pandas.DataFrame
            A line for each column of `hints`, and one for `hint_scores`, with:

            - ``coverage``: the share of the pool's rows of which it has an opinion;
            - ``n_labeled``: how many of those have a label;
            - ``agreement``: the share of these whose label it gives, or scores highest.
              Picked rows are not typical, so this is not its accuracy on the pool;
            - ``weight``: about how much its hint adds to the probability of that
              class. It is near 0 for a useless source, and below for a contrary one.
        """
        self._require_hints()
        model = self._fitted().model
        field = model.field()
        assert field.trust is not None
        return make_report(field.trust, model.nodes, field.codes)

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        hints: Any = None,
        hint_scores: Any = None,
    ) -> float:
        """Return the accuracy on the labelled rows, or for a regression R².

        A row of tags is right if all of them are.

        Parameters
        ----------
        X : array-like or sparse matrix
            As for `predict`.
        y : array-like of shape (n_samples,) or (n_samples, n_tags)
            The true labels. Unlabelled rows are ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.
        hints, hint_scores : array-like, default=None
            As for `predict`.

        Returns
        -------
        score : float
        """
        check_same_order("y", y, X)
        check_same_order("sample_weight", sample_weight, X)
        model = self._fitted().model
        if given := given_hints(hints, hint_scores):
            return model.score_of(self.predict(X, **given), y, sample_weight)
        return model.score(X, y, sample_weight)

    def suspects(self) -> Ints:
        """Return the labelled rows, the most doubtful label first.

        A label is doubtful if the estimator finds it unlikely from the other labels:
        by its `leave_one_out`, or by cross-validation if it has none or there are over
        1,000 labels. So the only label of a class ranks high, right or wrong. A value
        is ranked by its distance from the prediction, and tags by the least likely of
        the row's indicators. Correct a label with `teach`.

        Returns
        -------
        rows : ndarray of shape (n_labeled,)
            Row numbers of the pool.
        """
        return rank_suspects(self._fitted().model)

    def results(self) -> Any:
        """Return every row's label as a table to hand on. This needs pandas.

        Labels that were added to the journal elsewhere are read first.

        Returns
        -------
        results : pandas.DataFrame
            In the pool's order, with the columns "label", "source" ("taught", "voted"
            or "predicted") and "probability". That is 1 for a taught label, the
            consensus's for a voted one, and else the estimator's own, or NaN if it has
            none or all labels are alike. The index is the `ids` of `fit`, or else the
            node ids, the index of a pandas X, or the row numbers.

            A regression has "std" for "probability", which is 0 for a taught value.
            With tags, a label is a list, and each tag has a "probability_<tag>".
        """
        self._fitted().refresh()
        return make_results(self._session)

    def annotators(self) -> Any:
        """Return how each person who has voted compares. This needs pandas.

        Returns
        -------
        annotators : pandas.DataFrame
            By name, the most reliable first. "answers" counts their votes. "agreement"
            is how often one equals another answer to its row, the owner's included.
            "accuracy" is a rough estimate of the share that is right, or for tags and
            sequences, of single tags and positions. Both are NaN until a vote can be
            compared. A regression has the mean "difference" from other answers, and
            the "std" of the person's errors.
        """
        self._fitted().refresh()
        return annotator_table(self._session)

    def disagreements(self) -> Ints:
        """Return the rows whose votes differ, the most contested first.

        To settle one, `teach` it without `by`. It then leaves this list.

        Returns
        -------
        rows : ndarray of shape (n_rows,)
            Row numbers of the pool, the least certain consensus first, or in a
            regression the widest votes.
        """
        self._fitted().refresh()
        return rank_disagreements(self._session)

    def vote_table(self) -> Any:
        """Return who has said what. This needs pandas.

        Returns
        -------
        votes : pandas.DataFrame
            A line for each row that has a vote, by row number, and a column for each
            person, with None where they have none.
        """
        self._fitted().refresh()
        return vote_table(self._session)

    def history_table(self) -> Any:
        """Return `history_` as a table. This needs pandas.

        Returns
        -------
        history : pandas.DataFrame
            One line for each row of each step. Labels keep their types, times are in
            UTC, and a pool of node ids adds the column "node". With `ids`, there is
            the column "id", and "row" is empty for an id that has left the pool.
            With votes, there is the column "by".
        """
        import pandas as pd

        self._fitted().refresh()
        history, has_ids = self.history_, self._session.pool.ids is not None
        columns = _HISTORY + ["by"] * bool(self._session.ledger.people)
        table = pd.DataFrame(history, columns=columns, dtype=object)
        row_type = "Int64" if has_ids else int
        table = table.astype({"step": int, "action": str, "row": row_type})
        table["time"] = pd.to_datetime(table["time"], utc=True)
        ids = self._session.model.ids
        if has_ids:
            table.insert(3, "id", [record["id"] for record in history])
        elif ids is not None:
            table.insert(3, "node", ids[table["row"]])
        return table

    @property
    def estimator_(self) -> Any:
        """The model, with every label given so far."""
        return self._fitted().model.share_estimator()

    @property
    def classes_(self) -> np.ndarray:
        """The classes so far, sorted, or the tags in the order of their columns."""
        if not (kind := self._fitted().kind).has_classes:
            raise AttributeError(
                f"The labels are {kind.description}, with no classes_."
            )
        return self._fitted().answers.classes

    @property
    def labeled_(self) -> Ints:
        """The labelled rows, in the order first taught."""
        return self._fitted().answers.rows.copy()

    @property
    def labels_(self) -> np.ndarray:
        """The label of each row in `labeled_`."""
        session = self._fitted()
        return (session.model.consensus if session.ledger.poll else session.answers).y

    @property
    def skipped_(self) -> Ints:
        """The rows that are set aside, in the order skipped."""
        return self._fitted().answers.skipped.copy()

    @property
    def history_(self) -> list[dict[str, Any]]:
        """One record for each row of each step."""
        session = self._fitted()
        ids, keys = session.pool.ids, session.keys
        return session.ledger.records(ids and keys and ids + keys[len(ids) :])

    @property
    def n_features_in_(self) -> int:
        """The number of columns of the pool."""
        return self._fitted().model.describe("n_features_in_")

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the pool's columns."""
        return self._fitted().model.describe("feature_names_in_")

    def __dir__(self) -> list[str]:
        # A notebook reads all that is listed, to show the learner or complete a name.
        names = set(object.__dir__(self))
        if hasattr(self, "_session") and self._session.model.is_stale:
            names.remove("estimator_")
        return [name for name in names if hasattr(self, name)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = get_tags(self._template())
        tags.input_tags, tags.classifier_tags = inner.input_tags, inner.classifier_tags
        return tags

    def _require_hints(self) -> None:
        if self._fitted().model.hints is None:
            raise ValueError("fit had no hints. Pass it hints or hint_scores first.")

    def _before_last_step(self, X: Any) -> tuple[Any, Any]:
        """Return the step that predicts, and X as it reaches that step."""
        estimator = self._fitted().model.estimator()
        for step in transformers(estimator):
            X = step.transform(X)
        return last_step(estimator), X

    def _template(self) -> Any:
        return StackedGRFClassifier() if self.estimator is None else self.estimator

    def _fitted(self) -> Session:
        check_is_fitted(self)
        return self._session


def session_of(learner: BaseLearner) -> Session:
    """Return a fitted learner's session, for the widget, the plots and the rules."""
    return learner._fitted()


def template_of(learner: BaseLearner) -> Any:
    """Return a learner's `estimator` parameter, or its default."""
    return learner._template()
