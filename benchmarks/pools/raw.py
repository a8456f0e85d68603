"""Print the accuracy on raw text, beside logistic regression's."""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks.pools._protocol import BUDGETS, judge, learn
from benchmarks.pools._rivals import CLASSIFIERS, by_margin, scaled
from skgrf import ActiveLearner, StackedGRFClassifier


def jobs(folder: Path) -> Iterator[tuple[str, Pipeline, Any, pd.Series]]:
    """Yield each job's name, model, pool and labels."""
    messages = pd.read_csv(folder / "text" / "banking77.csv.gz")
    embeddings = np.load(folder / "text" / "banking77_embeddings.npz")["X"]
    model = make_pipeline("passthrough", StackedGRFClassifier())
    yield "banking77, embeddings", model, embeddings.astype(float), messages["category"]
    model = make_pipeline(TfidfVectorizer(), StackedGRFClassifier())
    yield "banking77, words", model, messages["text"], messages["category"]
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3))
    model = make_pipeline(characters, StackedGRFClassifier())
    yield "banking77, characters", model, messages["text"], messages["category"]


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with text/")
    warnings.simplefilter("ignore", UserWarning)  # of many classes
    for name, model, pool, labels in jobs(parser.parse_args().data):
        y, learner = pd.factorize(labels, sort=True)[0], ActiveLearner(model)
        began = time.process_time()
        ours = judge(learn(learner, pool, y), y)
        between = time.process_time()
        X = learner.estimator_[:-1].transform(pool)
        if hasattr(X, "toarray"):  # rows of unit length, which must stay sparse
            peer = judge(by_margin(LogisticRegression(C=16), X, y), y)
        else:
            peer = judge(
                by_margin(CLASSIFIERS["logistic"], scaled(np.asarray(X)), y), y
            )
        ratio = (between - began) / (time.process_time() - between)
        for method, figures in ("stack", ours), ("logistic", peer):
            print(name, method, *(f"{figures[f'accuracy {n}']:.1f}" for n in BUDGETS))
        print(
            f"{between - began:.0f} s of CPU, {ratio:.0f} times the peer's", flush=True
        )


if __name__ == "__main__":
    main()
