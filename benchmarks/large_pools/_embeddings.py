"""A seeded pool of sentence embeddings of any size."""

from pathlib import Path

import numpy as np
import pandas as pd

NOISE = 0.02


def embeddings(folder: Path, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return n rows of 384 float32 columns, and their classes from 0 to 76.

    Each row lies at a random point between two of Banking77's embeddings of one class,
    plus Gaussian noise. `folder` holds text/banking77.csv.gz and its embeddings.
    """
    real = np.load(folder / "text" / "banking77_embeddings.npz")["X"].astype(np.float32)
    names = pd.read_csv(folder / "text" / "banking77.csv.gz")["category"]
    classes = pd.factorize(names, sort=True)[0]
    rng = np.random.default_rng(0)
    first = rng.integers(len(real), size=n)
    y, counts = classes[first], np.bincount(classes)
    starts = counts.cumsum() - counts
    second = np.argsort(classes, kind="stable")[starts[y] + rng.integers(counts[y])]
    share = rng.random((n, 1), np.float32)
    X = share * real[first] + (1 - share) * real[second]
    return X + NOISE * rng.standard_normal(X.shape, np.float32), y
