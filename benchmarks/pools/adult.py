"""Print the accuracy on the whole of Adult, beside logistic regression's."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from skrub import tabular_pipeline

from benchmarks.pools._protocol import BUDGETS, judge, learn
from benchmarks.pools._rivals import CLASSIFIERS, by_margin, scaled
from skgrf import ActiveLearner, StackedGRFClassifier


def encoded_adult(
    folder: Path, seed: int, n_rows: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return shuffled rows as the manual's pipeline encodes them, and their classes."""
    table = pd.read_csv(folder / "tables" / "adult.csv.gz")
    table = table.sample(frac=1, random_state=seed, ignore_index=True)[:n_rows].copy()
    y = pd.factorize(table.pop("income"), sort=True)[0]
    encoder = tabular_pipeline(StackedGRFClassifier())[:-1]
    encoder.set_params(tablevectorizer__high_cardinality__random_state=seed)
    return np.asarray(encoder.fit_transform(table), float), y


def main() -> None:
    """Run the benchmark. A seed shuffles the rows, and seeds the encoder and stack."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with tables/")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", type=int, help="to draw afresh for each seed")
    options, results = parser.parse_args(), {}
    for seed in range(options.seeds):
        X, y = encoded_adult(options.data, seed, options.rows)
        learner = ActiveLearner(StackedGRFClassifier(random_state=seed))
        ours = judge(learn(learner, X, y), y)
        peer = judge(by_margin(CLASSIFIERS["logistic"], scaled(X), y), y)
        for method, figures in ("stack", ours), ("logistic", peer):
            results[method, seed] = {n: figures[f"accuracy {n}"] for n in BUDGETS}
            print(
                seed, method, np.round([*results[method, seed].values()], 1), flush=True
            )
    print(pd.DataFrame(results).T.groupby(level=0).agg(["mean", "sem"]).round(2))
    print(f"The largest class: {100 * np.bincount(y).max() / len(y):.1f}")


if __name__ == "__main__":
    main()
