"""What easing off for pure shares is worth, with equal labels of uneven classes."""

import warnings

import numpy as np
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import log_loss

from benchmarks._selection import patched
from benchmarks.tuning._settings import ON_FIXED_LABELS
from skgrf import GRFClassifier
from skgrf.exceptions import UnreachedWarning

DATA = {
    **{
        f"blobs of spread {spread}": make_blobs(
            [950, 40, 10], 5, cluster_std=spread, random_state=0
        )
        for spread in (0.5, 1, 2, 3)
    },
    **{
        f"moons with noise {noise}": make_moons((900, 60), noise=noise, random_state=0)
        for noise in (0.05, 0.15)
    },
}


def score(graph: object, y: np.ndarray, n_each: int, seed: int) -> tuple[float, float]:
    """Return the accuracy and the log loss."""
    rng = np.random.default_rng(seed)
    each = [rng.permutation(np.flatnonzero(y == k))[:n_each] for k in np.unique(y)]
    nodes = np.concatenate(each)
    probabilities = GRFClassifier(graph).fit(nodes, y[nodes]).label_distributions_
    return 100 * np.mean(probabilities.argmax(axis=1) == y), log_loss(y, probabilities)


def main() -> None:
    """Run the benchmark."""
    warnings.simplefilter("ignore", UnreachedWarning)
    for name, (X, y) in DATA.items():
        graph = GRFClassifier().fit(X, y).graph_
        for title in "all defaults", "no easing for pure shares":
            with patched(ON_FIXED_LABELS[title]):
                runs = [score(graph, y, n, s) for n in (1, 3, 8) for s in range(5)]
            accuracy, loss = np.mean(runs, axis=0)
            print(f"{name}, {title}: {accuracy:.1f}%, log loss {loss:.2f}")


if __name__ == "__main__":
    main()
