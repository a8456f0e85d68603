"""What is predicted for new rows: those like the pool, and those of another subject."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks._selection import Setting
from benchmarks.pools._protocol import load_pool
from benchmarks.tasks._run import show, start, tune
from skgrf import ActiveLearner

N_NEW, N_LABELS, BATCH = 600, 300, 50
# Each pool, and one of the same width on another subject.
OTHER_SUBJECT = {
    "banking77": "trec6",
    "trec6": "sms_spam",
    "subjectivity": "banking77",
    "sms_spam": "trec6",
}
DATA = [*OTHER_SUBJECT, "mnist", "letter", "spambase", "page_blocks", "adult"]
TABLE = "skgrf.graph.neighbors._table."
UNFADED = {"skgrf.grf._rows.Rows.fade": lambda self, probabilities, _: probabilities}
OTHERS: dict[str, tuple] = {TABLE + "_EDGE": (0.95, 1), TABLE + "_FADE": (0.25, 1, 2)}
# The share of the new rows that the score takes to be of another subject.
STRAY = 0.02


@cache
def trained(folder: Path, name: str) -> ActiveLearner:
    """Return a learner of all but the pool's first rows."""
    X, y = (each[N_NEW:] for each in load_pool(folder, name))
    learner = ActiveLearner(random_state=0).fit(X)
    while len(learner.labeled_) < N_LABELS:
        rows = learner.query(BATCH)
        learner.teach(rows, y[rows])
    return learner


def measure(folder: Path, setting: Setting, name: str) -> dict[str, float]:
    """Return percentages. The "score" is minus the Brier score.

    For a row of another subject, the right answer is taken to be the labels' shares.
    """
    learner, (X, y) = trained(folder / "pools", name), load_pool(folder / "pools", name)
    is_true = learner.classes_ == y[:N_NEW, None]
    probabilities = learner.predict_proba(X[:N_NEW])
    figures = {
        "accuracy": learner.score(X[:N_NEW], y[:N_NEW]),
        "score": -np.mean(np.sum((probabilities - is_true) ** 2, axis=1)),
        "novel": np.mean(learner.novelty(X[:N_NEW]) > 0.99),
    }
    if name in OTHER_SUBJECT:
        shares = np.mean(learner.classes_ == y[N_NEW + learner.labeled_, None], axis=0)
        other = load_pool(folder / "pools", OTHER_SUBJECT[name])[0][:N_NEW]
        probabilities = learner.predict_proba(other)
        figures["score"] -= STRAY * np.sum((probabilities - shares) ** 2) / N_NEW
        figures["other, above 0.5"] = np.mean(probabilities.max(axis=1) > 0.5)
        figures["other, novel"] = np.mean(learner.novelty(other) > 0.99)
    return {key: 100 * value for key, value in figures.items()}


def main() -> None:
    """Run the benchmark."""
    options, trials = start(__doc__, measure)
    for setting in {}, UNFADED:
        print("without fading" if setting else "default")
        show(pd.DataFrame({name: trials.result(setting, name) for name in DATA}).T)
    if options.tune:
        tune(trials, OTHERS, DATA, {})


if __name__ == "__main__":
    main()
