"""Comparing strategies on data whose labels are known."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from skgrf._frames import check_same_order
from skgrf._parameters import check_count, is_auto
from skgrf._typing import Floats, Ints
from skgrf.active._base import session_of
from skgrf.active._learner import ActiveLearner
from skgrf.active.adapters import count_rows, kind_of
from skgrf.labels import Classes, KnownClasses, LabelKind, Labels
from skgrf.query import QueryStrategy

Metric = Callable[[ActiveLearner, Any, Any], float]


class _Truth(NamedTuple):
    y: Any  # as it was given, for the metrics
    labels: dict[int, Any]  # by row
    classes: list | None  # for the learner, if their order matters

    def answer(self, rows: Ints) -> Labels:
        return Labels(rows.tolist(), [self.labels[row] for row in rows.tolist()])


def compare_strategies(
    estimator: Any,
    strategies: Mapping[str, QueryStrategy] | Sequence[QueryStrategy],
    X: Any,
    y: Any,
    *,
    n_labels: Sequence[int] = (10, 20, 50, 100),
    n_trials: int = 10,
    n_initial: int = 1,
    batch_size: int = 1,
    metrics: Mapping[str, Metric] | None = None,
    missing_label: Any = "auto",
    n_jobs: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    progress: bool = True,
) -> dict[str, np.ndarray]:
    """Run several strategies in repeated trials, with `y` as the oracle.

    Parameters
    ----------
    estimator : estimator or None
        The model, as for `ActiveLearner`.
    strategies : list of QueryStrategy, or dict from name to QueryStrategy
        The strategies. In a list, each is named by its ``repr``.
    X : array-like or sparse matrix
        The pool.
    y : array-like of shape (n_samples,) or (n_samples, n_tags)
        The true labels, in any form that `ActiveLearner.fit` takes. Unlabelled rows
        stay in the pool, but are neither asked for nor scored.
    n_labels : sequence of int, default=(10, 20, 50, 100)
        The numbers of labels at which to measure, counting the initial ones.
    n_trials : int, default=10
        The runs of each strategy.
    n_initial : int, default=1
        Each trial starts from this many random labels, the same for every strategy.
        With 0, a strategy that draws nothing at random repeats itself.
    batch_size : int, default=1
        How many rows are queried at a time.
    metrics : dict from name to callable, default=None
        Further measurements, each called as ``metric(learner, X, y)``.
    missing_label : object, default="auto"
        What marks an unlabelled row, besides None and NaN. By default the estimator's
        own, or else -1, as for `GRFClassifier`. Pass None if -1 is a class. It does
        not apply to a regression or to tags.
    n_jobs : int, default=None
        How many trials joblib runs at once.
    random_state : int, RandomState instance or None, default=None
        Seeds the trials.
    progress : bool, default=True
        Whether to show a progress bar.

    Returns
    -------
    table : dict of ndarray
        One row for each strategy and number of labels, for ``pandas.DataFrame``. The
        columns are "strategy", "n_labels", "accuracy" (on the rows still unlabelled,
        averaged over the trials) and its standard error "accuracy_se", which is NaN
        for a single trial. Each further metric adds two such columns. In the place of
        "accuracy", a regression has "r2", and tags have "f1", the micro average.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skgrf import RandomQuery, SigmaOptimalQuery, compare_strategies
    >>> X, y = make_moons(300, noise=0.05, random_state=0)
    >>> strategies = {"sigma": SigmaOptimalQuery(), "random": RandomQuery()}
    >>> table = compare_strategies(
    ...     None, strategies, X, y, n_labels=[2], random_state=0, progress=False
    ... )
    >>> table["strategy"][table["accuracy"].argmax()].item()
    'sigma'
    """
    named = _name(strategies)
    if estimator is not None:
        estimator = clone(estimator)  # here, starting afresh needs no warning
    kind = Classes() if estimator is None else kind_of(estimator)
    if not is_auto(missing_label):
        if not kind.one_class_a_row:
            raise ValueError(
                "missing_label applies only to classes. Mark unlabelled rows with NaN."
            )
        kind = Classes(missing_label)
    check_same_order("y", y, X)
    truth = _read_truth(kind, y, count_rows(X))
    budgets = _check_budgets(n_labels, n_initial, len(truth.labels))
    check_count("n_trials", n_trials, 1)
    measures = {kind.metric: partial(_score_on_unlabeled, truth), **(metrics or {})}
    seeds = check_random_state(random_state).randint(2**31, size=n_trials).tolist()
    plan = budgets, n_initial, batch_size, list(measures.values())

    trials = Parallel(n_jobs=n_jobs)(
        delayed(_run_trial)(estimator, strategy, X, truth, seed, *plan)
        for strategy, seed in tqdm(
            list(product(named.values(), seeds)), unit="trial", disable=not progress
        )
    )
    results = np.reshape(trials, (len(named), n_trials, len(budgets), len(measures)))
    table = {
        "strategy": np.repeat(list(named), len(budgets)),
        "n_labels": np.tile(budgets, len(named)),
    }
    for name, values in zip(measures, np.moveaxis(results, -1, 0), strict=True):
        table[name] = values.mean(axis=1).ravel()
        deviation = values.std(axis=1, ddof=1) if n_trials > 1 else np.nan * values
        table[f"{name}_se"] = deviation.ravel() / np.sqrt(n_trials)
    return table


def _run_trial(
    estimator: Any,
    strategy: QueryStrategy,
    X: Any,
    truth: _Truth,
    seed: int,
    budgets: list[int],
    n_initial: int,
    batch_size: int,
    metrics: list[Metric],
) -> Floats:
    learner = ActiveLearner(
        estimator, strategy, classes=truth.classes, random_state=seed
    )
    rows = np.array(list(truth.labels))
    learner.fit(X).skip(np.delete(np.arange(count_rows(X)), rows))
    first = np.random.default_rng(seed).choice(rows, n_initial, replace=False)
    learner.teach(first, truth.answer(first))
    results = []
    for budget in budgets:
        further = budget - len(learner.labeled_)
        learner.run(truth.answer, further, batch_size=batch_size, progress=False)
        results.append([metric(learner, X, truth.y) for metric in metrics])
    return np.array(results)


def _score_on_unlabeled(truth: _Truth, learner: ActiveLearner, X: Any, y: Any) -> float:
    session = session_of(learner)
    rows = np.setdiff1d(list(truth.labels), learner.labeled_)
    predicted = session.kind.from_y(learner.predict(X)[rows], session.answers.classes)
    return session.kind.compare(truth.answer(rows).labels, predicted)


def _name(strategies: Any) -> dict[str, QueryStrategy]:
    if isinstance(strategies, Sequence):
        strategies = {repr(strategy): strategy for strategy in strategies}
    if not isinstance(strategies, Mapping) or not strategies:
        raise ValueError(
            f"strategies must be a list or a dict of one or more, not {strategies!r}."
        )
    return dict(strategies)


def _read_truth(kind: LabelKind, y: Any, n_rows: int) -> _Truth:
    rows, labels, columns = kind.read_y(y, n_rows, KnownClasses())
    classes = kind.arrange(columns, chain.from_iterable(map(kind.classes_in, labels)))
    if kind.keeps_class_order and not classes:
        raise ValueError("No row of y has a tag, so there is nothing to compare.")
    by_row = dict(zip(rows, labels, strict=True))
    return _Truth(y, by_row, classes if kind.keeps_class_order else None)


def _check_budgets(n_labels: Any, n_initial: int, n_rows: int) -> list[int]:
    check_count("n_initial", n_initial, 0)
    budgets = np.unique(n_labels).tolist()
    for budget in budgets:
        check_count("Each of n_labels", budget, max(n_initial, 1))
    if not budgets or budgets[-1] >= n_rows:
        raise ValueError(
            f"n_labels must list numbers below the {n_rows} rows that y labels, so "
            f"that some are left to test on, not {n_labels!r}."
        )
    return budgets
