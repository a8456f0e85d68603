"""The benchmarks' data sets, as pairs of lists (X, y)."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from skgrf import GraphExample, SlidingWindow
from skgrf.datasets import fetch_cb513, fetch_ocr_letters, fetch_rs126

Data = tuple[list, list]
WINDOW = 13
PROTEIN_CLIQUES = 4000


def take(data: Data, keep: Iterable[bool]) -> Data:
    """Return the examples that `keep` marks."""
    rows = np.flatnonzero(keep)
    return [data[0][i] for i in rows], [data[1][i] for i in rows]


def rs126(fold: int) -> tuple[Data, Data]:
    """Return RS126 in windows, with every seventh chain held out."""
    proteins = fetch_rs126()
    data = SlidingWindow(WINDOW).fit_transform(proteins.data), proteins.target
    is_test = np.arange(len(proteins.data)) % 7 == fold
    return take(data, ~is_test), take(data, is_test)


def other_proteins() -> tuple[Data, Data]:
    """Return training and validation chains of CB513 that are not in RS126."""
    proteins = fetch_cb513()
    in_rs126 = {x.tobytes() for x in fetch_rs126().data}
    X, y = take(
        (proteins.data, proteins.target),
        [x.tobytes() not in in_rs126 for x in proteins.data],
    )
    data, part = (SlidingWindow(WINDOW).fit_transform(X), y), np.arange(len(X)) % 4
    return take(data, part == 0), take(data, part % 2 == 1)


def ocr(folds: Iterable[int], blur: float = 0.0) -> Data:
    """Return the words of some folds, blurred by a Gaussian of so many pixels."""
    letters = fetch_ocr_letters()
    X, y = take((letters.data, letters.target), np.isin(letters.folds, list(folds)))
    images = (
        gaussian_filter(x.reshape(-1, 16, 8), (0, blur, blur), mode="constant")
        for x in X
    )
    return [image.reshape(-1, 128) for image in images], y


def ocr_split(name: str, blur: float = 0.0) -> tuple[Data, Data]:
    """Return "ocr_small", which trains on fold 0, or "ocr_large", which tests on it."""
    one, nine = ocr([0], blur), ocr(range(1, 10), blur)
    return (one, nine) if name == "ocr_small" else (nine, one)


def snakes(folder: Path) -> tuple[Data, Data]:
    """Return the grids, with one-hot colours and each edge's direction."""
    file = np.load(folder / "snakes.npz")
    colours = np.unique(file["X"], axis=0, return_inverse=True)[1].ravel()
    parts = zip(
        _cut(np.eye(colours.max() + 1)[colours], file["lengths"]),
        _cut(file["edges"], file["n_edges"]),
        _cut(file["edge_direction"], file["n_edges"]),
        strict=True,
    )
    X = [GraphExample(*part, directed=True) for part in parts]
    data = X, _cut(file["y"], file["lengths"])
    return take(data, ~file["is_test"]), take(data, file["is_test"])


def enzymes(folder: Path) -> Data:
    """Return the graphs with their vertices shuffled: the file sorts them by label."""
    file, rng = np.load(folder / "enzymes.npz"), np.random.default_rng(0)
    X, y = [], []
    for features, labels, edges in zip(
        _cut(file["X"], file["lengths"]),
        _cut(file["y"], file["lengths"]),
        _cut(file["edges"], file["n_edges"]),
        strict=True,
    ):
        order = rng.permutation(len(labels))
        X.append(GraphExample(features[order], np.argsort(order)[edges]))
        y.append(labels[order])
    return X, y


def _cut(array: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
    return np.split(array, np.cumsum(counts)[:-1])
