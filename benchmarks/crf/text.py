"""Tagging text beside CRFsuite, on the same feature dicts. Times are CPU times."""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.crf._data import Data
from benchmarks.crf._text import crfsuite, entities, parts_of_speech, read
from skgrf import KernelCRF, entity_scorer

N_SINGLE = 500


def models(has_entities: bool) -> dict[str, Any]:
    """Return the contenders, the peer first."""
    rules = "bio" if has_entities else None
    return {
        "CRFsuite": crfsuite(),
        "CRFsuite, L2 on all weights": crfsuite(
            c1=0, c2=0.05, all_possible_states=True
        ),
        "KernelCRF()": KernelCRF(),
        **({"constraints": KernelCRF(constraints=rules)} if rules else {}),
        "l1=0.1": KernelCRF(l1=0.1, constraints=rules),
        "poly, degree 2": KernelCRF("poly", degree=2, alpha=0.01, constraints=rules),
    }


def accuracy(model: Any, X: list, y: list) -> float:
    """Return the share of tags that are right."""
    return np.mean(np.concatenate(model.predict(X)) == np.concatenate(y))


def measure(train: Data, tests: list[Data], has_entities: bool) -> np.ndarray:
    """Return each model's fit time, time for one sentence, and scores."""
    contenders, fits = models(has_entities).values(), []
    for model in contenders:
        start = time.process_time()
        model.fit(*train)
        fits.append(time.process_time() - start)
    singles = np.zeros((5, len(fits)))
    for turn in singles:
        for i, model in enumerate(contenders):
            start = time.process_time()
            for sentence in tests[0][0][:N_SINGLE]:
                model.predict_single(sentence)
            turn[i] = (time.process_time() - start) / N_SINGLE
    score = entity_scorer if has_entities else accuracy
    scores = [[100 * score(model, *test) for test in tests] for model in contenders]
    return np.column_stack([fits, np.median(singles, axis=0), scores])


def show(title: str, results: np.ndarray, has_entities: bool) -> None:
    """Print the results, with times also as shares of the peer's."""
    print(f"\n{title}")
    for name, (fit, single, *scores) in zip(models(has_entities), results, strict=True):
        print(
            f"{name:28}",
            *(f"{score:5.2f}" for score in scores),
            f" fit {fit:5.1f} s ({fit / results[0, 0]:.2f})",
            f" sentence {1e6 * single:4.0f} µs ({single / results[0, 1]:.1f})",
            flush=True,
        )


def main() -> None:
    """Run both tasks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the .tsv.gz files")
    folder = parser.parse_args().folder
    KernelCRF(constraints="bio").fit([[{"a": 1}] * 2], [["B-a", None]])  # compiles
    train, test = parts_of_speech(folder)
    show("EWT: accuracy", measure(train, [test], False), False)
    official, runs = read(folder, "wnut17_test"), []
    for seed in 1, 2, 3:
        train, test = entities(folder, seed)
        runs.append(measure(train, [test, official], True))
        show(f"WNUT 17, split {seed}: F1 on the rest, on the test set", runs[-1], True)
    show("WNUT 17, mean", np.mean(runs, axis=0), True)


if __name__ == "__main__":
    main()
