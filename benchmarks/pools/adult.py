"""Print the accuracy on the whole of Adult, beside logistic regression's."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from skrub import tabular_pipeline

from benchmarks.pools._protocol import BUDGETS, judge, learn
from benchmarks.pools._rivals import CLASSIFIERS, by_margin, scaled
from skgrf import ActiveLearner, StackedGRFClassifier


def main() -> None:
    """Run the benchmark. A seed shuffles the rows, and seeds the encoder and stack."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with tables/")
    parser.add_argument("--seeds", type=int, default=5)
    options, results = parser.parse_args(), {}
    whole = pd.read_csv(options.data / "tables" / "adult.csv.gz")
    for seed in range(options.seeds):
        table = whole.sample(frac=1, random_state=seed, ignore_index=True)
        y = pd.factorize(table.pop("income"), sort=True)[0]
        model = tabular_pipeline(StackedGRFClassifier(random_state=seed))
        learner = ActiveLearner(model, random_state=seed)
        ours = judge(learn(learner, table, y), y)
        X = scaled(np.asarray(learner.estimator_[:-1].transform(table)))
        peer = judge(by_margin(CLASSIFIERS["logistic"], X, y), y)
        for method, figures in ("stack", ours), ("logistic", peer):
            results[method, seed] = {n: figures[f"accuracy {n}"] for n in BUDGETS}
            print(
                seed, method, np.round([*results[method, seed].values()], 1), flush=True
            )
    print(pd.DataFrame(results).T.groupby(level=0).agg(["mean", "sem"]).round(2))
    print(f"The largest class: {100 * np.bincount(y).max() / len(y):.1f}")


if __name__ == "__main__":
    main()
