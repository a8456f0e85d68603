"""Exact picks on up to ten million nodes, beside scipy's solvers."""

import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg, splu
from threadpoolctl import threadpool_limits

from benchmarks.performance._measure import (
    PAPER,
    Graphs,
    duration,
    fastest,
    in_new_process,
    peak_bytes,
    pick,
    row,
    table,
    warm_up,
)
from skgrf.posterior import make_prior

_SIZES = 10_000, 100_000, 1_000_000
_PEERS = {"power_law": "Jacobi-CG solves", "square": "`splu`"}


class _Run(NamedTuple):
    route: str
    seconds: float
    peak: float
    added: float  # beyond the interpreter and its libraries
    n_edges: int


def scaling(graphs: Graphs, plot: Path | None = None) -> None:
    """Print time and memory at each size, and how they grow."""
    table(
        "graph", "model", "route", "time", "in scipy's units", "peak memory", "per edge"
    )
    runs = {}
    for kind, unit in _PEERS.items():
        for n, model in [*((n, {}) for n in _SIZES), (_SIZES[-1], PAPER)]:
            name = f"{kind} {n}"
            in_new_process(graphs.prepare, name)
            run = in_new_process(_measure, graphs, name, model)
            if not model:
                runs[kind, n], peer = run, in_new_process(_time_scipy, graphs, name)
            pace, held = run.seconds / run.n_edges, run.added / run.n_edges
            row(
                name,
                "paper's" if model else "defaults",
                run.route,
                duration(run.seconds),
                f"{run.seconds / peer:.3g} {unit} of {duration(peer)}",
                f"{run.peak / 1e9:.2f} GB",
                f"{pace * 1e6:.1f} µs, {held:.0f} B",
            )
    print()
    table("100,000 to 1,000,000 nodes", "time", "peak memory", "memory beyond imports")
    for kind in _PEERS:
        small, large = (np.array(runs[kind, n][1:4]) for n in _SIZES[-2:])
        row(kind, *(f"{growth:.1f}×" for growth in large / small))
    if plot:
        _draw(runs, plot)


def largest(graphs: Graphs) -> None:
    """Time 50 picks on a million nodes and on ten million, once each."""
    table("nodes", "time", "CPU time", "peak memory", "time / first", "CPU / first")
    first = None
    for n in 10**6, 10**7:
        in_new_process(graphs.prepare, f"power_law {n}")
        *times, peak = in_new_process(_measure_once, graphs, f"power_law {n}")
        first = first or times
        growth = (f"{each:.1f}×" for each in np.divide(times, first))
        row(f"{n:,}", *map(duration, times), f"{peak / 1e9:.1f} GB", *growth)


def _measure_once(graphs: Graphs, name: str) -> tuple[float, float, int]:
    warm_up(("cg",))
    weights, start = graphs.load(name)[0], time.process_time()
    seconds = fastest(lambda: pick(weights, 50), 1)[0]
    return seconds, time.process_time() - start, peak_bytes()


def _measure(graphs: Graphs, name: str, model: dict[str, Any]) -> _Run:
    warm_up()
    before, weights = peak_bytes(), graphs.load(name)[0]
    seconds, (_, route) = fastest(lambda: pick(weights, 100, **model), 3, 8)
    return _Run(route, seconds, peak_bytes(), peak_bytes() - before, weights.nnz // 2)


def _time_scipy(graphs: Graphs, name: str) -> float:
    """Time one solve for a column to 1e-8, or one symmetric factorisation."""
    weights = graphs.load(name)[0]
    diagonal = weights.sum(axis=1) + make_prior(weights, 1, "auto", "auto").delta
    matrix = sparse.csr_array(sparse.diags_array(diagonal) - weights)
    unit, jacobi = np.eye(1, len(diagonal))[0], sparse.diags_array(1 / diagonal)
    symmetric = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    solve = partial(cg, matrix, unit, rtol=1e-8, M=jacobi)
    if name.startswith("square"):
        solve = partial(splu, matrix.T, "MMD_AT_PLUS_A", **symmetric)
    with threadpool_limits(1):  # BLAS's threads can cost them more than they save
        alone = fastest(solve, 5)[0]
    return min(alone, fastest(solve, 5)[0])


def _draw(runs: dict[tuple[str, int], _Run], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8, 3.2), layout="constrained")
    times, memory = figure.subplots(1, 2)
    for kind, label in ("power_law", "power law (cg)"), ("square", "square (direct)"):
        times.loglog(_SIZES, [runs[kind, n].seconds for n in _SIZES], "o-", label=label)
        memory.loglog(_SIZES, [runs[kind, n].peak / 1e9 for n in _SIZES], "o-")
    memory.loglog(_SIZES, 8e-9 * np.square(_SIZES), "k:", label="one dense inverse")
    times.set(xlabel="nodes", ylabel="seconds for 100 exact picks")
    memory.set(xlabel="nodes", ylabel="peak memory, GB", ylim=(0.1, 100))
    times.legend(frameon=False)
    memory.legend(frameon=False)
    figure.savefig(path, dpi=90)
