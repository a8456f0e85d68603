"""A table of how each source has done."""

from typing import Any

import numpy as np

from skgrf._typing import Ints
from skgrf.hints._trust import Trust


def make_report(trust: Trust, pool: Ints, codes: Ints) -> Any:
    """Return a line for each source, from the `pool`'s nodes and all nodes' `codes`."""
    import pandas as pd

    opinions, lines = trust.opinions, []
    votes, codes, width = opinions.votes[pool], codes[pool], opinions.shape[1]
    for start in range(0, votes.shape[1], width):
        own = votes[:, start : start + width]
        is_covered = own.sum(axis=1) > 0
        rows = np.flatnonzero(is_covered & (codes >= 0))
        agrees = own[rows].toarray().argmax(axis=1) == codes[rows]
        lines.append(
            (is_covered.mean(), len(rows), agrees.mean() if len(rows) else np.nan)
        )
    index = pd.Index(list(opinions.hints.sources), name="source", tupleize_cols=False)
    report = pd.DataFrame(lines, index, ["coverage", "n_labeled", "agreement"])
    return report.assign(weight=trust.weights)
