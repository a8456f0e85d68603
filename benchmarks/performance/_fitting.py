"""Fitting the paper's model, beside GraphLearning, scikit-learn and scikit-network."""

import warnings
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.semi_supervised import LabelPropagation

from benchmarks.performance._measure import (
    PAPER,
    Graphs,
    duration,
    fastest,
    row,
    some_labels,
    table,
    warm_up,
)
from skgrf import GRFClassifier

_N_STEPS = 3, 5, 10, 20, 50, 100


def against_peers(graphs: Graphs) -> None:
    """Time each from the weights to a score for every node and class."""
    warm_up()
    table("graph", "method", "time", "ratio", "residual", "error", "accuracy")
    for name in "pubmed", "coauthor_cs", "blobs 70000":
        _compare(name, *graphs.load(name))


def _compare(name: str, weights: csr_array, labels: np.ndarray) -> None:
    known = some_labels(labels)
    problem = weights, known, labels[known]
    exact = _ours(*problem, **PAPER)
    reached = _residual(weights, known, exact)

    def accuracy(scores: np.ndarray) -> float:
        return np.delete(scores.argmax(axis=1) == labels, known).mean()

    # Chosen by the very accuracy that is reported, which favours it.
    n_iter = max(_N_STEPS, key=lambda n: accuracy(_diffusion(*problem, n_iter=n)))
    methods = {
        "skgrf, the paper's model": (partial(_ours, **PAPER), True),
        "GraphLearning, same residual": (partial(_laplace, tol=reached), True),
        "GraphLearning, its default": (_laplace, True),
        "scikit-learn": (_propagation, True),
        "scikit-network, uncentred": (partial(_diffusion, centering=False), True),
        "scikit-network, its default": (_diffusion, False),
        f"scikit-network, its best ({n_iter} steps)": (
            partial(_diffusion, n_iter=n_iter),
            False,
        ),
        "skgrf, the defaults": (_ours, False),
    }
    ours = None
    for method, (fit, is_harmonic) in methods.items():
        seconds, scores = fastest(partial(fit, *problem), 10, 3)
        ours = ours or seconds
        scores = scores.toarray() if sparse.issparse(scores) else scores
        errors = _residual(weights, known, scores), np.abs(scores - exact).max()
        cells = (f"{error:.0e}" if is_harmonic else "" for error in errors)
        ratio = f"{seconds / ours:.2f}"
        row(name, method, duration(seconds), ratio, *cells, f"{accuracy(scores):.1%}")


def _residual(weights: csr_array, known: np.ndarray, scores: np.ndarray) -> float:
    """Return the norm that GraphLearning's tolerance bounds."""
    degrees = weights.sum(axis=1)[:, None]
    scaled = (degrees * scores - weights @ scores) / np.sqrt(degrees)
    return float(np.linalg.norm(np.delete(scaled, known, axis=0)))


def _ours(
    weights: csr_array, known: np.ndarray, y: np.ndarray, **model: object
) -> np.ndarray:
    return GRFClassifier(weights, **model).fit(known, y).label_distributions_


def _laplace(
    weights: csr_array, known: np.ndarray, y: np.ndarray, **options: float
) -> np.ndarray:
    from graphlearning.ssl import laplace

    return laplace(sparse.csr_matrix(weights), **options).fit(known, y)


def _propagation(weights: csr_array, known: np.ndarray, y: np.ndarray) -> np.ndarray:
    partly = np.full(weights.shape[0], -1)
    partly[known] = y
    # Given already as a random walk, which it would otherwise make a dense copy for.
    walk = sparse.csr_matrix(weights / weights.sum(axis=1)[:, None])
    model = LabelPropagation(kernel=lambda *_: walk)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(np.zeros((len(partly), 1)), partly).label_distributions_


def _diffusion(
    weights: csr_array, known: np.ndarray, y: np.ndarray, **options: int
) -> csr_array:
    from sknetwork.classification import DiffusionClassifier

    seeds = dict(zip(known.tolist(), y.tolist(), strict=True))
    model = DiffusionClassifier(**options).fit(sparse.csr_matrix(weights), seeds)
    return csr_array(model.probs_)
