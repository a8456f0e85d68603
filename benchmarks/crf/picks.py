"""Active learning of WNUT 17's entities, at equal numbers of labelled tokens."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pycrfsuite import ItemSequence

from benchmarks.crf._data import Data
from benchmarks.crf._text import crfsuite, entities
from skgrf import ActiveLearner, KernelCRF, entity_scorer

N_TOKENS, BATCH = 6000, 10
Pick = Callable[[list[int]], list[int]]


def take(pool: Data, rows: list[int]) -> Data:
    """Return some sentences."""
    return [pool[0][i] for i in rows], [pool[1][i] for i in rows]


def at_random(pool: Data, order: list[int]) -> Pick:
    """Go on in a random order."""
    return lambda rows: order[len(rows) : len(rows) + BATCH]


def by_default(pool: Data, order: list[int]) -> Pick:
    """Teach the last batch, and ask the learner."""
    learner = ActiveLearner(KernelCRF(constraints="bio"), random_state=0).fit(pool[0])

    def pick(rows: list[int]) -> list[int]:
        learner.teach(rows[-BATCH:], take(pool, rows[-BATCH:])[1])
        return learner.query(BATCH).tolist()

    return pick


def by_mnlp(pool: Data, order: list[int]) -> Pick:
    """Rank by CRFsuite's log-probability of the best path, over the length."""
    converted = [ItemSequence(x) for x in pool[0]]

    def pick(rows: list[int]) -> list[int]:
        tagger = (model := crfsuite().fit(*take(pool, rows))).tagger_
        free = np.setdiff1d(order, rows, assume_unique=True).tolist()
        scores = [
            np.log(tagger.probability(tagger.tag(converted[i]))) / len(pool[0][i])
            for i in free
        ]
        del model  # only now, since it owns the tagger's file
        return [free[i] for i in np.argsort(scores, kind="stable")[:BATCH]]

    return pick


def label(pool: Data, pick: Pick, rows: list[int]) -> tuple[list[int], float]:
    """Return the sentences that the budget pays for, and the mean wait for a batch."""
    lengths, waits = np.array([len(x) for x in pool[0]]), []
    while lengths[rows].sum() < N_TOKENS:
        start = time.process_time()
        rows = rows + pick(rows)
        waits.append(time.process_time() - start)
    return rows[: (lengths[rows].cumsum() <= N_TOKENS).sum()], float(np.mean(waits))


def main() -> None:
    """Print F1 and the wait for each seed, which draws the split and first batch."""
    methods: dict[str, tuple[Any, Any]] = {
        "random": (at_random, KernelCRF(constraints="bio")),
        "default": (by_default, KernelCRF(constraints="bio")),
        "crfsuite-random": (at_random, crfsuite()),
        "crfsuite-mnlp": (by_mnlp, crfsuite()),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds wnut17_train.tsv.gz")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(4))
    arguments = parser.parse_args()
    KernelCRF(constraints="bio").fit([[{"a": 1}] * 2], [["B-a", None]])  # compiles
    for seed in arguments.seeds:
        pool, test = entities(arguments.folder, seed)
        order = np.random.default_rng(seed).permutation(len(pool[0])).tolist()
        for name, (method, model) in methods.items():
            rows, wait = label(pool, method(pool, order), order[:BATCH])
            f1 = 100 * entity_scorer(model.fit(*take(pool, rows)), *test)
            print(
                f"seed {seed}  {name:16} F1 {f1:5.2f}  {len(rows)} sentences  "
                f"wait {wait:.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
