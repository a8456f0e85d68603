"""The other libraries, each in several settings so that its best can be reported."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import graphlearning as gl
import numpy as np
from scipy.sparse import csr_array, csr_matrix
from skactiveml import pool
from skactiveml.classifier import SklearnClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC

from benchmarks.accuracy._protocol import BUDGETS, accuracy, random_order
from skgrf import ActiveLearner, GRFClassifier, SigmaOptimalQuery

Predict = Callable[[np.ndarray, np.ndarray], np.ndarray]


def score_order(predict: Predict, order: Any, y: np.ndarray) -> float:
    """Return the mean accuracy of a predictor on the first labels of an order."""
    firsts = [np.asarray(order[:budget]) for budget in BUDGETS]
    return np.mean([accuracy(predict(k, y[k]), y, k) for k in firsts])


def graphlearning_predictor(model: Any) -> Predict:
    """Wrap a model that needs its classes numbered without gaps."""

    def predict(nodes: np.ndarray, labels: np.ndarray) -> np.ndarray:
        classes, codes = np.unique(labels, return_inverse=True)
        return classes[model.fit(nodes, codes).argmax(axis=1)]

    return predict


def poisson(weights: csr_array, solver: str = "conjugate_gradient") -> Predict:
    """Return GraphLearning's Poisson learning."""
    return graphlearning_predictor(gl.ssl.poisson(csr_matrix(weights), solver=solver))


def label_spreading(weights: csr_array, alpha: float) -> Predict:
    """Return scikit-learn's LabelSpreading on the same graph."""
    model = LabelSpreading(
        lambda *_: csr_matrix(weights), alpha=alpha, max_iter=2000, tol=1e-2
    )

    def predict(nodes: np.ndarray, labels: np.ndarray) -> np.ndarray:
        y = np.full(weights.shape[0], -1)
        y[nodes] = labels
        return model.fit(np.zeros((len(y), 1)), y).transduction_

    return predict


def graphlearning_orders(
    weights: csr_array, y: np.ndarray, n_trials: int
) -> Iterator[tuple[str, Any]]:
    """Yield the picks of each of GraphLearning's active learners."""
    # Its dense Σ-optimality needs up to 3 GB a copy here, and picks what ours does.
    for delta in (0.0, 0.02 * weights.sum() / len(y)):
        model = GRFClassifier(weights, delta=delta, label_noise=0.01)
        learner = ActiveLearner(model, SigmaOptimalQuery()).fit(np.arange(len(y)))
        yield f"dense sigma_opt, delta {'>' if delta else '='} 0", learner.query(100)

    matrix, library = csr_matrix(weights), gl.active_learning
    fast = gl.ssl.poisson(matrix)
    values, vectors = fast.graph.eigen_decomp(normalization="normalized", k=50)
    spectral = {"C": np.diag(1 / (values + 1e-11)), "V": vectors}
    decaying = gl.ssl.laplace(matrix, reweighting="poisson", tau=0.01, tol=1e-3)
    learners = {
        "margin": (fast, library.unc_sampling),
        "minimum norm": (decaying, partial(library.unc_sampling, "unc_2norm")),
        "var_opt": (None, partial(library.var_opt, **spectral)),
        "model_change": (fast, partial(library.model_change, **spectral)),
        "model_change_var_opt": (
            fast,
            partial(library.model_change_var_opt, **spectral),
        ),
    }
    for name, (model, make) in learners.items():
        for trial in range(n_trials):
            yield name, _acquire(model, make(), y, random_order(y, trial))


def _acquire(model: Any, acquisition: Any, y: np.ndarray, order: np.ndarray) -> list:
    """Take random labels until there are two classes, as its models need; then pick."""
    picks = list(order[: np.argmax(y[order] != y[order[0]]) + 1])
    acquisition.update(picks, None)
    while len(picks) < BUDGETS[-1]:
        codes = np.unique(y[picks], return_inverse=True)[1]
        scores = model and model.fit(np.array(picks), codes)
        candidates = np.delete(np.arange(len(y)), picks)
        picks.append(candidates[acquisition.compute(scores, candidates).argmax()])
        acquisition.update(picks[-1:], None)
    return picks


def activeml_scores(
    X: np.ndarray, y: np.ndarray, n_trials: int
) -> Iterator[tuple[str, float]]:
    """Yield the scores of scikit-activeml's pool strategies with three classifiers."""
    X = X / X.max()
    classifiers = {
        "logistic": LogisticRegression(C=10, max_iter=500),
        "SVC": SVC(C=10),
        "1-NN": KNeighborsClassifier(1),
    }
    strategies = {
        "TypiClust": pool.TypiClust,
        "MaxHerding": partial(pool.MaxHerding, metric_dict={"gamma": 4.0}),
        "CoreSet": pool.CoreSet,
        "margin": partial(pool.UncertaintySampling, "margin_sampling"),
        "Badge": pool.Badge,
        "DropQuery": pool.DropQuery,
    }
    for name, make in strategies.items():
        for trial in range(n_trials):
            strategy, known, order = (
                make(random_state=trial),
                np.full(len(y), np.nan),
                [],
            )
            model = SklearnClassifier(classifiers["logistic"], classes=np.unique(y))
            extra = {"clf": model} if name in ("margin", "Badge", "DropQuery") else {}
            size = 1 if name == "margin" else 10
            while len(order) < BUDGETS[-1]:
                rows = strategy.query(X, known, batch_size=size, **extra)
                known[rows] = y[rows]
                order.extend(rows)
            for kind, classifier in classifiers.items():
                predict = partial(_predict_by, classifier, X)
                yield f"{name}, {kind}", score_order(predict, order, y)


def _predict_by(model: Any, X: np.ndarray, rows: Any, labels: Any) -> np.ndarray:
    return model.fit(X[rows], labels).predict(X)
