"""How the constants of PoorGraphWarning's tests change where it is given."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks._graphs import parser_with_graphs
from benchmarks._selection import patched
from benchmarks.accuracy._protocol import SUITE
from benchmarks.tuning._data import SOCIAL, UNRELATED, Sources
from skgrf import ActiveLearner, Field, GRFClassifier
from skgrf.active.adapters._graph_check import _STAGES, GraphCheck

CHECK = "skgrf.active.adapters._graph_check."
OTHERS = {
    "_LEVEL": (0.005, 0.1),
    "_MIN_KAPPA": (0.2, 0.5),
    "_MIN_LIFT": (2, 6),
    "_MIN_CLASS_SIZE": (1, 6),
    "_MIN_LEAD": (0, 0.1),
}


class _KeptField(Field):
    """A field that leaves its labels out once, for all the settings."""

    def __init__(self, graph: Any, y: np.ndarray, labeled: np.ndarray) -> None:
        super().__init__(graph)
        codes = np.full(len(y), -1)
        classes, codes[labeled] = np.unique(y[labeled], return_inverse=True)
        self.set_labels(classes, codes)
        self._kept: dict[int, np.ndarray] = {}

    def left_out(self, nodes: np.ndarray) -> np.ndarray:
        missing = np.setdiff1d(nodes, list(self._kept)).astype(int)
        self._kept.update(zip(missing, super().left_out(missing), strict=True))
        return np.array([self._kept[node] for node in nodes])


def first_warnings(sources: Sources, name: str) -> dict[str, float]:
    """Return the number of labels at each setting's warning, or NaN for never."""
    graph, X, y = sources.load(name)
    with patched({CHECK + "_STAGES": ()}):
        learner = ActiveLearner(GRFClassifier(graph), random_state=0).fit(X)
    picks = learner.run(
        y.__getitem__, _STAGES[-1], batch_size=10, progress=False
    ).labeled_
    fields = {n: _KeptField(learner.estimator_.graph_, y, picks[:n]) for n in _STAGES}
    settings = {"as is": {}} | {
        f"{key} = {value}": {CHECK + key: value}
        for key, values in OTHERS.items()
        for value in values
    }
    result = {}
    for title, setting in settings.items():
        check = GraphCheck(X if isinstance(graph, str) else None)
        with patched(setting):
            warned = (n for n in _STAGES if check.complaint(fields[n], picks[:n]))
            result[title] = next(warned, np.nan)
    return result


def main() -> None:
    """Run the benchmark."""
    parser = parser_with_graphs(__doc__)
    parser.add_argument("pools", type=Path, help="a folder of NAME.npz, with X and y")
    options = parser.parse_args()
    sources = Sources(options.graphs, options.pools)
    pools = sorted(path.stem for path in options.pools.glob("*.npz"))
    names = *UNRELATED, *SUITE, *SOCIAL, *pools
    table = pd.DataFrame({name: first_warnings(sources, name) for name in names})
    print(table.dropna(axis=1, how="all").to_string(na_rep="-", float_format="%.0f"))


if __name__ == "__main__":
    main()
