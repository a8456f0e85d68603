"""Measure the wait from key to next item in the widget, beside a plain step.

A simulated person gives the true labels of a pool of embeddings. The same labels are
given once to a learner alone, and once through the widget with a pause before each.
"""

import argparse
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.large_pools._embeddings import embeddings
from skgrf import ActiveLearner, GRFClassifier, StackedGRFClassifier
from skgrf.notebook import LabelingWidget

MODELS = {"field": GRFClassifier, "stack": StackedGRFClassifier}
N_FIRST = 100


def start(model: str, X: np.ndarray, y: np.ndarray, journal: Path) -> ActiveLearner:
    """Return a learner that has had its first labels."""
    estimator = MODELS[model](graph="approximate_knn")
    learner = ActiveLearner(estimator, journal=journal, random_state=0).fit(X)
    return learner.run(y.__getitem__, N_FIRST, batch_size=10, progress=False)


def steps(learner: ActiveLearner, y: np.ndarray, n_labels: int) -> np.ndarray:
    """Return the seconds of each teach and query."""
    rows, seconds = learner.query(), []
    for _ in range(n_labels):
        began = time.perf_counter()
        rows = learner.teach(rows, y[rows]).query()
        seconds.append(time.perf_counter() - began)
    return np.array(seconds)


def waits(
    learner: ActiveLearner, y: np.ndarray, n_labels: int, thought: float
) -> np.ndarray:
    """Return the seconds from each key until the next question is sent."""
    widget = LabelingWidget(learner, lambda row: row, classes=range(y.max() + 1))
    panel, sent, keys = widget._panel, [time.perf_counter()], []
    panel.observe(lambda _: sent.append(time.perf_counter()), "question")
    for _ in range(n_labels):
        # The person does not wait for the kernel, which may still be busy by then.
        keys.append(sent[-1] + thought)
        time.sleep(max(keys[-1] - time.perf_counter(), 0))
        click = {"action": "click", "name": str(y[panel.question["row"]]), "text": ""}
        when = {"version": panel.editor["version"], "shown_at": 0, "time": keys[-1]}
        panel._handle_custom_msg(click | when, [])
        assert not panel.editor["error"], panel.editor["error"]
    widget.close()
    return np.array(sent[1:]) - keys


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with text/")
    parser.add_argument("--rows", type=int, default=100_000, help="in the pool")
    parser.add_argument("--labels", type=int, default=40, help="to time")
    parser.add_argument("--thought", type=float, default=1.0, help="in seconds")
    parser.add_argument("--classes", type=int, default=77, help="to merge the 77 into")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # of many classes
    X, y = embeddings(options.data, options.rows)
    y %= options.classes
    print("| model | step, s | wait, s | ratio | waits under a fifth | the others |")
    print("|---|---|---|---|---|---|")
    for model in options.models:
        with TemporaryDirectory() as folder:
            alone = start(model, X, y, Path(folder, "alone.jsonl"))
            plain, picks = steps(alone, y, options.labels), alone.labeled_
            alone.close()
            del alone
            learner = start(model, X, y, Path(folder, "widget.jsonl"))
            waited = waits(learner, y, options.labels, options.thought)
            learner.close()
        assert np.array_equal(learner.labeled_, picks), "the picks differ"
        step, wait = np.median(plain), np.median(waited)
        is_short = waited < step / 5
        others = np.median((waited / plain)[~is_short]) if not is_short.all() else 0
        print(
            f"| {model} | {step:.3f} | {wait:.3f} | {wait / step:.2f} "
            f"| {is_short.mean():.0%} | {others:.2f} of their steps |",
            flush=True,
        )


if __name__ == "__main__":
    main()
