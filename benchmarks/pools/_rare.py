"""How soon the picks meet a rare class, while every answer is the common one."""

from pathlib import Path

import numpy as np

from benchmarks._selection import Setting
from benchmarks.pools._protocol import BATCH, load_pool
from skgrf import ActiveLearner


def labels_to_find(folder: Path, setting: Setting, name: str) -> dict[str, float]:
    """Hide 20 rows of a class among 1,000 others, for the three smallest classes."""
    X, y = load_pool(folder, name)
    counts, spent = np.bincount(y), []
    for code in [code for code in np.argsort(counts) if counts[code] >= 20][:3]:
        rows = np.r_[np.flatnonzero(y != code)[:1000], np.flatnonzero(y == code)[:20]]
        rows = np.random.default_rng(0).permutation(rows)
        learner = ActiveLearner().fit(X[rows])
        while code not in y[rows[picks := learner.query(BATCH)]]:
            learner.teach(picks, np.zeros(BATCH, int))
        spent.append(len(learner.labeled_) + BATCH)
    return {"labels": float(np.mean(spent))}
