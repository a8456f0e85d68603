"""Greedy cliques against as many, and twice as many, random ones."""

import argparse

import numpy as np

from benchmarks.crf._data import Data, ocr_split, rs126
from benchmarks.crf._models import chosen, kernel_crf

SIZES = [25, 50, 100, 200]


def compare(splits: list[tuple[Data, Data]], **settings: float) -> None:
    """Print mean accuracies over the splits, each with a seed of its own."""

    def accuracy(selection: str, size: int) -> float:
        options = settings | {"selection": selection, "max_cliques": size, "tol": 1e-4}
        results = [
            kernel_crf(*split, random_state=seed, **options).accuracy
            for seed, split in enumerate(splits)
        ]
        return np.mean(results)

    random = {size: accuracy("random", size) for size in [*SIZES, 2 * SIZES[-1]]}
    print("cliques  greedy  random  twice as many random")
    for size in SIZES:
        greedy = accuracy("greedy", size)
        print(
            f"{size:7}  {greedy:6.2f}  {random[size]:6.2f}  {random[2 * size]:6.2f}",
            flush=True,
        )


def main() -> None:
    """Compare on RS126 and on both OCR splits."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("rs126, 7 folds")
    compare([rs126(fold) for fold in range(7)], **chosen("rs126", "few cliques"))
    for task, n_seeds in ("ocr_small", 2), ("ocr_large", 1):
        print(f"\n{task}, seeds: {n_seeds}")
        compare([ocr_split(task)] * n_seeds, **chosen(task, "raw"))


if __name__ == "__main__":
    main()
