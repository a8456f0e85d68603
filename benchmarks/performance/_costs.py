"""Long runs and the search for neighbours."""

import time

import numpy as np
import psutil

from benchmarks.performance._measure import (
    Graphs,
    duration,
    fastest,
    row,
    table,
    warm_up,
)
from skgrf import ActiveLearner, GRFClassifier, SigmaOptimalQuery
from skgrf.graph import ApproximateIndex, ExactIndex


def long_run(graphs: Graphs) -> None:
    """Label 5,000 nodes of PubMed one at a time, and compare with fresh fits."""
    warm_up()
    weights, labels = graphs.load("pubmed")
    nodes = np.arange(len(labels))

    def start() -> ActiveLearner:
        return ActiveLearner(GRFClassifier(weights), SigmaOptimalQuery()).fit(nodes)

    learner, lines = start(), []
    for n_labels in 999, 2999, 5000:
        began, further = time.perf_counter(), n_labels - len(learner.labeled_)
        for _ in range(further):
            rows = learner.query()
            learner.teach(rows, labels[rows]).predict(rows)
        pace = (time.perf_counter() - began) / further
        held = psutil.Process().memory_info().rss
        lines.append(
            (n_labels, pace, held, learner.scores(), learner.predict_proba(nodes))
        )
    table("labels", "a step", "memory", "drift in scores", "drift in probabilities")
    for n_labels, pace, held, scores, probabilities in lines:
        known = learner.labeled_[:n_labels]
        fresh = start().teach(known, labels[known])
        ratios = np.delete(scores, known) / np.delete(fresh.scores(), known)
        gaps = ratios - 1, probabilities - fresh.predict_proba(nodes)
        drifts = (f"{np.abs(gap).max():.0e}" for gap in gaps)
        row(f"{n_labels:,}", duration(pace), f"{held / 1e6:.0f} MB", *drifts)


def neighbours(graphs: Graphs) -> None:
    """Find ten neighbours for 100,000 rows that lie near 16 of their 128 dimensions."""
    rng = np.random.default_rng(0)
    centres = 1.5 * rng.normal(size=(10, 16))[rng.integers(10, size=100_000)]
    rows = (centres + rng.normal(size=centres.shape)) @ rng.normal(size=(16, 128))
    rows += rng.normal(size=rows.shape)
    table("graph", "time", "true neighbours found")
    farthest = None
    for name, index in ("knn", ExactIndex), ("approximate_knn", ApproximateIndex):
        seconds, (distances, _) = fastest(lambda: index(rows, 10).search_own(), 1)  # noqa: B023
        farthest = distances[:, -1:] if farthest is None else farthest
        recall = (distances <= farthest * (1 + 1e-9)).mean()
        row(f'`"{name}"`', duration(seconds), f"{recall:.1%}")
