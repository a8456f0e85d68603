"""The two routes beside each other."""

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
    in_new_process,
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
    ("power_law 100000", 100),
    ("square 100000", 100),
    ("power_law 1000000", 100),
    ("square 1000000", 100),
]


def agreement(graphs: Graphs) -> None:
    """Compare picks on each whole graph. The paper's model first visits each piece."""
    table("graph", "pieces", "defaults", "the paper's model")
    for folder in sorted(graphs.folder.iterdir()):
        weights = load_graph(folder, largest=False)[0]
        n_pieces = connected_components(weights)[0]
        # With delta = 0, a large mesh takes seconds a pick on the iterative route.
        further = 50 if weights.shape[0] < 100_000 else 5
        verdicts = _agree(weights, 50, {}), _agree(weights, n_pieces + further, PAPER)
        row(folder.name, n_pieces, *verdicts)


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
    table("graph", "task", "auto chose", "auto", "direct", "cg", "auto / better")
    for name, n_picks in _TASKS:
        in_new_process(graphs.prepare, name)
        for task in 0, n_picks:
            measure = partial(_time_route, graphs, name, task)
            seconds, route = in_new_process(measure, "auto")
            times, cells = [], []
            for solver in "direct", "cg":
                # The process needs a few seconds to start.
                limit = (
                    None if solver == route else 6 + 1.5 * seconds + 9 * (seconds < 1)
                )
                found = in_new_process(measure, solver, timeout=limit)
                if found is None:
                    cells.append("stopped")
                elif found[1] == "refused":
                    cells.append(f"refused in {duration(found[0])}")
                else:
                    times.append(found[0])
                    cells.append(duration(found[0]))
            what = f"{task} picks" if task else "fit"
            row(
                name,
                what,
                route,
                duration(seconds),
                *cells,
                f"{seconds / min(times):.2f}",
            )


def _time_route(
    graphs: Graphs, name: str, n_picks: int, solver: str
) -> tuple[float, str]:
    warm_up()
    weights, labels = graphs.load(name)
    known = some_labels(labels)

    def run() -> str:
        try:
            if n_picks:
                return pick(weights, n_picks, solver=solver)[1]
            model = GRFClassifier(weights, solver=solver, **PAPER)
            return model.fit(known, labels[known]).solver_
        except MemoryError:
            return "refused"

    return fastest(run, 10, 1)
