"""Other constants, on the labels that the default picked."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks._selection import Setting, Trials
from benchmarks.accuracy._protocol import accuracy
from benchmarks.hints._data import load
from benchmarks.hints._protocol import BUDGETS
from skgrf.hints import read_hints
from skgrf.stack import Labels, Member


class _Kept(Member):
    """A member that fits each set of labels once, since no hint changes it."""

    def __init__(self, member: Member) -> None:
        vars(self).update(vars(member))
        self._member, self._fits = member, {}
        self.gives_probabilities = member.gives_probabilities

    def fit(self, labels: Labels, seed: int) -> None:
        key = labels.nodes.tobytes(), labels.names.tobytes()
        if key not in self._fits:
            self._member.fit(labels, seed)
            at_nodes = self._member.node_predictor()(slice(0, self.view.pool.shape[0]))
            self._fits[key] = self._member.left_out, at_nodes
        self.left_out, self._at_nodes = self._fits[key]

    def predict(self, rows: Any) -> np.ndarray:
        return self._at_nodes  # only the pool is asked about


@lru_cache(1)
def _field(folder: Path, name: str) -> Any:
    data = load(folder, name)
    field = data.estimator().fit_pool(data.X).field_
    field.stack.members = {k: _Kept(each) for k, each in field.stack.members.items()}
    return field


def on_fixed_labels(
    folder: Path, runs: Trials, setting: Setting, name: str
) -> dict[str, float]:
    """Return the "score" of a run that is given the picks of the default's."""
    data, field = load(folder, name), _field(folder, name)
    default, y = runs.result({}, name), data.y
    picks = np.array([default[f"pick {k}"] for k in range(BUDGETS[-1])], int)
    given = data.hints.get("hints"), data.hints.get("hint_scores")
    field.set_hints(read_hints(*given, len(y)))

    def accuracies() -> Iterator[float]:
        for budget in BUDGETS[:-1]:  # by the last, hints hardly matter
            codes = np.full(len(y), -1)
            codes[picks[:budget]] = y[picks[:budget]]
            field.set_labels(np.arange(y.max() + 1), codes)
            yield accuracy(field.probabilities.argmax(axis=1), y, picks[:budget])

    return {"score": np.mean(list(accuracies()))}
