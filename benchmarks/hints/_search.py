"""Searching for a rare class, with no example of it."""

from pathlib import Path

import numpy as np

from benchmarks._selection import Setting
from benchmarks.hints._data import SKEWED, load
from benchmarks.hints._protocol import BATCH
from skgrf import ActiveLearner, ActiveSearchQuery

SEARCHED = (
    *(f"{name} skewed" for name in SKEWED),
    *("names_banking77", "names_hwu64", "names_tweet_emotion", "rules_trec"),
)
_MIN_TARGETS = 20


def search(folder: Path, setting: Setting, name: str) -> dict[str, float]:
    """Return the targets "found", as a percentage of the most that could be.

    The target is the smallest class that is not tiny, and the search goes on "to" the
    setting's number of labels.
    """
    data, method = load(folder, name), setting.get("method", "hints")
    y, sizes, budget = data.y, np.bincount(data.y), setting["to"]
    target = int(np.where(sizes >= _MIN_TARGETS, sizes, len(y)).argmin())
    if method == "hints alone":
        votes = data.votes - data.votes.mean(axis=1, keepdims=True)
        rows = np.argsort(-votes[:, target], kind="stable")[:budget]
    else:
        hints = data.hints_at(np.random.default_rng(0).permutation(len(y)))
        hints = {"hints": data.hints, "shuffled": hints, "no hints": {}}[method]
        strategy, classes = ActiveSearchQuery(target), range(len(sizes))
        learner = ActiveLearner(strategy=strategy, classes=classes).fit(data.X, **hints)
        learner.run(y.__getitem__, budget, batch_size=BATCH, progress=False)
        rows = learner.labeled_
    return {"found": 100 * np.sum(y[rows] == target) / min(sizes[target], budget)}
