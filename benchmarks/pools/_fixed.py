"""The stack under other constants, on labels that are held fixed."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks._selection import Setting, Trials, patched
from benchmarks.accuracy._protocol import accuracy
from benchmarks.pools._protocol import BUDGETS, load_pool
from skgrf import Field, StackedGRFClassifier
from skgrf.stack import ClassCombiner, Features, Labels, Stack, View
from skgrf.stack.members._trees import class_trees

FEW = 4, 10


class _Pool:
    """The slow parts of a fit, which most constants do not change."""

    def __init__(self, folder: Path, name: str) -> None:
        self.X, self.y = load_pool(folder, name)
        self.field = StackedGRFClassifier().fit_pool(self.X).field_
        self.kept: dict[Any, Any] = {}
        kept = self.kept

        class KeptTrees(type(class_trees(View(self.X)))):
            def fit(self, labels: Labels, seed: int) -> None:
                key = labels.nodes.tobytes()
                if key not in kept:
                    super().fit(labels, seed)
                    kept[key] = self.left_out, self.predict(self.view.pool)
                self.left_out, self._at_nodes = kept[key]

            def node_predictor(self) -> Any:
                return self._at_nodes.__getitem__

        self.trees = KeptTrees

    def probabilities(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        classes, numbers = np.unique(self.y[rows], return_inverse=True)
        codes = np.full(len(self.y), -1)
        codes[rows] = numbers
        self.field.set_labels(classes, codes)
        key, left_out = rows.tobytes(), Field._left_out
        harmonic = self.kept.setdefault((key, "field"), _once(Field._harmonic))
        unseen = self.kept.setdefault((key, "left out"), _once(left_out))
        with patched(
            {"skgrf.Field._harmonic": harmonic, "skgrf.Field._left_out": unseen}
        ):
            return classes, self.field.probabilities


def _once(function: Any) -> Any:
    """Return a function that gives its first result whatever it is asked later."""
    results = []

    def first(*args: Any, **options: Any) -> Any:
        if not results:
            results.append(function(*args, **options))
        return results[0]

    return first


_pool = lru_cache(1)(_Pool)


def on_fixed_labels(folder: Path, runs: Trials, setting: Setting, name: str) -> dict:
    """Return the "score" on the defaults' picks, and a "brier" score for few labels.

    That is negated, in hundredths, and over both picked and random labels.
    """
    pool, default = _pool(folder, name), runs.result({}, name)
    picks = np.array([int(default[f"pick {k}"]) for k in range(BUDGETS[-1])])
    y, is_few = pool.y, setting.get("figure") == "brier"
    orders = [picks, np.random.default_rng(0).permutation(len(y))][: 1 + is_few]
    features, seed = Features(pool.X), pool.field.stack.seed
    members = ClassCombiner.members(features, seed)
    if not any("._trees." in key for key in setting):
        members["trees"] = pool.trees(features.centred)
    for member in setting.get("without", ()):
        del members[member]
    pool.field.stack = Stack(members, features, len(y), seed)
    scores, briers = [], []
    for order in orders:
        for n in (*FEW, *BUDGETS[:2]) if is_few else BUDGETS:
            classes, probabilities = pool.probabilities(order[:n])
            predicted = classes[probabilities.argmax(axis=1)]
            scores.append(accuracy(predicted, y, order[:n]))
            errors = (probabilities.max(axis=1) - (predicted == y)) ** 2
            briers.append(-100 * np.delete(errors, order[:n]).mean())
    return {"score": np.mean(scores), "brier": np.mean(briers)}
