"""What a user would do instead: ten lines of scikit-learn, or scikit-activeml."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.pools._protocol import BATCH, BUDGETS, Stage

CLASSIFIERS = {
    "logistic": LogisticRegression(max_iter=1000),
    "trees": ExtraTreesClassifier(random_state=0, n_jobs=-1),
    "1-NN": KNeighborsClassifier(1, n_jobs=-1),
}
STRATEGIES = "TypiClust", "ProbCover", "DropQuery"


def scaled(X: np.ndarray) -> np.ndarray:
    """Centre, and scale to the mean squared length that suits logistic regression."""
    X = X - X.mean(axis=0)
    return 4 * X / np.sqrt((X**2).sum(axis=1).mean())


def predict(model: Any, X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> Stage:
    """Fit to the labels of `rows`."""
    model = model if len(set(y[rows])) > 1 else DummyClassifier()
    return rows, model.fit(X[rows], y[rows]).classes_, model.predict_proba(X)


def by_margin(
    model: Any, X: np.ndarray, y: np.ndarray, first: np.ndarray | None = None
) -> Iterator[Stage]:
    """Start at `first` or next to k-means centres, then take the least margins."""
    if first is None:
        centres = KMeans(BATCH, n_init=3, random_state=0).fit(X).cluster_centers_
        first = pairwise_distances_argmin(centres, X)
    rows, rng = first, np.random.default_rng(0)
    while len(rows) <= BUDGETS[-1]:
        yield (stage := predict(model, X, y, rows))
        top = np.sort(stage[2], axis=1)[:, -2:]
        margins = top[:, 1] - top[:, 0] if top.shape[1] > 1 else rng.random(len(y))
        margins[rows] = np.inf
        rows = np.r_[rows, np.argsort(margins, kind="stable")[:BATCH]]


def activeml_picks(name: str, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a strategy's picks. It is told the classes, which skgrf is not."""
    from skactiveml import pool
    from skactiveml.classifier import SklearnClassifier

    classes, extra = np.unique(y), {}
    if name == "DropQuery":
        strategy = pool.DropQuery(random_state=0)
        extra["clf"] = SklearnClassifier(CLASSIFIERS["logistic"], classes=classes)
    else:  # these go by distances, which fewer dimensions make cleaner
        X = PCA(min(X.shape[1], 50), random_state=0).fit_transform(X)
        strategy = pool.TypiClust(random_state=0)
    if name == "ProbCover":
        # Its default radii are for rows of unit length.
        X, strategy = X / 4, pool.ProbCover(len(classes), random_state=0)
    known, rows = np.full(len(y), np.nan), []
    while len(rows) < BUDGETS[-1]:
        rows.extend(strategy.query(X, known, batch_size=BATCH, **extra))
        known[rows] = y[rows]
    return np.array(rows)
