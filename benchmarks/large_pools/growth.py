"""How the CPU time grows with a job: its labels, columns, classes, votes and `undo`."""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

from benchmarks._selection import patched
from benchmarks.pools._protocol import load_pool
from skgrf import ActiveLearner, GRFClassifier, StackedGRFClassifier

MODELS = {"field": GRFClassifier, "stack": StackedGRFClassifier}


def seconds(function: Callable, *arguments: Any) -> float:
    """Return the CPU time of a call."""
    began = time.process_time()
    function(*arguments)
    return time.process_time() - began


def step(learner: ActiveLearner, rows: np.ndarray, y: np.ndarray) -> None:
    """Teach some rows, and pick one."""
    learner.teach(rows, y[rows]).query()


def step_back(learner: ActiveLearner) -> None:
    """Undo a step, and pick a row."""
    learner.undo()
    learner.query()


def blobs(n_rows: int, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return overlapping Gaussians in 16 dimensions, whose classes take turns."""
    generator, y = np.random.default_rng(0), np.arange(n_rows) % n_classes
    centres = generator.normal(size=(n_classes, 16))
    return centres[y] + 0.8 * generator.normal(size=(n_rows, 16)), y


def undoing(folder: Path) -> None:
    """Print a step after `undo` over an ordinary one, from 100 labels."""
    for pool in "trec6", "banking77":
        X, y = load_pool(folder / "pools", pool)
        for name, model in MODELS.items():
            learner, times = ActiveLearner(model()).fit(X), []
            step(learner, np.arange(100), y)
            for _ in range(5):
                forward = seconds(step, learner, learner.query(), y)
                times.append([forward, seconds(step_back, learner)])
                step(learner, learner.query(), y)
            forward, back = np.median(times, axis=0)
            solver = learner.estimator_.solver_
            print(f"{pool}, {name}, {solver}: {back / forward:.2f} of {forward:.3f} s")


def labels(folder: Path) -> None:
    """Print the stack's step of 25 labels, after few and after many."""
    for pool in "adult", "trec6", "banking77":
        X, y = load_pool(folder / "pools", pool)
        learner, times = ActiveLearner().fit(X), []
        for n in 90, 900:
            step(learner, np.arange(len(learner.labeled_), n), y)
            times.append(seconds(step, learner, np.arange(n, n + 25), y))
        print(f"{pool}: {times[0]:.2f} s after 90 labels, {times[1]:.2f} s after 900")


def suspects(folder: Path) -> None:
    """Print its time where 90% of the rows have a label, and what folds cost it."""
    for name, model in MODELS.items():
        times = []
        for n_rows in 200, 2000, 20_000:
            X, y = blobs(n_rows, 10)
            rows = np.arange(n_rows * 9 // 10)
            learner = ActiveLearner(model()).fit(X).teach(rows, y[rows])
            times.append(f"{seconds(learner.suspects):.2f} s at {len(rows):,}")
        print(f"{name}:", ", ".join(times), flush=True)
    for pool in "trec6", "letter":
        X, y = load_pool(folder / "pools", pool)
        given, found = y[:1500].copy(), []
        given[:75] = (given[:75] + 1) % (y.max() + 1)
        learner = ActiveLearner().fit(X).teach(np.arange(1500), given)
        for most in 1000, 1500:
            with patched({"skgrf.active.adapters._field._MAX_LEFT_OUT": most}):
                found.append(np.sum(learner.suspects()[:75] < 75))
        print(f"{pool}: of 75 wrong labels, {found[0]} in folds, {found[1]} singly")


def columns(folder: Path) -> None:
    """Print a run on hashed texts over one on the columns that they use."""
    messages = pd.read_csv(folder / "text" / "banking77.csv.gz")
    messages = messages.sample(2000, random_state=0)
    X, y = HashingVectorizer().transform(messages["text"]), messages["category"].values

    def run(model: type, pool: Any) -> None:
        learner = ActiveLearner(model()).fit(pool)
        learner.run(lambda rows: y[rows], 30, batch_size=10, progress=False).results()

    for name, model in MODELS.items():
        pools = [X[:, np.unique(X.indices)], X] * 2
        used, whole = [seconds(run, model, pool) for pool in pools][2:]
        print(f"{name}: {whole / used:.2f} of {used:.2f} s")


def classes(folder: Path) -> None:
    """Print the first query on 20,000 rows, given two labels of each class."""
    for n_classes in 200, 2000:
        X, y = blobs(20_000, n_classes)
        first = seconds(step, ActiveLearner().fit(X), np.arange(2 * n_classes), y)
        print(f"{n_classes:,} classes: {first:.1f} s", flush=True)


def votes(folder: Path) -> None:
    """Print teaching three votes a row and a query, from ten or a hundred people."""
    (X, y), generator = blobs(20_000, 10), np.random.default_rng(0)
    for n_rows, n_people in (1000, 10), (10_000, 10), (10_000, 100):
        rows = np.arange(n_rows).repeat(3)
        by = generator.random((n_rows, n_people)).argsort()[:, :3].ravel()
        guesses = generator.permutation(y[rows])
        said = np.where(generator.random(len(rows)) < 0.2, guesses, y[rows])
        learner = ActiveLearner().fit(X)
        teaching = seconds(partial(learner.teach, by=by), rows, said)
        asking = seconds(partial(learner.query, by=0))
        print(f"{len(rows):,} of {n_people}: {teaching:.1f} s and {asking:.1f} s")


def main() -> None:
    """Run the parts that are named, or all."""
    parts = {
        f.__name__: f for f in (undoing, labels, suspects, columns, classes, votes)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with pools/ and text/")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # of many classes, or a poor graph
    for name in options.parts:
        print(f"\n{name}", flush=True)
        parts[name](options.data)


if __name__ == "__main__":
    main()
