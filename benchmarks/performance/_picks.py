"""Σ-optimal picks and the labelling loop, beside GraphLearning."""

import time
from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg import inv
from scipy.sparse import csr_array
from scipy.sparse.csgraph import laplacian

from benchmarks.performance._measure import (
    PAPER,
    Graphs,
    duration,
    fastest,
    in_new_process,
    peak_bytes,
    pick,
    row,
    some_labels,
    table,
    warm_up,
)
from skgrf import ActiveLearner, GRFClassifier, SigmaOptimalQuery, UncertaintyQuery

# GraphLearning inverts the matrix, so it needs delta > 0. The noise is its default.
_DELTA, _NOISE = 0.01, 0.01
_N_STEPS, _N_TURNS = 30, 5
_LONG_SECONDS = 20  # a turn this long averages over the machine's spells


def against_dense(graphs: Graphs, name: str) -> None:
    """Time 50 picks from the weights."""
    warm_up(("direct",))
    _dense_picks(graphs.load("cora_paper")[0][:50, :50], 1)
    table("graph", "skgrf", "GraphLearning", "ratio", "same picks")
    weights, model = graphs.load(name)[0], {"delta": _DELTA, "label_noise": _NOISE}
    ours = theirs = np.inf
    # In turns, so that a slow spell of the machine falls on both sides.
    for _ in range(_N_TURNS):
        seconds, (picks, _) = fastest(partial(pick, weights, 50, **model), 500, 2)
        ours = min(ours, seconds)
        seconds, their_picks = fastest(partial(_dense_picks, weights, 50), 500, 2)
        theirs = min(theirs, seconds)
        if theirs > _LONG_SECONDS:
            break
    same = "yes" if picks == their_picks else "no"
    row(name, duration(ours), duration(theirs), f"{theirs / ours:.0f}×", same)


def _dense_picks(weights: csr_array, n_picks: int) -> list[int]:
    """Pick with GraphLearning's acquisition function alone, skipping its refits."""
    from graphlearning.active_learning import sigma_opt

    n = weights.shape[0]
    precision = laplacian(weights).toarray() + _DELTA * np.eye(n)
    acquisition = sigma_opt(inv(precision, overwrite_a=True), gamma2=_NOISE)
    picks: list[int] = []
    for _ in range(n_picks):
        candidates = np.delete(np.arange(n), picks)
        picks.append(int(candidates[acquisition.compute(None, candidates).argmax()]))
        acquisition.update(picks[-1:], None)
    return picks


def memory(graphs: Graphs) -> None:
    """Measure whole processes that make 100 picks with the paper's model."""
    table("graph", "time", "peak memory", "one dense inverse")
    for name in "pubmed", "road_usa":
        row(name, *in_new_process(_measure_memory, graphs, name))


def _measure_memory(graphs: Graphs, name: str) -> tuple[str, str, str]:
    weights = graphs.load(name)[0]
    warm_up(("direct",))
    seconds = fastest(lambda: pick(weights, 100, **PAPER), 1)[0]
    dense = 8 * weights.shape[0] ** 2
    return duration(seconds), f"{peak_bytes() / 1e6:.0f} MB", f"{dense / 1e9:.0f} GB"


def one_step(graphs: Graphs) -> None:
    """Time a label, the next query and new predictions for every node, on PubMed."""
    weights, labels = graphs.load("pubmed")
    warm_up()
    theirs = _their_step(weights, labels)
    table("loop", "median step", "share of GraphLearning's")
    row("GraphLearning: `laplace`, `unc_sampling`", duration(theirs), 1)
    for name, model, strategy in [
        ("the paper's model, uncertainty", PAPER, UncertaintyQuery()),
        ("the paper's model, Σ", PAPER, SigmaOptimalQuery()),
        ("the defaults", {}, None),
    ]:
        ours = _our_step(
            ActiveLearner(GRFClassifier(weights, **model), strategy), labels
        )
        row(f"skgrf: {name}", duration(ours), f"{ours / theirs:.3f}")


def _our_step(learner: ActiveLearner, labels: np.ndarray) -> float:
    nodes, first = np.arange(len(labels)), some_labels(labels)
    rows, times = learner.fit(nodes).teach(first, labels[first]).query(), []
    for _ in range(_N_STEPS):
        start = time.perf_counter()
        rows = learner.teach(rows, labels[rows]).query()
        learner.predict(nodes)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def _their_step(weights: csr_array, labels: np.ndarray) -> float:
    """Time its cheapest loop, at its default tolerance."""
    from graphlearning import active_learning, ssl

    first, model = some_labels(labels), ssl.laplace(sparse.csr_matrix(weights))
    loop = active_learning.active_learner(
        model, active_learning.unc_sampling, first, labels[first]
    )
    rows, times = loop.select_queries(), []
    for _ in range(_N_STEPS):
        start = time.perf_counter()
        loop.update(rows, labels[rows])
        rows = loop.select_queries()
        model.predict()
        times.append(time.perf_counter() - start)
    return float(np.median(times))
