"""How far the defaults can be trusted: calibration, wrong answers and intervals."""

import numpy as np
from scipy.sparse import csr_array

from benchmarks.accuracy._protocol import PAPER, active_score, at_budgets, with_mistakes
from benchmarks.accuracy._suite import N_DRAWS, Scores
from skgrf import (
    ActiveLearner,
    GRFClassifier,
    RandomQuery,
    SigmaOptimalQuery,
    estimate_class_shares,
)

N_BINS = 15


def calibration(weights: csr_array, y: np.ndarray) -> Scores:
    """Measure the expected calibration error, and leave-one-out's, at 50 labels."""
    X, model = np.arange(len(y)), GRFClassifier(weights)
    runs = [("chosen", ActiveLearner(model))]
    runs += [
        ("random", ActiveLearner(model, RandomQuery(), random_state=s))
        for s in range(N_DRAWS)
    ]
    for kind, learner in runs:
        learner.fit(X).run(y.__getitem__, 50, progress=False)
        rest = np.delete(X, learner.labeled_)
        confidence = learner.predict_proba(rest).max(axis=1)
        right = learner.predict(rest) == y[rest]
        bins = np.minimum((confidence * N_BINS).astype(int), N_BINS - 1)
        error = np.abs(np.bincount(bins, confidence - right)).sum() / len(rest)
        yield f"Calibration error, {kind} labels", "", 100 * error
        bias = learner.estimator_.leave_one_out().accuracy - right.mean()
        yield f"Leave-one-out less true accuracy, {kind} labels", "", 100 * bias


def wrong_answers(weights: csr_array, y: np.ndarray) -> Scores:
    """Measure the score lost when a tenth of the answers name another class."""
    X = np.arange(len(y))
    learners = {
        "all defaults": ActiveLearner(GRFClassifier(weights)),
        "the paper's model, Σ": ActiveLearner(
            GRFClassifier(weights, **PAPER), SigmaOptimalQuery()
        ),
    }
    for name, learner in learners.items():
        clean = active_score(learner, X, y)
        for draw in range(N_DRAWS):
            noisy = active_score(learner, X, y, with_mistakes(y, 0.1, draw))
            yield f"Lost to wrong answers: {name}", "", clean - noisy


def coverage(weights: csr_array, y: np.ndarray) -> Scores:
    """Measure how often the 95% intervals hold the true shares, over all budgets."""
    X, truth = np.arange(len(y)), np.bincount(y) / len(y)
    default, paper = GRFClassifier(weights), GRFClassifier(weights, **PAPER)
    methods = {
        "all defaults": (default, None),
        "default model, random": (default, RandomQuery()),
        "the paper's model, Σ": (paper, SigmaOptimalQuery()),
        "the paper's model, random": (paper, RandomQuery()),
    }
    for name, (model, strategy) in methods.items():
        for draw in range(5):
            # A random half of the nodes as the pool makes the runs differ.
            pool = np.random.default_rng(draw).permutation(X)[::2]
            learner = ActiveLearner(
                model, strategy, classes=np.unique(y), random_state=draw
            )
            for _ in at_budgets(learner.fit(pool), y[pool]):
                table = estimate_class_shares(learner)
                inside = (table["lower"] <= truth) & (truth <= table["upper"])
                yield f"Coverage: {name}", "", 100 * inside.mean()
                yield (
                    f"Width: {name}",
                    "",
                    100 * np.mean(table["upper"] - table["lower"]),
                )
