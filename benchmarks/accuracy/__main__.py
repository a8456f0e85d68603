"""Print the accuracy tables of the manual, in percent."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.datasets import load_digits

from benchmarks._graphs import load_graph, parser_with_graphs
from benchmarks.accuracy import _suite, _trust
from benchmarks.accuracy._attributed import links_and_features
from benchmarks.accuracy._peers import activeml_scores
from benchmarks.accuracy._protocol import SUITE
from skgrf import GRFClassifier
from skgrf.datasets import fetch_citeseer, fetch_cora
from skgrf.exceptions import PoorGraphWarning, UnreachedWarning

ON_GRAPHS = {
    "chosen": _suite.chosen_labels,
    "random": _suite.random_labels,
    "baselines": _suite.peer_classifiers,
    "search": _suite.searched,
    "graphlearning": _suite.peer_learners,
    "calibration": _trust.calibration,
    "noise": _trust.wrong_answers,
    "coverage": _trust.coverage,
}
PARTS = [*ON_GRAPHS, "activeml", "features"]


def graphs_in(folder: Path) -> Iterator[tuple[str, csr_array, np.ndarray]]:
    """Yield the suite, and then the neighbour graph of the digits."""
    for name in SUITE:
        yield name, *load_graph(folder / name)
    X, y = load_digits(return_X_y=True)
    yield "digits", GRFClassifier().fit(X, y).graph_, y


def measure(part: str, folder: Path) -> Iterator[tuple[str, str, str, float]]:
    """Yield the data set, method, setting and value of each measurement."""
    if part == "activeml":
        for setting, score in activeml_scores(*load_digits(return_X_y=True), 3):
            yield "digits", "scikit-activeml", setting, score
    elif part == "features":
        for name, fetch in ("cora", fetch_cora), ("citeseer", fetch_citeseer):
            yield from ((name, *row) for row in links_and_features(fetch()))
    else:
        for name, weights, y in graphs_in(folder):
            yield from ((name, *row) for row in ON_GRAPHS[part](weights, y))


def tabulate(rows: Iterator[tuple[str, str, str, float]]) -> pd.DataFrame:
    """Average the repeats, and add the mean over the suite."""
    frame = pd.DataFrame(rows, columns=["data", "method", "setting", "value"])
    table = frame.pivot_table("value", ["method", "setting"], "data", sort=False)
    if set(SUITE) <= set(table):
        table.insert(0, "suite", table[list(SUITE)].mean(axis=1))
    return table


def main() -> None:
    """Run the benchmark."""
    parser = parser_with_graphs(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UnreachedWarning)
    warnings.simplefilter("ignore", PoorGraphWarning)
    warnings.filterwarnings("ignore", ".*'base_estimator' could not be fitted")
    for part in options.parts:
        table = tabulate(measure(part, options.graphs))
        print(table.to_string(float_format="{:.1f}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
