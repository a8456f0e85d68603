"""What the measurements share: graphs, clocks, processes and the timed tasks."""

import resource
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from benchmarks import _synthetic
from benchmarks._graphs import load_graph
from skgrf import ActiveLearner, GRFClassifier, SigmaOptimalQuery
from skgrf.exceptions import UnreachedWarning

PAPER = {"delta": 0, "label_noise": 0, "balance": None}


@dataclass
class Graphs:
    """The public graphs by name, and generated ones by "generator size"."""

    folder: Path
    scratch: Path
    generated: Path

    def load(self, name: str) -> tuple[csr_array, np.ndarray]:
        """Return the weights and classes of a graph's largest component."""
        if " " not in name:
            return load_graph(self.folder / name)
        self.prepare(name)
        stem = self.generated / name
        return sparse.load_npz(f"{stem}.npz"), np.load(f"{stem}.npy")

    def prepare(self, name: str) -> None:
        """Generate a graph, so that doing so counts in no later measurement."""
        stem = self.generated / name
        if " " in name and not Path(f"{stem}.npy").exists():
            generator, size = name.split()
            weights, labels = getattr(_synthetic, generator)(int(size))
            sparse.save_npz(f"{stem}.npz", weights, compressed=False)
            np.save(f"{stem}.npy", labels)


def in_new_process(function: Callable, *args: Any) -> Any:
    """Return a result from a process with its own peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(function, *args).result()


def fastest(
    run: Callable[[], Any], repeats: int, budget: float = 5
) -> tuple[float, Any]:
    """Return the shortest time and the result. Repeats end after `budget` seconds."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        result = None  # frees the last one first
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_bytes() -> int:
    """Return the most memory that this process has held, on Linux."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def table(*headings: str) -> None:
    """Start a Markdown table."""
    row(*headings)
    print("|---" * len(headings) + "|")


def row(*cells: Any) -> None:
    """Print a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def duration(seconds: float) -> str:
    """Show a time to three digits."""
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def pick(weights: csr_array, n_picks: int, **model: Any) -> tuple[list[int], str]:
    """Return Σ-optimal picks from nothing but the weights, and the route taken."""
    learner = ActiveLearner(GRFClassifier(weights, **model), SigmaOptimalQuery())
    picks = learner.fit(np.arange(weights.shape[0])).query(n_picks)
    return picks.tolist(), learner.estimator_.solver_


def some_labels(labels: np.ndarray, per_class: int = 10) -> np.ndarray:
    """Return a few random nodes of each class."""
    order = np.random.default_rng(0).permutation(len(labels))
    return np.concatenate([order[labels[order] == k][:per_class] for k in set(labels)])


def warm_up(solvers: tuple[str, ...] = ("direct", "cg")) -> None:
    """Compile or load the kernels."""
    warnings.simplefilter("ignore", UnreachedWarning)
    mesh, labels = _synthetic.square(2100)  # too large to do without them
    chains = _synthetic.core_with_chains(3000, 1)[0]
    for solver in solvers:
        pick(mesh, 3, solver=solver, **PAPER)
        GRFClassifier(mesh, solver=solver).fit(np.arange(9), labels[:9])
        for n_classes in 1, 3, 8:
            nodes = np.arange(n_classes)
            GRFClassifier(chains, solver=solver, **PAPER).fit(nodes, nodes)
    if "cg" in solvers:
        pick(chains, 2, solver="cg")
