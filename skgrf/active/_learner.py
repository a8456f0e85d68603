"""The active learning loop."""

import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from tqdm.auto import tqdm

from skgrf._frames import check_same_order
from skgrf._parameters import check_count, check_oracle, restored_on_error
from skgrf._runtime import hidden
from skgrf._typing import Floats, Ints
from skgrf._values import plain
from skgrf._warnings import warn
from skgrf.active._base import BaseLearner
from skgrf.active._renaming import read_names
from skgrf.active._session import Session
from skgrf.active._stopping import as_rules, first_to_stop
from skgrf.active.adapters import Adapter, adapt, checked_clone
from skgrf.active.certification import (
    Certification,
    certifications_of,
    start_certification,
)
from skgrf.active.evaluation import Audit, audits_of, start_audit
from skgrf.active.journal import Journal
from skgrf.active.ledger import Person
from skgrf.active.people import (
    deal,
    read_people,
    read_person,
    rows_left_for,
    with_second_opinions,
)
from skgrf.active.sheets import make_sheet, read_file, read_sheet
from skgrf.grf import check_hint_order, given_hints
from skgrf.hints import read_hints
from skgrf.labels import marker_among
from skgrf.query import ActiveSearchQuery, QueryState, QueryStrategy, checked_scores


class ActiveLearner(BaseLearner):
    """Say which rows of a pool to label, and infer the labels of the rest.

    A learner may have no label and no class, which scikit-learn does not allow of a
    classifier. Where a tool insists on one, give it `estimator_`.

    Parameters
    ----------
    estimator : classifier or regressor, default=None
        The model. By default ``StackedGRFClassifier()``, which takes features. That or
        a `GRFClassifier`, alone or at the end of a Pipeline, is updated with each
        label. Any other classifier is refitted when next needed, and the graph
        strategies build their own graph from X. With a `KernelCRF`, a row is a whole
        sequence, and its label is an array. With a `GRFRegressor` or any other
        regressor, a label is a number. With a `MultiLabelGRFClassifier`, or
        scikit-learn's ``MultiOutputClassifier`` or ``ClassifierChain``, it is a set
        of tags.
    strategy : QueryStrategy, default=None
        How to pick. By default ``AdaptiveSigmaQuery()``, ``VOptimalQuery()`` for a
        regression, or ``PerTokenQuery()`` for sequences. `set_params` changes it at
        once, also on a fitted learner.
    classes : array-like of shape (n_classes,), default=None
        The only labels to accept. By default a new class may arrive at any time.
        Tags keep the order given, which names the columns of an indicator array.
    journal : str or path-like, default=None
        A file that keeps every step, written before the call returns. If it exists,
        `fit` resumes from it. The pool must be the same, unless `fit` is given `ids`.
        The estimator and the strategy may differ. A clone that is fitted with a y, as
        in a search, neither reads nor writes it.
    random_state : int, RandomState instance or None, default=None
        Seeds the strategies that draw at random, and every step of the estimator that
        has no seed. Unless it is an int, a resumed learner takes the journal's seed.

    Attributes
    ----------
    estimator_ : classifier or regressor
        The model, with every label given so far. One that is refitted stays unfitted
        until two classes have a label.
    strategy_ : QueryStrategy
        The strategy in use.
    classes_ : ndarray of shape (n_classes,)
        The classes so far, sorted, or the tags in the order of their columns. A
        regression has none.
    labeled_ : ndarray of shape (n_labeled,)
        The labelled rows, in the order first taught.
    labels_ : ndarray of shape (n_labeled,) or (n_labeled, n_tags)
        Their labels, or the consensus of their votes. Tags are indicators here, and
        lists in `history_`.
    skipped_ : ndarray of shape (n_skipped,)
        The rows that are set aside.
    history_ : list of dict
        One record for each row of each step, with the keys "step", "action" ("teach",
        "skip", "forget", "rename" or "undo"), "row", "label" (after the step, or None),
        "previous" (before it) and "time". With `ids` there is also "id", and "row" is
        None for an id that has left the pool. With votes there is "by", which is None
        for the owner, and the labels are that person's own.
    audits_ : list of Audit
        The audits so far, also those of a journal's earlier sessions, the latest last.
    certifications_ : list of Certification
        The same for the jobs of `certify`.
    stopped_by_ : {"budget", "pool"}, callable or None
        What ended the last `run`.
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

    _is_clone = False  # of a learner with this journal

    def __init__(
        self,
        estimator: Any = None,
        strategy: QueryStrategy | None = None,
        *,
        classes: Any = None,
        journal: str | os.PathLike | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.strategy = strategy
        self.classes = classes
        self.journal = journal
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        hints: Any = None,
        hint_scores: Any = None,
        ids: Any = None,
        trust_ids: bool = False,
    ) -> Self:
        """Take the pool, and any labels or hints that are known.

        Earlier labels are forgotten, except for those in the journal.

        Parameters
        ----------
        X : array-like or sparse matrix
            The pool: features, node ids or affinities, as the estimator takes them.
        y : array-like of shape (n_samples,) or (n_samples, n_tags), default=None
            Labels, read as the estimator reads them. None, NaN, ``pd.NA`` and blank
            text mean unlabelled. So does -1, unless it is in `classes`, y holds only -1
            and 1, the estimator has its own `missing_label`, or this is a regression.
            Among indicators, a whole row of these does. For a row that the journal
            already knows, the journal stands.
        hints : array-like of shape (n_samples,) or (n_samples, n_sources), \
default=None
            Guessed labels, such as an LLM's or a rule's, with a column for each source
            and gaps as in y for no opinion. They start the predictions, and the labels
            decide how far each source is trusted. Their classes are known classes. They
            are never labels, and are not kept in the journal.
        hint_scores : DataFrame of shape (n_samples, n_classes), default=None
            One more source: probabilities or other scores, in columns named by their
            classes. Higher is likelier, and NaN is no opinion.
        ids : array-like of shape (n_samples,), default=None
            A lasting, unique id for each row. The journal then knows rows by id, so a
            later `fit` may bring more rows, fewer, other features or another order.
            Labels of absent ids stay in the journal, and return with their rows. A
            journal without ids takes them if X is its original pool.
        trust_ids : bool, default=False
            Whether to resume even if the labelled rows seem to stand under other ids,
            as they do when an index has been renumbered.

        Returns
        -------
        self : ActiveLearner
        """
        with restored_on_error(self):
            journal = None
            if self.journal is not None and not (self._is_clone and y is not None):
                journal = Journal(self.journal)
            seed = int(check_random_state(self.random_state).randint(2**31))
            if journal is not None and not isinstance(self.random_state, Integral):
                seed = journal.seed(seed)
            model = adapt(checked_clone(self._template()), X, seed)
            self.strategy_ = _clone_strategy(self.strategy, model)
            if not model.n_rows:
                raise ValueError("The pool is empty. Pass at least one row in X.")
            session = self._session = Session(model, self.classes, ids, trust_ids)
            self.stopped_by_: Any = None
            marker = getattr(model.kind, "missing_label", None)
            marker = marker_among(session.known.classes, marker)
            if y is not None and self._sought == (-1,) and marker == -1:
                raise ValueError(
                    "The search's target is -1, which in y means unlabelled. List it "
                    "in classes, as in classes=[-1, 1], and mark gaps with None."
                )
            given = read_hints(hints, hint_scores, model.n_rows)
            check_hint_order(hints, hint_scores, X)
            for name, values in given_hints(hints, hint_scores).items():
                session.pool.check_order(name, values, np.arange(model.n_rows))
            session.start(y, journal, self._sought, given)
        return self

    def set_params(self, **params: Any) -> Self:
        """Set parameters. The strategy's take effect at once, the others at `fit`.

        Parameters
        ----------
        **params : dict
            As for any scikit-learn estimator.

        Returns
        -------
        self : ActiveLearner
        """
        is_new = any(name.partition("__")[0] == "strategy" for name in params)
        with restored_on_error(self):
            super().set_params(**params)
            if self._is_clone and "journal" in params:
                self._is_clone = False
            if is_new and hasattr(self, "strategy_"):
                self.strategy_ = _clone_strategy(self.strategy, self._session.model)
        return self

    def query(self, n_rows: int = 1, *, by: Any = None) -> Ints:
        """Return the rows to label next. Asking again gives the same rows.

        Parameters
        ----------
        n_rows : int, default=1
            How many. Each pick is conditioned on the ones before it.
        by : str or int, default=None
            The person to ask. They get no row that they have answered. They do get
            rows that others have voted on, if a second opinion gains more than a new
            row would.

        Returns
        -------
        rows : ndarray of shape (n_rows,)
            Row numbers of the pool, in the order picked. There are fewer if fewer
            remain.
        """
        check_count("n_rows", n_rows, 0)
        session = self._fitted()
        person = read_person(by, session.ledger)
        session.model.warn_if_unsuited()
        state = self._state(person)
        rows = self.strategy_.select_batch(state, min(n_rows, len(state.candidates)))
        session.model.prepare()
        if person is None:
            return rows
        return with_second_opinions(session, rows, n_rows, person)

    def scores(self) -> Floats:
        """Return each row's utility to the strategy, higher being better.

        Returns
        -------
        scores : ndarray of shape (n_samples,)
            One for each row of the pool, with ``-inf`` if it is labelled or skipped.
        """
        state = self._state()
        scores = np.full(self._session.model.n_rows, -np.inf)
        if len(state.candidates):
            scores[state.candidates] = checked_scores(self.strategy_, state)
        return scores

    def teach(
        self, rows: Any, labels: Any, *, by: Any = None, new_classes: Any = None
    ) -> Self:
        """Add labels, or correct earlier ones.

        Either every label is taken or, after an error, none is. With a journal, they
        are on disk when this returns.

        Parameters
        ----------
        rows : int or array-like of shape (n_rows,)
            Row numbers of the pool. A row taught before gets the new label.
        labels : object or array-like of shape (n_rows,)
            Their classes, of which -1 may be one. A sequence takes an array of one
            label for each position, with unknown ones marked as in `fit`. A regression
            takes finite numbers. Tags are a set for each row, which may be empty, or
            indicators: an array, a sparse matrix or a DataFrame.
        by : str, int or array-like of shape (n_rows,), default=None
            Who gave the labels, or each of them. They are then votes, which replace
            only that person's earlier ones, and a row's label is their consensus.
            Without it they are the owner's decision, which overrules any votes.
        new_classes : list, default=None
            New classes or tags that differ from another only in case or spacing, or
            that were renamed away. Unless it is listed, such a label is refused.

        Returns
        -------
        self : ActiveLearner
        """
        session = self._fitted()
        rows = session.pool.check_rows(rows, labels)
        check_same_order("by", by, labels)
        people = read_people(by, len(rows), session.ledger)
        session.teach(rows, labels, _listed(new_classes), self._sought, people)
        if self.journal is not None and session.journal is None and self._is_clone:
            warn(
                "This learner is a clone that was fitted with a y, so its labels are "
                "not in the journal. To keep them, call set_params(journal=path) "
                "before fit."
            )
        return self

    def skip(self, rows: Any, *, by: Any = None) -> Self:
        """Set rows aside without a label. They are still predicted, but not asked for.

        Parameters
        ----------
        rows : int or array-like of shape (n_rows,)
            Unlabelled rows. They can be taught later, or put back with `forget`.
        by : str or int, default=None
            The person who cannot answer them. Others may still be asked, or may have
            voted already.

        Returns
        -------
        self : ActiveLearner
        """
        rows = self._check_rows(rows)
        ledger = self._session.ledger
        person = read_person(by, ledger)
        labeled = [row for row in rows.tolist() if ledger.has_label(row, person)]
        if labeled:
            raise ValueError(
                f"Row {min(labeled)} has a label. To set it aside, first call forget"
                + ("." if person is None else f" with by={person!r}.")
            )
        new = [
            k for k in dict.fromkeys(rows.tolist()) if not ledger.has_skip(k, person)
        ]
        self._session.take("skip", new, by=read_people(person, len(new), ledger))
        return self

    def forget(self, rows: Any, *, by: Any = None) -> Self:
        """Take away the labels or skips of rows, so that they can be asked for again.

        Parameters
        ----------
        rows : int or array-like of shape (n_rows,)
            Row numbers of the pool, such as `skipped_`.
        by : str or int, default=None
            The person whose votes and skips to take away. By default, everyone's go.

        Returns
        -------
        self : ActiveLearner
        """
        rows = dict.fromkeys(self._check_rows(rows).tolist())
        ledger = self._session.ledger
        person = read_person(by, ledger)
        known = [row for row in rows if row in ledger.entries]
        if person is not None:
            known = [row for row in known if person in ledger.entries[row].votes]
        self._session.take("forget", known, by=read_people(person, len(known), ledger))
        return self

    def rename_classes(self, names: Mapping) -> Self:
        """Give classes or tags other names, which merges those that get the same one.

        It is one step, which `undo` takes back. Labels, votes, `classes`, hints, frozen
        predictions and the sheets that are still out all follow it.

        Parameters
        ----------
        names : dict
            The new name for each present one that changes. All apply at once, so two
            names can be swapped.

        Returns
        -------
        self : ActiveLearner
        """
        session = self._fitted()
        session.rename(read_names(session, names, self._sought))
        return self

    def undo(self) -> Ints:
        """Take back the last `teach`, `skip`, `forget` or `rename_classes` in force.

        It can be repeated, also into the earlier sessions of a journal.

        Returns
        -------
        rows : ndarray of shape (n_rows,)
            The rows of that call that are in the pool. There are none if nothing is
            left to undo.
        """
        return np.array(self._fitted().undo(), np.intp)

    def audit(
        self, n_rows: int, *, random_state: int | np.random.RandomState | None = None
    ) -> Audit:
        """Freeze the predictions, and draw rows at random to test them.

        Each call starts a new audit. To go on with one, take it from `audits_`.
        A confidence holds for each audit alone, which a repeat is warned of.

        Parameters
        ----------
        n_rows : int
            How many of the rows that are neither labelled nor skipped. There are fewer
            if fewer remain.
        random_state : int, RandomState instance or None, default=None
            Seeds the draw.

        Returns
        -------
        audit : Audit
            Teach its ``rows``, and then ask it for the results.
        """
        check_count("n_rows", n_rows, 1)
        return start_audit(self._fitted, n_rows, random_state)

    @property
    def audits_(self) -> list[Audit]:
        """The audits so far, the latest last."""
        return audits_of(self._fitted)

    def certify(
        self,
        *,
        accuracy: float | None = None,
        recall: float | None = None,
        target: Any = None,
        confidence: float = 0.9,
    ) -> Certification:
        """Start a job that asks for labels until the whole pool can be signed for.

        The job decides which rows to ask for, and how many. If a job has the same
        arguments and pool, that one is returned, so a cell can be run again.

        Parameters
        ----------
        accuracy : float, default=None
            The least share of all the pool's labels in the job's ``results()`` that
            must be right. A person's label counts as right, and a row of tags is right
            if all of them are.
        recall : float, default=None
            Instead, the least share of the pool's targets that must have been labelled.
        target : label, default=None
            The class whose `recall` it is. By default, that of the learner's
            `ActiveSearchQuery`.
        confidence : float, default=0.9
            The least probability that the promise is kept.

        Returns
        -------
        job : Certification
            Teach the rows of its ``query`` until it is ``done``.
        """
        self._fitted()
        if recall is not None and target is None and self._sought:
            target = self._sought[0]
        return start_certification(self, accuracy, recall, target, confidence)

    @property
    def certifications_(self) -> list[Certification]:
        """The jobs of `certify` so far, the latest last."""
        return certifications_of(self)

    def query_table(self, n_rows: int, items: Any = None, *, by: Any = None) -> Any:
        """Return the next rows as a table to fill in. This needs pandas.

        Parameters
        ----------
        n_rows : int
            As for `query`.
        items : array-like, DataFrame, dict or callable, default=None
            What to show of each row of the pool, or a function of a row number.
        by : str or int, default=None
            As for `query`. The table then names that person in a column "voted by".

        Returns
        -------
        table : pandas.DataFrame
            The columns are "row", those of the item, a "key" that `teach_table`
            checks, and an empty "label". A sequence has a line for each "position".
        """
        person = read_person(by, self._fitted().ledger)
        rows = self.query(n_rows) if by is None else self.query(n_rows, by=person)
        return make_sheet(self._session, rows, items, person)

    def query_tables(
        self, people: Any, n_rows: int, items: Any = None, *, overlap: float = 0.2
    ) -> dict:
        """Return a table for each of several people to fill in. This needs pandas.

        `teach_table` takes them back as votes: in any order, twice, or in part.

        Parameters
        ----------
        people : list of str or int
            Their names.
        n_rows : int
            How many rows each gets, second opinions included, as from `query`.
        items : array-like, DataFrame, dict or callable, default=None
            As for `query_table`.
        overlap : float, default=0.2
            The share of a table's rows that is in all of them, by which the people are
            compared. No other row is in two.

        Returns
        -------
        tables : dict of pandas.DataFrame
            By name, each as from `query_table`.
        """
        session = self._fitted()
        check_count("n_rows", n_rows, 0)
        hands = deal(session, self.query, people, n_rows, overlap)
        return {by: make_sheet(session, rows, items, by) for by, rows in hands.items()}

    def teach_table(
        self,
        table: Any,
        *,
        by: Any = None,
        new_classes: Any = None,
        overwrite: bool = False,
        accept_predictions: bool = False,
        decimal: str | None = None,
        sep: str | None = None,
        encoding: str = "utf-8",
    ) -> Self:
        """Add the labels of a filled-in table, as one step.

        An empty cell means "not answered". Case, stray spaces and the format of a
        number do not matter, so " Cat" is "cat" and 1.0 is 1. Any other unknown
        label is refused, unless no class is known or listed yet. Tags are typed with
        semicolons or commas between them, and "-" means no tag.

        Parameters
        ----------
        table : pandas.DataFrame, str or path-like
            With the columns "row" and "label", as `query_table` makes it, or a CSV or
            Excel file of it. Its lines may come in any order.
        by : str or int, default=None
            Who filled it in, as for `teach`. By default, those whom its column "voted
            by" names, or else the owner.
        new_classes : list, default=None
            The classes or tags that the table may add, as they are to be spelt.
        overwrite : bool, default=False
            Whether the table may change a row's label or a person's own vote, or bring
            back one that was forgotten. By default the learner's stands, with a
            warning.
        accept_predictions : bool, default=False
            Whether to take the lines of `results` whose source is "predicted" or
            "voted" as your own labels. By default such a table is refused.
        decimal : {".", ","}, default=None
            The decimal mark of a regression's numbers. It is needed only if a cell
            such as 1,234 or 1.234 can be read in two ways.
        sep : str, default=None
            What separates the cells of a CSV file. By default, the comma, semicolon or
            tab that separates its headings.
        encoding : str, default="utf-8"
            That of a CSV file, such as "cp1252".

        Returns
        -------
        self : ActiveLearner
        """
        session = self._fitted()
        if isinstance(table, str | os.PathLike):
            table = read_file(table, sep, encoding)
        labels, people = read_sheet(
            session,
            table,
            _listed(new_classes),
            self._sought,
            by=read_person(by, session.ledger),
            decimal=decimal,
            overwrite=overwrite,
            accept_predictions=accept_predictions,
        )
        if people is not None:
            return self.teach(labels.rows, labels, by=people)
        return self.teach(labels.rows, labels) if labels.rows else self

    def run(
        self,
        oracle: Callable[[Ints], Any],
        budget: int | None = None,
        *,
        batch_size: int = 1,
        stop: Any = None,
        progress: bool = True,
    ) -> Self:
        """Query, ask the oracle and teach, until the budget or a rule says stop.

        If the oracle raises, or on Ctrl-C, the labels taught so far are kept.

        Parameters
        ----------
        oracle : callable
            Takes an array of row numbers and returns their labels.
        budget : int, default=None
            The most further labels to ask for. It may be left out if there is a `stop`.
        batch_size : int, default=1
            How many rows the oracle gets at a time.
        stop : callable or list of callable, default=None
            Rules such as `StablePredictionsStop`, or functions that take the learner
            and return True to stop. They are asked at the start and after each batch.
        progress : bool, default=True
            Whether to show progress bars: for the labels, and for any long step.

        Returns
        -------
        self : ActiveLearner
            Its `stopped_by_` says what ended the run.
        """
        session, rules = self._fitted(), as_rules(stop)
        n_left = session.model.n_rows - len(session.ledger.entries)
        if budget is not None or not rules:
            check_count("budget, unless there is a stop,", budget, 0)
        check_count("batch_size", batch_size, 1)
        check_oracle(oracle)
        total = n_left if budget is None else min(budget, n_left)
        self.stopped_by_, done = None, 0
        with (
            hidden(not progress),
            tqdm(total=total, unit="label", disable=not progress) as bar,
        ):
            while (rule := first_to_stop(rules, self)) is None and done < total:
                rows = self.query(min(batch_size, total - done))
                if not len(rows):  # the oracle or a rule has used up the pool
                    break
                self.teach(rows, oracle(rows.copy()))
                done += len(rows)
                bar.update(len(rows))
        self.stopped_by_ = rule or ("budget" if done == budget else "pool")
        return self

    def close(self) -> None:
        """Let another process open the journal. Nothing needs saving.

        The learner stays usable: its next step takes the journal again, unless the
        file has changed meanwhile.
        """
        journal = self._fitted().journal
        if journal is not None:
            journal.close()

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        if self.journal is not None:
            twin._is_clone = True
        return twin

    @property
    def _sought(self) -> tuple:
        """The class that the strategy searches for, which counts as known."""
        strategy = self.strategy_
        if isinstance(strategy, ActiveSearchQuery) and np.isscalar(strategy.target):
            return (plain(strategy.target),)
        return ()

    def _check_rows(self, rows: Any) -> Ints:
        return self._fitted().pool.check_rows(rows)

    def _state(self, person: Person | None = None) -> QueryState:
        session = self._fitted()
        model, answers = session.model, session.answers
        taken = np.concatenate([answers.rows, answers.skipped])
        if person is not None:
            taken = np.setdiff1d(taken, rows_left_for(session, person))
        if model.kind.lengths is not None:  # an empty sentence has nothing to label
            taken = np.union1d(taken, np.flatnonzero(model.kind.lengths == 0))
        return self._state_among(np.delete(np.arange(model.n_rows), taken))

    def _state_among(self, candidates: Ints) -> QueryState:
        model, answers = self._session.model, self._session.answers
        return QueryState(
            model.X,
            candidates,
            answers.rows.copy(),
            answers.classes,
            model.field,
            model.nodes,
            model.seed,
            model.probabilities,
            model.copies,
            positions=model.positions,
            features=model.features,
        )


def _clone_strategy(strategy: Any, model: Adapter) -> QueryStrategy:
    if strategy is None:
        return model.default_strategy()
    if not isinstance(strategy, QueryStrategy):
        raise TypeError(
            "strategy must be an instance of QueryStrategy, such as "
            f"SigmaOptimalQuery(), not {strategy!r}."
        )
    return clone(strategy)


def _listed(new_classes: Any) -> tuple:
    if isinstance(new_classes, str) or not isinstance(new_classes, Iterable | None):
        raise TypeError(f"new_classes must be a list of labels, not {new_classes!r}.")
    return () if new_classes is None else tuple(plain(list(new_classes)))
