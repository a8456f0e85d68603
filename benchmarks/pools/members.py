"""What each member of the stack is worth on sparse text, with random labels."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer

from benchmarks._selection import gains
from benchmarks.accuracy._protocol import accuracy
from benchmarks.pools._links import NETWORKS
from skgrf import StackedGRFClassifier

BUDGETS, N_DRAWS, N_ROWS = (100, 400), 3, 3000


def scores(X: object, y: np.ndarray) -> pd.DataFrame:
    """Return the accuracy without each member, with a column for each set of labels."""
    field = StackedGRFClassifier().fit_pool(X).field_
    members, table = field.stack.members, {}
    for seed, n in np.ndindex(N_DRAWS, len(BUDGETS)):
        rows = np.random.default_rng(seed).permutation(len(y))[: BUDGETS[n]]
        codes = np.full(len(y), -1)
        classes, codes[rows] = np.unique(y[rows], return_inverse=True)
        table[seed, n] = column = {}
        for dropped in "none", *members:
            field.stack.members = {k: m for k, m in members.items() if k != dropped}
            field.set_labels(classes, codes)
            column[dropped] = accuracy(classes[field.probabilities.argmax(1)], y, rows)
    return pd.DataFrame(table)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with text/")
    path = parser.parse_args().data / "text" / "banking77.csv.gz"
    warnings.simplefilter("ignore", UserWarning)  # of unreached rows
    texts = pd.read_csv(path).sample(N_ROWS, random_state=0)
    words = TfidfVectorizer().fit_transform(texts["text"])
    data = {"banking77": (words, pd.factorize(texts["category"])[0])}
    for name, fetch in NETWORKS.items():  # their words alone, without the links
        network = fetch()
        data[name] = TfidfTransformer().fit_transform(network.features), network.target
    for name, (X, y) in data.items():
        print(name, gains(scores(X, y)).round(2), sep="\n", flush=True)


if __name__ == "__main__":
    main()
