"""One job that learns, samples and corrects until a promise holds."""

from collections.abc import Callable
from math import ceil
from typing import Any, Protocol, Self

import numpy as np
from tqdm.auto import tqdm

from skgrf._parameters import check_count, check_oracle
from skgrf._runtime import hidden
from skgrf._typing import Ints
from skgrf.active._session import Session
from skgrf.active.certification._evidence import Evidence
from skgrf.active.certification._planner import MIN_BATCH, Planner
from skgrf.active.certification._reports import (
    certified_results,
    progress_of,
    summary_of,
)
from skgrf.active.ledger import Goal
from skgrf.active.sheets import make_sheet
from skgrf.query import QueryState, QueryStrategy


class Learner(Protocol):
    """What a certification needs of its learner."""

    strategy_: QueryStrategy

    def teach(self, rows: Any, labels: Any) -> Any: ...
    def _fitted(self) -> Session: ...
    def _state_among(self, candidates: Ints) -> QueryState: ...


class Certification:
    """A job that asks for labels until the whole pool's accuracy or recall is proved.

    Get one from `ActiveLearner.certify`, or back from `ActiveLearner.certifications_`.
    Answer its rows through the learner. The promise holds for any estimator and pool,
    however often you look, and follows the labels as they stand: a correction or an
    `undo` can reopen a job that was done.

    Attributes
    ----------
    accuracy, recall : float or None
        The share that is promised. The other is None.
    target : label or None
        The class whose recall it is.
    confidence : float
        The least probability that the promise is kept.
    done : bool
        Whether the promise holds.
    bound : float
        The accuracy or recall that is proved so far, at that confidence.
    expected_remaining : int
        A rough forecast of the labels still needed, with no guarantee.
    pending : ndarray of shape (n_pending,)
        The rows that it has asked for, and that are neither labelled nor skipped.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skgrf import ActiveLearner
    >>> X, y = load_digits(return_X_y=True)
    >>> learner = ActiveLearner(random_state=0).fit(X)
    >>> job = learner.certify(accuracy=0.95).run(lambda rows: y[rows], progress=False)
    >>> bool((job.results()["label"] == y).mean() >= 0.95), len(learner.labeled_) < 300
    (True, True)
    """

    def __init__(self, learner: Learner, goal: Goal) -> None:
        # The goal is looked up at each use, since a new fit renumbers the rows.
        self._learner, self._name = learner, (goal.number, goal.time)
        self._kept: tuple[Any, Evidence, Planner] | None = None
        self.accuracy = goal.share if goal.measure == "accuracy" else None
        self.recall = goal.share if goal.measure == "recall" else None
        self.confidence = goal.confidence

    def __repr__(self) -> str:
        if self._find() is None:
            return "<Certification that its learner no longer has>"
        evidence = self._evidence
        goal, state = evidence.goal, "done" if evidence.is_done else "not done"
        return (
            f"<Certification of {goal.measure} {goal.share:g} at confidence "
            f"{goal.confidence:g}: {state}, {len(evidence.labels):,} of "
            f"{len(goal.rows):,} rows labelled>"
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_kept": None}

    @property
    def target(self) -> Any:
        """The class whose recall is promised, under its present name."""
        return getattr(self._evidence.measure, "target", None)

    @property
    def done(self) -> bool:
        """Whether the promise holds."""
        return self._evidence.is_done

    @property
    def bound(self) -> float:
        """The accuracy or recall that is proved so far, at the job's confidence."""
        return self._evidence.bound

    @property
    def pending(self) -> Ints:
        """The rows that have been asked for and wait for an answer, unless done."""
        evidence = self._evidence
        rows = evidence.rows[evidence.pending[: 0 if evidence.is_done else None]]
        return rows[rows < evidence.session.model.n_rows]

    @property
    def expected_remaining(self) -> int:
        """A rough forecast of the labels still needed. It has no guarantee."""
        if (evidence := self._evidence).is_done:
            return 0
        if not len(self.pending):
            return max(self._planner.forecast, 1)
        # Within a round it counts down, so that no one waits for the model.
        last = evidence.rounds[-1]
        n_since = len(evidence.labels) - last.n_labeled
        return max(last.forecast - n_since, 1)

    def query(self, n_rows: int = 1) -> Ints:
        """Return the rows to label next. Asking again gives the same rows.

        Parameters
        ----------
        n_rows : int, default=1
            The most to return. Near the end there are fewer, since their answers may
            make the rest needless.

        Returns
        -------
        rows : ndarray of shape (n_rows,)
            Row numbers of the pool. There are none only if the job is done.
        """
        check_count("n_rows", n_rows, 0)
        while not self.done and (n_pending := len(self.pending)) < n_rows:
            planner = self._planner
            limit = min(n_rows, max(MIN_BATCH, ceil(planner.forecast / 2)))
            if n_pending >= limit or (n_pending and planner.obstacle):
                break
            if not (steps := planner.steps(limit - n_pending)):
                break
            self._evidence.session.certify(*steps)
        return self.pending[:n_rows]

    def table(self, n_rows: int, items: Any = None) -> Any:
        """Return the next rows as a table to fill in. This needs pandas.

        It holds no prediction. `ActiveLearner.teach_table` takes it back.

        Parameters
        ----------
        n_rows : int
            As for `query`.
        items : array-like, DataFrame, dict or callable, default=None
            As for `ActiveLearner.query_table`.

        Returns
        -------
        table : pandas.DataFrame
        """
        session = self._learner._fitted()
        make_sheet(session, np.arange(1), items)  # bad items must draw no row
        return make_sheet(session, self.query(n_rows), items)

    def run(
        self,
        oracle: Callable[[Ints], Any],
        budget: int | None = None,
        *,
        batch_size: int = 10,
        progress: bool = True,
    ) -> Self:
        """Query, ask the oracle and teach, until the job is done.

        If the oracle raises, or on Ctrl-C, the labels taught so far are kept.

        Parameters
        ----------
        oracle : callable
            Takes an array of row numbers and returns their labels.
        budget : int, default=None
            The most further labels to ask for, after which the job may not be done.
        batch_size : int, default=10
            The most rows that the oracle gets at a time.
        progress : bool, default=True
            Whether to show progress bars. The labels' total is the forecast.

        Returns
        -------
        self : Certification
        """
        check_oracle(oracle)
        check_count("batch_size", batch_size, 1)
        if budget is not None:
            check_count("budget", budget, 0)
        n_left = len(self._evidence.rows) if budget is None else budget
        with (
            hidden(not progress),
            tqdm(unit="label", desc="Forecast", disable=not progress) as bar,
        ):
            while len(rows := self.query(min(batch_size, n_left))):
                self._learner.teach(rows, oracle(rows.copy()))
                n_left -= len(rows)
                if progress:
                    bar.total = bar.n + len(rows) + min(self.expected_remaining, n_left)
                    bar.update(len(rows))
        return self

    def results(self) -> Any:
        """Return the certified label of every row. This needs pandas.

        The promise of accuracy is for these labels, and not for the learner's own
        `results`, whose predictions move on with each answer.

        Returns
        -------
        results : pandas.DataFrame
            As `ActiveLearner.results`, for the pool that the job started on, with rows
            that have left it last. Tags have one "probability", that of the whole set.
            A voted row has the people's own consensus, and no probability. A promise
            of recall is for the rows whose "source" is not "predicted".
        """
        if not (evidence := self._evidence).is_done:
            raise ValueError(
                "The job is not done, so no label is certified yet. Go on with "
                "job.query(), or take learner.results(), which promises nothing."
            )
        return certified_results(evidence)

    def summary(self) -> str:
        """Return the promise and its method in plain words, for a report.

        Returns
        -------
        summary : str
            Until the job is done, it says so, and what is proved so far.
        """
        return summary_of(self._evidence)

    def progress(self) -> dict[str, np.ndarray]:
        """Return how far the job was at each of its rounds, and how far it is now.

        Returns
        -------
        progress : dict of ndarray of shape (n_rounds + 1,)
            The columns "n_labeled", "bound" and "expected_remaining", for
            ``pandas.DataFrame``.
        """
        return progress_of(self._evidence, self.expected_remaining)

    @property
    def _evidence(self) -> Evidence:
        return self._read()[0]

    @property
    def _planner(self) -> Planner:
        return self._read()[1]

    def _read(self) -> tuple[Evidence, Planner]:
        """Return what follows from the present labels, with any added elsewhere."""
        session = self._learner._fitted()
        session.refresh()
        if (goal := self._find()) is None:
            raise ValueError(
                "The learner has been fitted again, and no longer has this job. Only a "
                "journal keeps jobs from one fit to the next. Call certify again."
            )
        moment = goal, session.ledger.n_steps
        if self._kept is None or self._kept[0] != moment:
            evidence = Evidence(session, goal)
            states, strategy = self._learner._state_among, self._learner.strategy_
            self._kept = moment, evidence, Planner(evidence, states, strategy)
        return self._kept[1:]

    def _find(self) -> Goal | None:
        number, time = self._name
        goal, _ = self._learner._fitted().ledger.jobs.get(number, (None, None))
        return goal if goal is not None and goal.time == time else None


def is_sampling(job: Certification) -> bool:
    """Tell whether the job's answers have begun to count as evidence."""
    return job._evidence.staked > 0
