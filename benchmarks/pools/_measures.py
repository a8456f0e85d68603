"""One run of one method on one data set, as `Trials` asks for it."""

import argparse
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from benchmarks._selection import Setting, Trials
from benchmarks.pools import _rivals
from benchmarks.pools._links import NETWORKS, score_with_words
from benchmarks.pools._protocol import BATCH, BUDGETS, judge, learn, load_pool
from skgrf import ActiveLearner, GRFClassifier


def run(folder: Path, setting: Setting, name: str) -> Mapping[str, float]:
    """Start from no label with the setting's "method", which by default is ours."""
    if name in NETWORKS:
        return {"score": score_with_words(name, setting.get("batch_size", BATCH))}
    (X, y), method = load_pool(folder, name), setting.get("method", "stack")
    if method in _rivals.STRATEGIES:
        X = _rivals.scaled(X)
        picks = _rivals.activeml_picks(method, X, y)
        return {
            kind: judge((_rivals.predict(model, X, y, picks[:n]) for n in BUDGETS), y)[
                "score"
            ]
            for kind, model in _rivals.CLASSIFIERS.items()
        }
    if method in _rivals.CLASSIFIERS:
        stages = _rivals.by_margin(_rivals.CLASSIFIERS[method], _rivals.scaled(X), y)
    else:
        estimator = {"stack": None, "field": GRFClassifier()}[method]
        stages = learn(ActiveLearner(estimator), X, y)
    return judge(stages, y)


def start(
    description: str | None, parts: list[str]
) -> tuple[argparse.Namespace, Trials]:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("pools", type=Path, help="a folder of NAME.npz, with X and y")
    parser.add_argument("--cache", type=Path, help="a file that lets a run resume")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # the rivals', and of poor graphs
    return options, Trials(partial(run, options.pools), options.cache)
