"""Micro F1 on the unlabelled rows, beside logistic regression on random labels."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_multilabel_classification
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier

from benchmarks._selection import Setting
from benchmarks.pools._protocol import load_pool
from benchmarks.tasks._run import show, start, tune
from skgrf import ActiveLearner, MultiLabelGRFClassifier, RandomQuery, SigmaOptimalQuery

BUDGETS, BATCH, N_DRAWS, N_ROWS = (100, 200, 400), 10, 3, 1500
DATA = ["nlupp_banking", "intent_words", "letter_columns", "topics"]
METHODS = "default", "sigma", "random", "logistic"
TAGS = "skgrf.stack.combiners._tags."
OTHERS: dict[str, tuple] = {
    "skgrf.query._adaptive._TAG_DOUBT": (0, 2),
    TAGS + "_SCALE": (4, 16),
    TAGS + "_PSEUDO_HITS": (0.5, 50),
    "skgrf.stack.members._trees._MAX_TAG_WORK": (0,),
}


def load(folder: Path, name: str) -> tuple[Any, np.ndarray]:
    """Return the features and the indicators."""
    if name == "topics":
        counts, y = make_multilabel_classification(
            N_ROWS, 200, n_classes=10, length=100, random_state=0
        )
        return TfidfTransformer().fit_transform(counts).toarray(), y
    if name == "letter_columns":  # whether each of six held-out columns is high
        X = load_pool(folder / "pools", "letter")[0][:N_ROWS]
        return X[:, 6:], (X[:, :6] > 0.7).astype(int)
    if name == "intent_words":  # the commonest words in the names of the intents
        intents = pd.read_csv(folder / "text" / "banking77.csv.gz")["category"]
        intents = intents.sample(N_ROWS, random_state=0)
        words = intents.str.lower().str.get_dummies("_")
        with np.load(folder / "text" / "banking77_embeddings.npz") as data:
            X = data["X"][intents.index].astype(float)
        return X, words[words.sum().nlargest(20).index].to_numpy()
    with np.load(folder / "multilabel" / f"{name}.npz") as data:
        return data["X"].astype(float), data["y"].astype(int)


def stages(setting: Setting, X: Any, y: np.ndarray, seed: int) -> Iterator[tuple]:
    """Yield the labelled rows and the predictions at each budget."""
    method = setting["method"]
    if method == "logistic":
        X = X - X.mean(axis=0)
        X *= 4 / np.sqrt(X.var(axis=0).sum())
        model = OneVsRestClassifier(LogisticRegression(class_weight="balanced"))
        for n in BUDGETS:
            rows = np.random.default_rng(seed).permutation(len(y))[:n]
            with warnings.catch_warnings(action="ignore"):  # of tags with no example
                predicted = model.fit(X[rows], y[rows]).predict(X)
            yield rows, predicted
        return
    strategy = {"sigma": SigmaOptimalQuery(), "random": RandomQuery()}.get(method)
    learner = ActiveLearner(MultiLabelGRFClassifier(), strategy, random_state=seed)
    learner.fit(X)
    for n in BUDGETS:
        budget, size = n - len(learner.labeled_), setting.get("batch_size", BATCH)
        learner.run(y.__getitem__, budget, batch_size=size, progress=False)
        yield learner.labeled_, learner.predict(X)


def measure(folder: Path, setting: Setting, name: str) -> dict[str, float]:
    """Return the "score", and F1 by the number of labels."""
    (X, y), records = load(folder, name), []
    for seed in range(1 if setting["method"] in ("default", "sigma") else N_DRAWS):
        records.append(
            {
                str(len(rows)): f1_score(
                    *(np.delete(each, rows, axis=0) for each in (y, predicted)),
                    average="micro",
                )
                for rows, predicted in stages(setting, X, y, seed)
            }
        )
    means = pd.DataFrame(records).mean()
    return {**means, "score": means.mean()}


def main() -> None:
    """Run the benchmark."""
    options, trials = start(__doc__, measure)
    if options.tune:
        tune(trials, OTHERS, DATA, {"method": "default", "batch_size": 25})
        return
    settings = {method: {"method": method} for method in METHODS}
    for figure in "score", *map(str, BUDGETS):
        show(trials.table(settings, DATA, figure).T.rename_axis(figure))


if __name__ == "__main__":
    main()
