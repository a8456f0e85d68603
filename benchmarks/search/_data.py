"""The data sets to search, by name."""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, load_npz
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks._graphs import load_graph
from benchmarks.accuracy._protocol import SUITE
from benchmarks.pools._protocol import load_pool

SCREENING = "adhd", "calciumchannelblockers", "protonpumpinhibitors", "triptans"
# These have a rare class. In the others, one is made rare.
POOLS = (
    *("banking77", "letter", "mnist", "page_blocks"),
    *("penbased", "satimage", "sms_spam", "trec6"),
)
THINNED = "adult", "chess", "magic", "spambase", "splice", "subjectivity", "vehicle"
WORDS = "cora words", "citeseer words"  # thinned too, and without their links
WITH_FEATURES = "cora with words", "citeseer with words", "cora with noise"
_MIN_TARGETS, _THINNED_TARGETS, _THINNED_OTHERS = 30, 60, 1440


class Data(NamedTuple):
    """The features and the network, of which one may be None, and the targets."""

    features: Any
    weights: csr_array | None
    is_target: np.ndarray


@lru_cache(1)
def load(graphs: Path, folder: Path, name: str) -> Data:
    """Return a data set. Its targets are its smallest class."""
    if name in SUITE:
        weights, y = load_graph(graphs / name)
        return Data(None, weights, y == np.bincount(y).argmin())
    if name in SCREENING:
        path = folder / "screening" / f"{name}.npz"
        with np.load(path) as file:
            return Data(csr_array(load_npz(path), dtype=float), None, file["y"] == 1)
    if name in WORDS + WITH_FEATURES:
        weights, y = load_graph(graphs / name.split()[0], largest=False)
        counts = load_npz(graphs / name.split()[0] / "features.npz")
        X = csr_array(TfidfTransformer().fit_transform(counts))
    else:
        weights, (X, y) = None, load_pool(folder / "pools", name)
    sizes, rng = np.bincount(y), np.random.default_rng(0)
    is_target = y == np.where(sizes >= _MIN_TARGETS, sizes, len(y)).argmin()
    if name in THINNED + WORDS:
        rows = rng.permutation(len(y))
        targets, others = rows[is_target[rows]], rows[~is_target[rows]]
        rows = np.sort(np.r_[targets[:_THINNED_TARGETS], others[:_THINNED_OTHERS]])
        return Data(X[rows], None, is_target[rows])
    if name.endswith("noise"):
        X = rng.normal(size=(len(y), 3))
    return Data(X, weights, is_target)
