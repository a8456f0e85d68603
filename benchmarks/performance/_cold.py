"""The waits of a person on a fresh install, in units of importing the package."""

import json
import os
import subprocess
import sys

from benchmarks.performance._measure import Graphs, duration, row, table

# A script, since nothing of skgrf may be imported before the clock starts.
_SESSION = """
import json, time
start = time.perf_counter()
from skgrf import ActiveLearner, GRFClassifier
times = [time.perf_counter() - start]
import numpy as np
from sklearn.datasets import load_digits
from benchmarks._synthetic import power_law
{setup}
start = time.perf_counter()
learner = ActiveLearner({model}).fit(X)
for _ in range({n_labels}):
    rows = learner.query()
    times.append(time.perf_counter() - start)
    start = time.perf_counter()
    learner.teach(rows, y[rows])
print(json.dumps(times))
"""
_N_LABELS = 15
_DIGITS = "X, y = load_digits(return_X_y=True)"
_NETWORK = "graph, y = power_law(5000); X = np.arange(5000)"


def digits(graphs: Graphs) -> None:
    """Label the digits with an empty cache."""
    _start_table()
    for model in "", "GRFClassifier()":
        _report(graphs, f"digits, `ActiveLearner({model})`", _DIGITS, model)


def compilation(graphs: Graphs) -> None:
    """Label a graph that needs the kernels, with an empty cache and then a full one."""
    _start_table()
    for solver in "direct", "cg":
        for cache in "empty", "full":
            model = f"GRFClassifier(graph, solver={solver!r})"
            _report(graphs, f"5,000 nodes, {solver}, {cache} cache", _NETWORK, model)


def _start_table() -> None:
    _run("", "import skgrf")  # so that bytecode and a cold disk do not slow the unit
    headings = "first wait", "longest later wait", "in all"
    table("session", "import", *headings, "later / import", "all / import")


def _report(graphs: Graphs, name: str, setup: str, model: str) -> None:
    script = _SESSION.format(setup=setup, model=model, n_labels=_N_LABELS)
    unit, first, *later = json.loads(_run(str(graphs.scratch / f"for {model}"), script))
    times = unit, first, max(later), first + sum(later)
    row(name, *map(duration, times), *(f"{each / unit:.2f}" for each in times[2:]))


def _run(cache: str, script: str) -> str:
    settings = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env=settings, text=True)
