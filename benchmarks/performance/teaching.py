"""Time `teach` with a journal of many labels, as a ratio to one of few."""

import tempfile
from time import process_time
from typing import Any

import numpy as np
from scipy.sparse import diags_array

from skgrf import ActiveLearner, GRFClassifier, GRFRegressor, MultiLabelGRFClassifier

N_ROWS, SIZES, N_STEPS = 101_000, (100, 100_000), 500


def time_steps(estimator: Any, y: np.ndarray) -> list[list[float]]:
    """Return the median CPU seconds of each kind of step, for each of the sizes."""
    with tempfile.TemporaryDirectory() as folder:
        learners = [
            ActiveLearner(estimator, journal=f"{folder}/{size}.jsonl")
            .fit(np.arange(N_ROWS))
            .teach(np.arange(size), y[:size])
            for size in SIZES
        ]
        steps = [
            lambda learner, row: learner.skip(row),
            lambda learner, row: learner.undo(),
            lambda learner, row: learner.teach(row, y[row]),
            lambda learner, row: learner.labeled_,  # which a query needs too
        ]
        seconds = np.empty((N_STEPS, len(SIZES), len(steps)))
        # In turns, so that both meet the same load on the machine.
        for place in np.ndindex(seconds.shape):
            start = process_time()
            steps[place[2]](learners[place[1]], N_ROWS - 1 - place[0])
            seconds[place] = process_time() - start
        for learner in learners:
            learner.close()
    return np.median(seconds, axis=0).T.tolist()


def main() -> None:
    """Print the table as Markdown."""
    ones, generator = np.ones(N_ROWS - 1), np.random.default_rng(0)
    path = diags_array([ones, ones], offsets=[-1, 1], format="csr")
    tasks = {
        "10 classes": (GRFClassifier(path), generator.integers(10, size=N_ROWS)),
        "values": (GRFRegressor(path), generator.normal(size=N_ROWS)),
        "20 tags": (
            MultiLabelGRFClassifier(path),
            generator.random((N_ROWS, 20)) < 0.1,
        ),
    }
    print(f"ms at {SIZES[0]:,} labels, and at {SIZES[1]:,}\n")
    print("| labels | skip | undo | teach | next read |\n|---|---|---|---|---|")
    for name, (estimator, y) in tasks.items():
        cells = [
            f"{1000 * few:.2f} → {1000 * many:.2f} ({many / few:.1f}×)"
            for few, many in time_steps(estimator, y)
        ]
        print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
