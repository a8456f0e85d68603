"""The share of wrong labels among the first suspects, beside cleanlab's ranking."""

import warnings
from collections import defaultdict

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from skgrf import ActiveLearner

N_LABELS, N_WRONG, N_DRAWS = 300, 30, 5
PENALTIES = 0.1, 1.0, 10.0
SCORES = "self_confidence", "normalized_margin"


def suspects(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Label rows at random, and as the learner picks them, and spoil a tenth."""
    learner, found = ActiveLearner(random_state=0).fit(X), defaultdict(list)
    picked = learner.run(
        y.__getitem__, N_LABELS, batch_size=20, progress=False
    ).labeled_
    centred = X - X.mean(axis=0)
    scaled = centred * 4 / np.sqrt(np.mean(np.sum(centred**2, axis=1)))
    for draw in range(N_DRAWS):
        rng = np.random.default_rng(draw)
        drawn = rng.choice(len(y), N_LABELS, replace=False)
        for kind, rows in ("random", drawn), ("picked", picked):
            labels, wrong = y[rows], rng.choice(N_LABELS, N_WRONG, replace=False)
            labels[wrong] += rng.integers(1, y.max() + 1, N_WRONG)
            labels %= y.max() + 1
            learner.forget(learner.labeled_).teach(rows, labels)
            rankings = {"suspects": learner.suspects()} | {
                name: rows[order]
                for name, order in _cleanlab(scaled[rows], labels).items()
            }
            for name, ranking in rankings.items():
                share = np.isin(ranking[:N_WRONG], rows[wrong]).mean()
                found[f"{kind} rows: {name}"].append(share)
    return {name: np.mean(shares) for name, shares in found.items()}


def _cleanlab(X: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """Rank the labels by each of its scores, from 5-fold logistic regressions."""
    codes, orders = np.unique(labels, return_inverse=True)[1], {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        folds = list(StratifiedKFold(shuffle=True, random_state=0).split(X, codes))
    for C in PENALTIES:
        probabilities = np.zeros((len(codes), codes.max() + 1))
        for train, test in folds:
            model = LogisticRegression(C=C, max_iter=1000).fit(X[train], codes[train])
            probabilities[np.ix_(test, model.classes_)] = model.predict_proba(X[test])
        for score in SCORES:
            quality = get_label_quality_scores(codes, probabilities, method=score)
            orders[f"cleanlab, C={C:g}, {score}"] = np.argsort(quality, kind="stable")
    return orders
