"""Choose every model's settings without its test data, and write settings.json.

The proteins are tuned on chains of CB513 that are not in RS126. Each OCR split is
tuned on a held-out part of its own training folds.
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from benchmarks.crf._data import PROTEIN_CLIQUES, Data, ocr, other_proteins, take
from benchmarks.crf._models import SETTINGS_FILE, Result, crfsuite, kernel_crf, svc

Splits = Callable[[float], list[tuple[Data, Data]]]


def search(run: Callable[..., Result], splits: Splits, **grid: list) -> dict[str, Any]:
    """Return the most accurate settings of a grid."""

    def accuracy(settings: dict[str, Any]) -> float:
        own = {name: value for name, value in settings.items() if name != "blur"}
        pairs = splits(settings.get("blur", 0.0))
        mean = np.mean([run(*pair, **own).accuracy for pair in pairs])
        print(f"{mean:6.2f}  {settings}", flush=True)
        return mean

    return max(ParameterGrid(grid), key=accuracy)


def tune_proteins() -> dict[str, Any]:
    """Tune the models of RS126."""
    pair = other_proteins()
    find = partial(search, splits=lambda blur: [pair])
    crf = partial(kernel_crf, max_cliques=PROTEIN_CLIQUES, tol=1e-4)
    vertex = find(crf, gamma=[0.02, 0.04, 0.06], alpha=[0.3, 1, 2])
    edge = find(
        partial(crf, edge_kernel="rbf", **vertex), edge_gamma=[0.003, 0.01, 0.03]
    )
    return {
        "few cliques": find(
            partial(kernel_crf, max_cliques=200),
            gamma=[0.01, 0.02, 0.04],
            alpha=[0.1, 0.3, 1],
        ),
        "vertex": vertex,
        "edge": vertex | edge,
        "svc": find(svc, gamma=[0.02, 0.04, 0.08], C=[1, 3]),
        "crfsuite": find(crfsuite, c2=[1, 10, 100]),
    }


def tune_ocr_small() -> dict[str, Any]:
    """Tune by 3-fold cross-validation within fold 0."""

    def splits(blur: float) -> list[tuple[Data, Data]]:
        data = ocr([0], blur)
        part = np.arange(len(data[0])) % 3
        return [(take(data, part != k), take(data, part == k)) for k in range(3)]

    crf = partial(kernel_crf, tol=1e-4)
    return {
        "raw": search(crf, splits, gamma=[0.02, 0.03, 0.045], alpha=[0.003, 0.03]),
        "blurred": search(crf, splits, blur=[0.6, 1.0, 1.4], alpha=[0.01]),
        "crfsuite": search(crfsuite, splits, c2=[0.1, 0.3, 1, 3]),
        "crfsuite blurred": search(crfsuite, splits, blur=[0.6, 1.0], c2=[0.03, 0.3]),
    }


def tune_ocr_large() -> dict[str, Any]:
    """Tune by training on folds 2 to 9 and validating on fold 1.

    CRFsuite keeps its default penalty, which the small split finds as good as any.
    """

    def splits(blur: float) -> list[tuple[Data, Data]]:
        return [(ocr(range(2, 10), blur), ocr([1], blur))]

    crf = partial(kernel_crf, tol=1e-4)
    return {
        "raw": search(crf, splits, gamma=[0.02, 0.04], alpha=[0.01]),
        "blurred": search(crf, splits, blur=[0.7, 1.0], alpha=[0.01]),
    }


def main() -> None:
    """Tune the tasks named, and keep the settings of the others."""
    tasks = {
        "rs126": tune_proteins,
        "ocr_small": tune_ocr_small,
        "ocr_large": tune_ocr_large,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=list(tasks))
    for task in parser.parse_args().tasks:
        print(task, flush=True)
        best = tasks[task]()
        settings = json.loads(SETTINGS_FILE.read_text()) | {task: best}
        SETTINGS_FILE.write_text(json.dumps(settings, indent=2) + "\n")


if __name__ == "__main__":
    main()
