"""What a step costs among three people, against a single user's."""

from time import process_time

import numpy as np
from sklearn.datasets import make_blobs

from benchmarks.crowds._teams import ERRORS, answers_of
from skgrf import ActiveLearner

_N_CLASSES, _N_LABELS, _N_STEPS, _BATCH = 10, 300, 3, 10


def step_seconds(n_rows: int) -> dict[str, float]:
    """Return the median CPU time to teach a batch and pick the next."""
    X, y = make_blobs(n_rows, 32, centers=_N_CLASSES, cluster_std=12, random_state=0)
    said, learner = answers_of(y, ERRORS, 0), ActiveLearner(random_state=0).fit(X)
    seconds = {}
    for way in "plain", "votes":
        people = list(said) if way == "votes" else [None] * len(said)
        learner.forget(learner.labeled_)
        for k, (person, labels) in enumerate(zip(people, said.values(), strict=True)):
            rows = np.arange(k, _N_LABELS, len(said))
            learner.teach(rows, labels[rows], by=person)
        rows, times = learner.query(_BATCH, by=people[0]), []
        for _ in range(_N_STEPS):
            start = process_time()
            learner.teach(rows, y[rows], by=people[0])
            rows = learner.query(_BATCH, by=people[0])
            times.append(process_time() - start)
        seconds[way] = float(np.median(times))
    return seconds | {"ratio": seconds["votes"] / seconds["plain"]}
