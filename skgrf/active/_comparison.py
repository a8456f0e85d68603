"""Comparing strategies on data whose labels are known."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.metrics import f1_score, r2_score
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from skgrf._frames import warn_of_other_order
from skgrf._parameters import check_count, is_auto
from skgrf._typing import Floats, Mask
from skgrf._values import narrow
from skgrf.active._base import session_of
from skgrf.active._learner import ActiveLearner
from skgrf.active._numbers import read_values
from skgrf.active._tags import TagReader, arranged
from skgrf.active._tasks import Task
from skgrf.active.adapters import count_rows, missing_label_of, task_of
from skgrf.labels import as_labels, encode_classes, find_missing
from skgrf.query import QueryStrategy

Metric = Callable[[ActiveLearner, Any, Any], float]
_SCORES = {"classification": "accuracy", "regression": "r2", "multilabel": "f1"}


class _Truth(NamedTuple):
    y: Any  # for the metrics
    labels: np.ndarray  # for teach
    known: Mask
    tags: list | None = None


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
        if is_auto(missing_label):
            missing_label = missing_label_of(estimator)
    warn_of_other_order("y", y, X)
    task = "classification" if estimator is None else task_of(estimator)
    truth = _read_truth(y, missing_label, task, count_rows(X))
    budgets = _check_budgets(n_labels, n_initial, truth.known.sum())
    check_count("n_trials", n_trials, 1)
    measures = {_SCORES[task]: partial(_score_on_unlabeled, truth), **(metrics or {})}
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
    y, labels, known, tags = truth
    learner = ActiveLearner(estimator, strategy, classes=tags, random_state=seed)
    learner.fit(X, np.full(len(labels), None))  # which checks the length of y
    learner.skip(np.flatnonzero(~known))
    first = np.random.default_rng(seed).choice(
        np.flatnonzero(known), n_initial, replace=False
    )
    learner.teach(first, labels[first])
    results = []
    for budget in budgets:
        further = budget - len(learner.labeled_)
        learner.run(labels.__getitem__, further, batch_size=batch_size, progress=False)
        results.append([metric(learner, X, y) for metric in metrics])
    return np.array(results)


def _score_on_unlabeled(truth: _Truth, learner: ActiveLearner, X: Any, y: Any) -> float:
    taken = np.r_[learner.labeled_, learner.skipped_]
    labels = np.delete(truth.labels, taken)
    predicted = np.delete(learner.predict(X), taken, axis=0)
    if truth.tags is not None:
        marks = [tag in tags for tags in labels for tag in truth.tags]
        return f1_score(marks, predicted.ravel() > 0, zero_division=1)
    if session_of(learner).model.task == "regression":
        return r2_score(labels, predicted)
    return float(np.mean(predicted == labels))


def _name(strategies: Any) -> dict[str, QueryStrategy]:
    if isinstance(strategies, Sequence):
        strategies = {repr(strategy): strategy for strategy in strategies}
    if not isinstance(strategies, Mapping) or not strategies:
        raise ValueError(
            f"strategies must be a list or a dict of one or more, not {strategies!r}."
        )
    return dict(strategies)


def _read_truth(y: Any, missing_label: Any, task: Task, n_rows: int) -> _Truth:
    if task == "classification":
        y = as_labels(y)
        known = ~find_missing(y, missing_label)
        encode_classes(y[known])  # which refuses what are not classes
        return _Truth(narrow(y), narrow(y), known)
    if not is_auto(missing_label):
        raise ValueError(
            "missing_label applies only to classes. Mark unlabelled rows with NaN."
        )
    if task == "regression":
        values = read_values(y, np.arange(n_rows))
        return _Truth(values, values, ~np.isnan(values))
    rows, lists, columns = TagReader([], (), False).read(y, np.arange(n_rows))
    sets = np.full(n_rows, None)
    sets[rows] = np.fromiter(map(frozenset, lists), object)
    tags = arranged(columns, chain.from_iterable(lists))
    if not tags:
        raise ValueError("No row of y has a tag, so there is nothing to compare.")
    return _Truth(y, sets, np.isin(np.arange(n_rows), rows), tags)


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
