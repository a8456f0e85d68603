"""Accuracy when a column or a cell is out of scale, beside two plain treatments."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import f1_score
from sklearn.preprocessing import scale

from benchmarks._selection import Setting
from benchmarks.pools._protocol import load_pool
from benchmarks.tasks import multilabel
from benchmarks.tasks._run import show, start, tune
from skgrf import MultiLabelGRFClassifier, StackedGRFClassifier
from skgrf.graph import Units

N_ROWS, N_LABELS, N_DRAWS = 1000, 100, 2
DATA = ["trec6", "nlupp_banking", "mnist", "digits", "penbased", "vehicle"]
UNITS = "skgrf.graph.neighbors._units."
AS_GIVEN = {UNITS + "Units.convert": lambda self, X: X}
TREATMENTS: dict[str, Setting] = {
    "default": {},
    "as given": AS_GIVEN,
    "standardised": {**AS_GIVEN, "standardise": True},
}
OTHERS: dict[str, tuple] = {
    UNITS + "_LARGER": (1.5, 10),
    UNITS + "_SMALLER": (10, 10_000),
    UNITS + "_CROWD": (4, 32),
    UNITS + "_MAX_STRAY": (0.03, 1),
    UNITS + "_WILD": (10, 300),
}
# Most settings give the same table, which is then fitted once.
_scores: dict[str, float] = {}


def variants(X: np.ndarray) -> dict[str, np.ndarray]:
    """Return the table with each fault, and in forms whose scale has meaning."""
    random, size = np.random.default_rng(0), X.std(axis=0).max()
    noise = random.normal(size=X.shape)
    cell = np.zeros_like(X)
    cell[-1, X.shape[1] // 2] = 1
    return {
        "clean": X,
        "faint noise": X + 0.02 * size * noise,
        "faint columns": np.c_[X, 0.02 * size * random.normal(size=(len(X), 20))],
        "components": PCA(min(X.shape[1], 50), random_state=0).fit_transform(X),
        "a column of 1e6": np.c_[X, 1e6 * noise[:, 0]],
        "a column 15 times": np.c_[X, 15 * size * noise[:, 0]],
        "row ids": np.c_[X, np.arange(len(X))],
        "a cell of 1e12": X + 1e12 * cell,
        "a cell 300 times": X + 300 * size * cell,
        "all in 1e-9": 1e-9 * X,
        "each in its own": X * 10 ** random.uniform(-2, 2, X.shape[1]),
    }


def score(X: np.ndarray, y: np.ndarray, draw: int) -> float:
    """Return the accuracy on the unlabelled rows, or for tags the micro F1."""
    is_hidden = np.arange(len(y)) // N_LABELS != draw
    if y.ndim == 1:
        model = StackedGRFClassifier().fit(X, np.where(is_hidden, -1, y))
        return np.mean((model.transduction_ == y)[is_hidden])
    model = MultiLabelGRFClassifier().fit(X, np.where(is_hidden[:, None], np.nan, y))
    return f1_score(y[is_hidden], model.predict(X)[is_hidden], average="micro")


def measure(folder: Path, setting: Setting, name: str) -> dict[str, float]:
    """Return the percentage for each variant, and their mean as the "score"."""
    is_tagged = name in multilabel.DATA
    X, y = (
        multilabel.load(folder, name)
        if is_tagged
        else load_pool(folder / "pools", name)
    )
    rows = np.random.default_rng(0).permutation(len(y))[:N_ROWS]
    figures = {}
    for variant, table in variants(X[rows]).items():
        given = scale(table) if setting.get("standardise") else table
        key = joblib.hash(Units(given).convert(given))
        if key not in _scores:
            draws = [score(given, y[rows], draw) for draw in range(N_DRAWS)]
            _scores[key] = 100 * float(np.mean(draws))
        figures[variant] = _scores[key]
    return {**figures, "score": np.mean(list(figures.values()))}


def main() -> None:
    """Run the benchmark."""
    options, trials = start(__doc__, measure)
    if options.tune:
        tune(trials, OTHERS, DATA, {})
        return
    for treatment, setting in TREATMENTS.items():
        print(treatment)
        show(pd.DataFrame({name: trials.result(setting, name) for name in DATA}))


if __name__ == "__main__":
    main()
