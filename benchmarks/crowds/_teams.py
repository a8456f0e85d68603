"""Three simulated people label a pool."""

from pathlib import Path

import numpy as np

from benchmarks._selection import Setting, patched
from benchmarks.pools._protocol import load_pool
from skgrf import ActiveLearner

ERRORS = {"careful": 0.05, "average": 0.15, "careless": 0.35}
N_ANSWERS, BATCH = 300, 25


def answers_of(y: np.ndarray, errors: dict, seed: int) -> dict[str, np.ndarray]:
    """Return what each person would say of each row. A wrong class is drawn evenly."""
    rng, n_classes = np.random.default_rng(seed), y.max() + 1
    return {
        person: (y + (rng.random(len(y)) < rate) * rng.integers(1, n_classes, len(y)))
        % n_classes
        for person, rate in errors.items()
    }


def take_turns(X: np.ndarray, said: dict, way: str, seed: int) -> ActiveLearner:
    """Let the people answer a batch each in turn.

    The `way` is "plain" for one unweighted answer a row, "weighted" for votes on new
    rows alone, and "votes" for second opinions too.
    """
    learner = ActiveLearner(random_state=seed).fit(X)
    people = np.roll(list(said), seed).tolist()
    for turn in range(N_ANSWERS // BATCH):
        person = people[turn % len(people)]
        rows = learner.query(BATCH, by=person if way == "votes" else None)
        learner.teach(rows, said[person][rows], by=None if way == "plain" else person)
    return learner


def accuracies(learner: ActiveLearner, y: np.ndarray) -> dict[str, float]:
    """Return the "accuracy" on the rows with no answer, and on the whole "pool"."""
    results = learner.results()
    is_right = 100 * (results["label"] == y)
    is_predicted = results["source"] == "predicted"
    return {"accuracy": is_right[is_predicted].mean(), "pool": is_right.mean()}


def measure(folder: Path, setting: Setting, name: str) -> dict[str, float]:
    """Return the figures of one run, whose `setting` has a "way" and a "seed"."""
    X, y = load_pool(folder, name)
    errors = dict.fromkeys(ERRORS, 0.0) if setting.get("faultless") else ERRORS
    way, seed = setting["way"], setting["seed"]
    learner = take_turns(X, answers_of(y, errors, seed), way, seed)
    figures = accuracies(learner, y)
    figures["second opinions"] = N_ANSWERS - len(learner.labeled_)
    if way == "plain":
        return figures
    table = learner.annotators()
    figures["worst last"] = 100 * (table.index[-1] == "careless")
    figures |= dict(100 * table["accuracy"])
    votes = learner.history_table()
    rows, labels, people = (votes[key].tolist() for key in ("row", "label", "by"))
    for power in setting.get("powers", ()):  # the same votes, weighed otherwise
        with patched({"skgrf.votes._consensus._WEIGHT_POWER": power}):
            learner.forget(rows).teach(rows, labels, by=people)
            figures[f"power {power}"] = accuracies(learner, y)["accuracy"]
    return figures
