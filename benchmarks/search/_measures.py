"""One search of one data set, by any method."""

import argparse
import warnings
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from time import process_time

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from benchmarks._graphs import load_graph, parser_with_graphs
from benchmarks._selection import Setting, Trials
from benchmarks.accuracy._protocol import SUITE
from benchmarks.pools._protocol import load_pool
from benchmarks.pools._rivals import scaled
from benchmarks.search._protocol import (
    by_learner,
    labels_to_first,
    rare_class,
    share_found,
)
from benchmarks.search._rivals import GPSOPT, Greedy, greedy_logistic
from skgrf import ActiveLearner, ActiveSearchQuery, GRFClassifier
from skgrf.exceptions import PoorGraphWarning

_graph = lru_cache(1)(load_graph)


@lru_cache(1)
def _gp_sopt(folder: Path) -> GPSOPT:
    return GPSOPT(_graph(folder)[0])


def measure(options: argparse.Namespace, setting: Setting, name: str) -> dict:
    """Return the mean share "found" over the setting's starts, and the CPU time."""
    weights: csr_array | None = None
    if name in SUITE:
        weights, y = _graph(options.graphs / name)
        X, target = np.arange(len(y)), int(np.bincount(y).argmin())
    else:
        X, y = load_pool(options.pools, name)
        target = rare_class(y)
    is_target, method = y == target, setting.get("method", "search")
    answers, target = (y, target) if setting.get("classes") else (is_target, True)
    model = None
    if weights is not None or setting.get("model") == "field":
        model = GRFClassifier("knn" if weights is None else weights)
    elif setting.get("model") == "logistic":
        X, model = scaled(X), LogisticRegression(class_weight="balanced", max_iter=1000)
    if method == "first":
        learner = ActiveLearner(model, ActiveSearchQuery(True)).fit(X)
        at_random = (len(y) + 1) / (is_target.sum() + 1)
        return {"search": labels_to_first(learner, is_target), "random": at_random}

    shares, began = [], process_time()
    for start in setting.get("starts", [0]):
        if method == "logistic":
            searcher = greedy_logistic(X, is_target)
        elif method == "GP-SOPT":
            mean = setting["mean"] or is_target.mean()
            rule = _gp_sopt(options.graphs / name)
            searcher = rule.searcher(is_target, setting["alpha"], mean)
        else:
            strategy = Greedy() if method == "greedy" else ActiveSearchQuery(target)
            searcher = by_learner(ActiveLearner(model, strategy).fit(X), answers)
        shares.append(share_found(searcher, is_target, start))
    seconds = (process_time() - began) / len(shares)
    each = {f"start {k}": share for k, share in enumerate(shares)}
    return {"found": np.mean(shares), "seconds": seconds, **each}


def start(
    description: str | None, parts: Sequence[str]
) -> tuple[argparse.Namespace, Trials]:
    """Read the command line."""
    parser = parser_with_graphs(description)
    parser.add_argument("pools", type=Path, help="a folder of NAME.npz, with X and y")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--cache", type=Path, help="a file for finished trials")
    options = parser.parse_args()
    warnings.simplefilter("ignore", PoorGraphWarning)
    return options, Trials(partial(measure, options), options.cache)
