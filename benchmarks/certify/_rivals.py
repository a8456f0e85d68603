"""Other ways to a certified pool. Each returns the rows that a person labels."""

import numpy as np
from scipy.stats import binom

from benchmarks.search._rivals import logistic
from skgrf import ActiveLearner


def audit_and_accept(
    X: np.ndarray, y: np.ndarray, accuracy: float, confidence: float, seed: int
) -> int:
    """Count 200 picks, an audit of 200, and all that `accept` does not take."""
    learner = ActiveLearner(random_state=seed).fit(X)
    learner.run(y.__getitem__, 200, batch_size=25, progress=False)
    audit = learner.audit(200, random_state=seed)
    learner.teach(audit.rows, y[audit.rows])
    return len(y) - len(audit.accept(accuracy, confidence).rows)


def pac_labelling(
    is_wrong: np.ndarray,
    sureness: np.ndarray,
    n_draws: int,
    accuracy: float,
    confidence: float,
    rng: np.random.Generator,
) -> int:
    """Count the labels of Candès, Ilyas and Zrnic's method (2025).

    One sample with replacement bounds the errors above each threshold of `sureness`,
    here by the binomial tail, which is tighter than their bound. A person labels the
    sample, and all below the lowest threshold that passes.
    """
    n_rows = len(is_wrong)
    ranked = np.lexsort([rng.random(n_rows), -sureness])
    draws = rng.integers(n_rows, size=n_draws)  # places in the ranking
    errors = np.bincount(draws, is_wrong[ranked][draws], n_rows).cumsum()
    n_kept = np.sum(binom.cdf(errors, n_draws, 1 - accuracy) <= 1 - confidence)
    return n_rows - n_kept + len(np.unique(draws[draws < n_kept]))


def greedy_with_buscar(
    X: np.ndarray,
    is_target: np.ndarray,
    first: np.ndarray,
    recall: float,
    confidence: float,
    batch: int,
) -> np.ndarray:
    """Read by a balanced logistic regression, until `buscarpy`'s test says stop."""
    from buscarpy import calculate_h0

    (X, model), rows = logistic(X), first
    while len(rows) < len(is_target):
        scores = model.fit(X[rows], is_target[rows]).decision_function(X)
        scores[rows] = -np.inf
        picks = np.argsort(-scores, kind="stable")[
            : min(batch, len(scores) - len(rows))
        ]
        rows = np.r_[rows, picks]
        found = is_target[rows].astype(int)
        if calculate_h0(found, len(is_target), recall) < 1 - confidence:
            break
    return rows
