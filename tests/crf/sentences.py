"""Small sentences of feature dicts, with BIO tags."""

import numpy as np

PHRASES = {
    "in New York": "O B-LOC I-LOC",
    "to Rome": "O B-LOC",
    "Ann Lee said": "B-PER I-PER O",
    "Bo": "B-PER",
    "a new day": "O O O",
}


def sentences(n=12, seed=0):
    rng, X, y = np.random.default_rng(seed), [], []
    for i in range(n):
        phrases = [list(PHRASES)[j] for j in (i % 5, *rng.integers(5, size=i % 2))]
        X.append(
            [
                {"word": word, "title": word.istitle(), "noise": rng.normal()}
                for word in " ".join(phrases).split()
            ]
        )
        y.append(" ".join(map(PHRASES.get, phrases)).split())
    return X, y
