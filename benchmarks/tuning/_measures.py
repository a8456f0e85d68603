"""What a setting scores on a data set. Higher is better in every figure."""

import warnings
from functools import cache
from typing import Any

import numpy as np

from benchmarks._selection import Setting, patched
from benchmarks.accuracy._protocol import (
    BUDGETS,
    accuracy,
    at_budgets,
    random_order,
    with_mistakes,
)
from benchmarks.tuning._data import Sources
from skgrf import (
    ActiveLearner,
    AdaptiveSigmaQuery,
    Field,
    GRFClassifier,
    RandomQuery,
    SigmaOptimalQuery,
    estimate_class_shares,
)
from skgrf.exceptions import PoorGraphWarning

N_DRAWS = 2
LEARNERS = {
    "default, singly": {"strategy": "default", "batch_size": 1},
    "default, by 10": {"strategy": "default", "batch_size": 10},
    "Σ": {"strategy": "sigma", "batch_size": 10},
    "random": {"strategy": "random", "batch_size": 10},
}


def measure(sources: Sources, setting: Setting, name: str) -> dict[str, float]:
    """Make the measurement that the keys of `setting` ask for."""
    if "batch_size" in setting:
        return _first_warning(sources, name, **setting)
    with patched({"skgrf.active.adapters._graph_check._STAGES": ()}):  # to save time
        if "fixed" not in setting:
            return _whole_run(sources, setting, name)
        models, y = _fitted_models(sources, name), sources.load(name).y
        with patched(setting["fixed"]):
            if setting["survey"]:
                return {"interval score": np.mean([_interval(m, y) for m in models])}
            return _on_fixed_labels(models, y)


def _only(setting: Setting, *names: str) -> dict[str, Any]:
    return {name: setting[name] for name in names if name in setting}


def _whole_run(sources: Sources, setting: Setting, name: str) -> dict[str, float]:
    graph, X, y = sources.load(name)
    options = _only(setting, "n_neighbors", "label_noise", "balance")
    strategy: Any = AdaptiveSigmaQuery(**_only(setting, "n_explore"))
    if "sigma" in setting or "random" in setting:
        strategy = SigmaOptimalQuery() if "sigma" in setting else RandomQuery()
    learner = ActiveLearner(GRFClassifier(graph, **options), strategy, random_state=0)
    answers, scores = with_mistakes(y, setting.get("wrong", 0), 0), []
    for _ in at_budgets(learner.fit(X), answers):
        model = learner.estimator_
        guesses = (
            _centred(model.field_) if "centred" in setting else model.transduction_
        )
        scores.append(accuracy(guesses, y, learner.labeled_))
    return {"score": np.mean(scores)}


def _centred(field: Field) -> np.ndarray:
    """Predict from centred labels, with each class's scores centred too."""
    shares = field.counts / field.counts.sum()
    scores = field.means - field.means.sum(axis=1, keepdims=True) * shares
    return field.classes[(scores - scores.mean(axis=0)).argmax(axis=1)]


@cache
def _fitted_models(sources: Sources, name: str) -> list[GRFClassifier]:
    """Fit at each budget: to the defaults' picks, and then to the random draws."""
    graph, X, y = sources.load(name)
    learner = ActiveLearner(GRFClassifier(graph)).fit(X)
    picks = learner.run(y.__getitem__, BUDGETS[-1], progress=False).labeled_
    weights = learner.estimator_.graph_
    return [
        GRFClassifier(weights).fit(order[:budget], y[order[:budget]])
        for order in (picks, *(random_order(y, draw) for draw in range(N_DRAWS)))
        for budget in BUDGETS
    ]


class _Solved(Field):
    """A field that is given its means, which balancing does not change."""

    means: Any = None


def _on_fixed_labels(models: list[GRFClassifier], y: np.ndarray) -> dict[str, float]:
    field, figures = _Solved(models[0].graph_), []
    for model in models:
        classes, codes = model.classes_, model.field_.codes
        field.set_labels(classes, codes)
        field.means = model.field_.means
        guesses = classes[field.probabilities.argmax(axis=1)]
        # A class with no label has probability 0 under every setting.
        rest = np.flatnonzero((codes < 0) & np.isin(y, classes))
        truths = field.probabilities[rest, np.searchsorted(classes, y[rest])]
        likelihood = 100 * np.log(np.maximum(truths, 1e-12)).mean()
        figures.append((accuracy(guesses, y, np.flatnonzero(codes >= 0)), likelihood))
    picked, random = (
        np.mean(part, axis=0) for part in np.split(np.array(figures), [len(BUDGETS)])
    )
    return dict(zip(("accuracy", "log likelihood"), (picked + random) / 2, strict=True))


def _interval(model: GRFClassifier, y: np.ndarray) -> float:
    """Return minus the 95% interval score: the width, and 40 times any miss."""
    table = estimate_class_shares(model)
    lower, upper = table["lower"], table["upper"]
    truth = np.bincount(y)[table["class"]] / len(y)
    miss = np.abs(truth - np.clip(truth, lower, upper))
    return -100 * np.mean(upper - lower + 40 * miss)


def _first_warning(
    sources: Sources, name: str, strategy: str, batch_size: int
) -> dict[str, float]:
    """Return how many labels it takes to be warned, or NaN for never."""
    graph, X, y = sources.load(name)
    chosen = {"default": None, "sigma": SigmaOptimalQuery(), "random": RandomQuery()}
    learner = ActiveLearner(GRFClassifier(graph), chosen[strategy], random_state=0)
    check = learner.fit(X)._session.model._check
    with warnings.catch_warnings(action="error", category=PoorGraphWarning):
        try:
            while check._stages:  # there is a test to come
                rows = learner.query(batch_size)
                learner.teach(rows, y[rows])
        except PoorGraphWarning:
            return {"labels": len(learner.labeled_)}
    return {"labels": np.nan}
