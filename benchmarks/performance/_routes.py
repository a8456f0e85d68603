"""The two routes beside each other."""

import signal
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from benchmarks._graphs import load_graph
from benchmarks.performance._measure import (
    PAPER,
    Graphs,
    duration,
    fastest,
    pick,
    row,
    some_labels,
    table,
    warm_up,
)
from skgrf import ActiveLearner, GRFClassifier, SigmaOptimalQuery

_TASKS = [
    ("cora_paper", 50),
    ("lastfm_asia", 50),
    ("pubmed", 50),
    ("coauthor_cs", 50),
    ("blobs 70000", 50),
    ("core_with_chains 100000", 50),
    ("power_law 1000000", 3),
    ("square 1000000", 3),
]


def agreement(graphs: Graphs) -> None:
    """Compare picks on whole graphs. The paper's model first visits each component."""
    table("graph", "components", "defaults", "the paper's model")
    for folder in sorted(graphs.folder.iterdir()):
        weights = load_graph(folder, largest=False)[0]
        n_components = connected_components(weights)[0]
        # With delta = 0, a large mesh takes seconds a pick on the iterative route.
        further = 50 if weights.shape[0] < 100_000 else 5
        verdicts = (
            _agree(weights, 50, {}),
            _agree(weights, n_components + further, PAPER),
        )
        row(folder.name, n_components, *verdicts)


def _agree(weights: csr_array, n_picks: int, model: dict[str, Any]) -> str:
    """Check each iterative pick against the direct route's scores at that step."""
    picks = pick(weights, n_picks, solver="cg", **model)[0]
    estimator = GRFClassifier(weights, solver="direct", **model)
    direct = ActiveLearner(estimator, SigmaOptimalQuery())
    direct.fit(np.arange(weights.shape[0]))
    n_same = n_tied = 0
    for node in picks:
        if direct.query()[0] == node:
            n_same += 1
        else:
            scores = direct.scores()
            n_tied += scores[node] >= scores.max() * (1 - 1e-7)
        direct.teach([node], [0])
    return f"{n_same} of {n_picks}" + (f", and {n_tied} tied" if n_tied else "")


def auto(graphs: Graphs) -> None:
    """Time "auto", and then each route for as long as it could still be the better."""
    warm_up()
    table("graph", "task", "auto chose", "auto", "direct", "cg", "auto / better")
    for name, n_picks in _TASKS:
        weights, labels = graphs.load(name)
        known = some_labels(labels)
        for task, run in [
            ("fit", partial(_fit, weights, known, labels[known])),
            (f"{n_picks} picks", partial(_pick, weights, n_picks)),
        ]:
            seconds, route = fastest(partial(run, "auto"), 20, 1)
            times, cells = zip(
                *(
                    _time_route(run, solver, 1 + 1.5 * seconds)
                    for solver in ("direct", "cg")
                ),
                strict=True,
            )
            ratio = f"{seconds / min(times):.2f}"
            row(name, task, route, duration(seconds), *cells, ratio)


def _fit(weights: csr_array, known: np.ndarray, y: np.ndarray, solver: str) -> str:
    return GRFClassifier(weights, solver=solver, **PAPER).fit(known, y).solver_


def _pick(weights: csr_array, n_picks: int, solver: str) -> str:
    return pick(weights, n_picks, solver=solver)[1]


def _time_route(
    run: Callable[[str], str], solver: str, limit: float
) -> tuple[float, str]:
    def stop(*_: Any) -> None:
        raise TimeoutError

    def limited() -> None:
        signal.setitimer(signal.ITIMER_REAL, limit)
        try:
            run(solver)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    signal.signal(signal.SIGALRM, stop)
    start = time.perf_counter()
    try:
        seconds = fastest(limited, 20, 1)[0]
    except TimeoutError:
        return limit, f"over {duration(limit)}"
    except MemoryError:
        return np.inf, f"refused in {duration(time.perf_counter() - start)}"
    return seconds, duration(seconds)
