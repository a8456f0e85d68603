"""The searches of one data set, by any method."""

import argparse
import warnings
from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache, partial
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks._graphs import parser_with_graphs
from benchmarks._selection import Setting, Trials
from benchmarks.search._data import Data, load
from benchmarks.search._protocol import BUDGET, by_learner, labels_to_first, share_found
from benchmarks.search._rivals import GPSOPT, Greedy, greedy_logistic, logistic
from skgrf import ActiveLearner, ActiveSearchQuery, GRFClassifier, StackedGRFClassifier
from skgrf.exceptions import PoorGraphWarning


@lru_cache(1)
def _gp_sopt(graphs: Path, folder: Path, name: str) -> GPSOPT:
    return GPSOPT(load(graphs, folder, name).weights)


def _learner(data: Data, setting: Setting) -> ActiveLearner:
    """Return a learner with no label, with the stack wherever there are features."""
    X, weights, is_target = data
    graph = "knn" if weights is None else weights
    if X is None or setting.get("model") == "field":
        model = GRFClassifier(graph)
    elif setting.get("model") == "logistic":
        X, model = logistic(X)
    else:
        model = StackedGRFClassifier(
            graph, node_features=None if weights is None else X
        )
    strategy = (
        Greedy() if setting.get("method") == "greedy" else ActiveSearchQuery(True)
    )
    pool = X if weights is None else np.arange(len(is_target))
    return ActiveLearner(model, strategy).fit(pool)


def measure(options: argparse.Namespace, setting: Setting, name: str) -> dict:
    """Return the mean share "found" over the setting's starts, and the CPU time."""
    data = load(options.graphs, options.data, name)
    is_target, method = data.is_target, setting.get("method", "search")
    if method == "first":
        at_random = (len(is_target) + 1) / (is_target.sum() + 1)
        spent = labels_to_first(_learner(data, setting), is_target)
        return {"search": spent, "random": at_random}

    learner = _learner(data, setting) if method in ("search", "greedy") else None
    shares, began = [], process_time()
    for start in range(setting.get("starts", 10)):
        if learner is not None:
            searcher = by_learner(deepcopy(learner), is_target)
        elif method == "logistic":
            searcher = greedy_logistic(data.features, is_target, setting.get("C", 1.0))
        else:
            rule = _gp_sopt(options.graphs, options.data, name)
            mean = setting["mean"] or is_target.mean()
            searcher = rule.searcher(is_target, setting["alpha"], mean)
        budget = setting.get("budget", BUDGET)
        shares.append(share_found(searcher, is_target, start, budget))
    seconds = (process_time() - began) / len(shares)
    each = {f"start {k}": share for k, share in enumerate(shares)}
    return {"found": np.mean(shares), "seconds": seconds, **each}


def start(
    description: str | None, parts: Sequence[str]
) -> tuple[argparse.Namespace, Trials]:
    """Read the command line."""
    parser = parser_with_graphs(description)
    parser.add_argument("data", type=Path, help="a folder with pools/ and screening/")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--cache", type=Path, help="a file for finished trials")
    options = parser.parse_args()
    warnings.simplefilter("ignore", PoorGraphWarning)
    return options, Trials(partial(measure, options), options.cache)
