"""The data sets with hints, and harder versions of them."""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, load_npz
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks._graphs import load_graph
from skgrf import StackedGRFClassifier

SETS = (
    *("llm_babe_bias", "llm_misinfo", "llm_politeness"),
    *("names_agnews", "names_banking77", "names_hwu64", "names_tweet_emotion"),
    *("rules_trec", "rules_youtube"),
)
CORA = "cora"
# The share of each class's rows that a skewed version keeps.
SKEWED = {
    "llm_babe_bias": (1, 0.1),
    "llm_misinfo": (0.1, 1),
    "names_agnews": (1, 0.4, 0.15, 0.05),
    "rules_youtube": (1, 0.1),
}
_PART = 0.8


class Data(NamedTuple):
    """Features, class numbers, the arguments of `fit`, and for a network its links."""

    features: Any
    y: np.ndarray
    hints: dict[str, pd.DataFrame]
    links: csr_array | None = None

    @property
    def X(self) -> Any:
        """The pool."""
        return self.features if self.links is None else np.arange(len(self.y))

    @property
    def votes(self) -> np.ndarray:
        """The hints as they come, with a column for each class."""
        if "hint_scores" in self.hints:
            return self.hints["hint_scores"].fillna(0).to_numpy()
        guesses = self.hints["hints"].to_numpy()[:, :, None]
        return np.sum(guesses == np.arange(self.y.max() + 1), axis=1, dtype=float)

    def estimator(self) -> StackedGRFClassifier:
        """Return the learner's default, or its counterpart for a network."""
        if self.links is None:
            return StackedGRFClassifier()
        return StackedGRFClassifier(self.links, node_features=self.features)

    def take(self, rows: np.ndarray) -> "Data":
        """Return some of the rows."""
        links = None if self.links is None else self.links[rows][:, rows]
        return Data(self.features[rows], self.y[rows], self.hints_at(rows), links)

    def hints_at(self, rows: np.ndarray) -> dict[str, pd.DataFrame]:
        """Return the hints of some rows."""
        return {k: e.iloc[rows].reset_index(drop=True) for k, e in self.hints.items()}


@lru_cache(1)
def load(folder: Path, name: str) -> Data:
    """Return a set, or with "shuffled", "skewed" or "part 1" after its name a version.

    A shuffled set has its hints dealt out to the rows at random.
    """
    base, _, version = name.partition(" ")
    data = _load_cora(folder) if base == CORA else _load_set(folder, base)
    n, rng = len(data.y), np.random.default_rng(0)
    if version == "shuffled":
        return data._replace(hints=data.hints_at(rng.permutation(n)))
    if version == "skewed":
        return data.take(np.flatnonzero(rng.random(n) < np.take(SKEWED[base], data.y)))
    if version:
        rng = np.random.default_rng(int(version.removeprefix("part ")))
        return data.take(np.sort(rng.permutation(n)[: int(_PART * n)]))
    return data


def _load_set(folder: Path, name: str) -> Data:
    with np.load(folder / "hints" / f"{name}.npz") as file:
        if "scores" in file:
            hints = {"hint_scores": pd.DataFrame(file["scores"])}
        elif "confidence" in file:
            is_guess = file["guesses"] == np.arange(len(file["classes"]))
            scores = np.where(is_guess, file["confidence"][:, None], np.nan)
            hints = {"hint_scores": pd.DataFrame(scores)}
        else:
            guesses = pd.DataFrame(file["guesses"])
            hints = {"hints": guesses.where(guesses >= 0)}
        return Data(file["X"].astype(float), file["y"].astype(int), hints)


def _load_cora(folder: Path) -> Data:
    folder = folder / "graphs" / CORA
    links, y = load_graph(folder, largest=False)
    words = csr_array(
        TfidfTransformer().fit_transform(load_npz(folder / "features.npz"))
    )
    classes = pd.Index(np.unique(pd.read_csv(folder / "nodes.csv.gz")["label"]))
    guesses = classes.get_indexer(pd.read_csv(folder / "llm.csv.gz")["llm"])
    return Data(words, y, {"hints": pd.DataFrame({"llm": guesses})}, links)
