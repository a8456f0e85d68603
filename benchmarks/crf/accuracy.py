"""Accuracy on OCR letters, snakes and enzymes. RS126 is in `paper`."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.crf._data import enzymes, ocr_split, snakes
from benchmarks.crf._models import Result, chosen, crfsuite, kernel_crf
from skgrf import KernelCRF, PositionTransformer

OCR_CLIQUES = 4000


def letters(task: str) -> None:
    """Print the error of each model on one OCR split."""

    def report(name: str, run: Callable[..., Result], **settings: float) -> None:
        shown = dict(settings)
        result = run(*ocr_split(task, settings.pop("blur", 0.0)), **settings)
        print(f"{name:20} error {100 - result.accuracy:5.2f}%  {shown}", flush=True)

    if task == "ocr_small":  # `cost` runs CRFsuite on the large split
        report("CRFsuite", crfsuite, **chosen(task, "crfsuite"))
        report("CRFsuite, blurred", crfsuite, **chosen(task, "crfsuite blurred"))
    report("KernelCRF, defaults", kernel_crf)
    for pixels in "raw", "blurred":
        settings = chosen(task, pixels) | {"max_cliques": OCR_CLIQUES, "tol": 1e-4}
        report(f"KernelCRF, {pixels}", kernel_crf, **settings)


def grids(folder: Path) -> None:
    """Print the accuracy on the snakes' test grids, with default settings."""
    train, test = snakes(folder)
    print(f"all background       {100 * np.mean(np.concatenate(test[1]) == 0):.2f}%")
    for edge_kernel in None, "rbf":
        result = kernel_crf(train, test, edge_kernel=edge_kernel)
        print(f"edge_kernel={edge_kernel!s:8} {result.accuracy:.2f}%", flush=True)


def molecules(folder: Path) -> None:
    """Print the 3-fold accuracy on the enzymes' vertices, with default settings."""
    X, y = enzymes(folder)
    fold = np.arange(len(X)) % 3
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(3)]
    apart = [replace(x, edges=[]) for x in X]
    for name, examples in ("no edges", apart), ("transitions", X):
        model = make_pipeline(
            PositionTransformer(StandardScaler()),
            KernelCRF(random_state=0),
        )
        predicted = np.concatenate(cross_val_predict(model, examples, y, cv=folds))
        accuracy = 100 * np.mean(predicted == np.concatenate(y))
        print(f"{name:20} {accuracy:.2f}%", flush=True)


def main() -> None:
    """Run the tasks named."""
    names = ["ocr_small", "ocr_large", "snakes", "enzymes"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds snakes.npz and enzymes.npz")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    for name in arguments.only:
        print(f"\n{name}", flush=True)
        if name.startswith("ocr"):
            letters(name)
        else:
            {"snakes": grids, "enzymes": molecules}[name](arguments.folder)


if __name__ == "__main__":
    main()
