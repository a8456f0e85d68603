"""Small examples in each input form."""

import numpy as np
import pandas as pd

from skgrf import GraphExample
from skgrf.datasets import make_mixture_hmm


def chains(n=12, seed=0):
    """Chains of different lengths."""
    X, y = make_mixture_hmm(n, 12, random_state=seed)
    lengths = 5 + np.arange(n) % 8
    cut = [(x[:m], labels[:m]) for x, labels, m in zip(X, y, lengths, strict=True)]
    return [x for x, _ in cut], [labels for _, labels in cut]


def graphs(n=8, seed=0, loops=True, directed=False):
    """The same chains as graphs, with one feature on each edge."""
    X, y = chains(n, seed)
    rng = np.random.default_rng(seed)
    examples = []
    for x in X:
        edges = [(i, i + 1) for i in range(len(x) - 1)]
        edges += [(0, 3)] if loops else []
        examples.append(
            GraphExample(x, edges, rng.normal(size=(len(edges), 1)), directed=directed)
        )
    return examples, y


def table(X, y):
    """Chains as a DataFrame whose middle column names the sequence."""
    frame = pd.DataFrame(np.vstack(X), columns=["u", "v"])
    frame.insert(1, "id", [f"s{i}" for i, x in enumerate(X) for _ in x])
    return frame, np.concatenate(y)


def hide(y, share=0.4, seed=0):
    """Mark some labels as unknown, but never an example's first."""
    rng = np.random.default_rng(seed)
    masks = [(rng.random(len(part)) < share) & (np.arange(len(part)) > 0) for part in y]
    return [np.where(mask, -1, part) for mask, part in zip(masks, y, strict=True)]


def flat_proba(model, X, **options):
    return np.vstack(model.predict_proba(X, **options))
