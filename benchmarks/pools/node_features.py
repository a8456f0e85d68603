"""When features should add edges to a network. See README.md."""

from typing import Any
from unittest.mock import patch

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks.pools._links import NETWORKS
from skgrf import ActiveLearner, StackedGRFClassifier
from skgrf.graph import as_network
from skgrf.stack import measure_agreement

THRESHOLD = "skgrf.stack.features._graphs._MIN_CORRELATION"
SEEDS = range(3)


def cases() -> Any:
    """Yield each case's name, its draws of links and features, and its classes."""
    for name, fetch in NETWORKS.items():
        data = fetch()
        links, y = as_network(data.graph).adjacency, data.target
        y = np.unique(y, return_inverse=True)[1]
        words = sparse.csr_array(TfidfTransformer().fit_transform(data.features))
        draws = [np.random.default_rng(seed) for seed in SEEDS]
        order = draws[0].permutation(len(y))
        yield f"{name}, no features", [(links, None)], y
        yield f"{name}, words", [(links, words)], y
        yield f"{name}, noise", [(links, e.normal(size=(len(y), 3))) for e in draws], y
        yield f"{name}, words and shuffled links", [(links[order][:, order], words)], y


def score(links: Any, features: Any, y: np.ndarray) -> float:
    """Return the mean accuracy at 20, 50, 100 and 200 labels, in batches of ten."""
    learner = ActiveLearner(StackedGRFClassifier(links, node_features=features))
    learner.fit(np.arange(len(y)))
    scores = []
    for budget in (20, 50, 100, 200):
        n = budget - len(learner.labeled_)
        learner.run(y.__getitem__, n, batch_size=10, progress=False)
        rest = np.delete(np.arange(len(y)), learner.labeled_)
        scores.append(100 * np.mean(learner.predict(rest) == y[rest]))
    return float(np.mean(scores))


def main() -> None:
    """Print the scores by default, and if features always added edges."""
    print("| Case | Edges are added | Default | Always adding edges |")
    for name, draws, y in cases():
        links, features = draws[0]
        adds = features is not None
        if adds:
            adds = not measure_agreement(as_network(links), features).doubts_features
        default = always = np.mean([score(*each, y) for each in draws])
        if features is not None and not adds:
            with patch(THRESHOLD, -1):
                always = np.mean([score(*each, y) for each in draws])
        print(f"| {name} | {adds} | {default:.1f} | {always:.1f} |", flush=True)


if __name__ == "__main__":
    main()
