"""Time GRFClassifierCV beside the same leave-one-out search through GridSearchCV."""

import warnings
from functools import partial
from timeit import repeat

import numpy as np
from sklearn.model_selection import GridSearchCV, LeaveOneOut

from skgrf import GRFClassifier, GRFClassifierCV
from skgrf.datasets import fetch_cora
from skgrf.exceptions import UnreachedWarning

BETAS, DELTAS = [1.0, 10.0, 100.0], ["auto", 0.1, 1.0]


def compare(subset: str) -> None:
    """Print both times for 100 random labels, and whether the accuracies agree."""
    cora = fetch_cora(subset=subset)
    nodes = np.random.default_rng(0).permutation(len(cora.target))[:100]
    grid = [{"beta": BETAS, "delta": [delta]} for delta in DELTAS]
    ours = GRFClassifierCV(cora.graph, betas=BETAS, deltas=DELTAS)
    theirs = GridSearchCV(GRFClassifier(cora.graph), grid, cv=LeaveOneOut())
    # The shortest of several runs, which also leaves out compilation.
    fast, slow = (
        min(repeat(partial(search.fit, nodes, cora.target[nodes]), number=1, repeat=5))
        for search in (ours, theirs)
    )
    same = np.allclose(
        ours.cv_results_["accuracy"], theirs.cv_results_["mean_test_score"]
    )
    print(
        f"Cora ({subset}): GRFClassifierCV {fast:.2f} s, GridSearchCV {slow:.1f} s, "
        f"{slow / fast:.0f}x, same accuracies: {same}"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", UnreachedWarning)
    compare("paper")
    compare("whole")
