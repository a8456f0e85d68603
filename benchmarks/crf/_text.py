"""Tagged sentences, their feature dicts, and CRFsuite with its usual settings."""

import gzip
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from sklearn_crfsuite import CRF

from benchmarks.crf._data import Data

N_TRAIN = 2000


def features(words: list[str]) -> list[dict[str, Any]]:
    """Describe each word by itself, its endings, its shape and its neighbours."""
    tokens = []
    for t, word in enumerate(words):
        token = {
            "bias": 1.0,
            "word": word.lower(),
            "last two": word[-2:],
            "last three": word[-3:],
            "upper": word.isupper(),
            "title": word.istitle(),
            "digit": word.isdigit(),
        }
        for side, other in ("before", t - 1), ("after", t + 1):
            if 0 <= other < len(words):
                token[f"word {side}"] = words[other].lower()
                token[f"title {side}"] = words[other].istitle()
            else:
                token[f"nothing {side}"] = True
        tokens.append(token)
    return tokens


def read_sentences(folder: Path, name: str) -> tuple[list[list[str]], list[list[str]]]:
    """Read a file with a word and a tag on each line, and blank lines between."""
    with gzip.open(folder / f"{name}.tsv.gz", "rt", encoding="utf-8") as file:
        sentences = [
            [line.rstrip("\n").split("\t") for line in lines]
            for is_blank, lines in groupby(file, str.isspace)
            if not is_blank
        ]
    words = [[word for word, _ in each] for each in sentences]
    return words, [[tag for _, tag in each] for each in sentences]


def read(folder: Path, name: str) -> Data:
    """Return the features and the tags of such a file."""
    words, y = read_sentences(folder, name)
    return [features(each) for each in words], y


def parts_of_speech(folder: Path) -> tuple[Data, Data]:
    """Return EWT's development set to train on, and its test set."""
    return read(folder, "ewt_pos_dev"), read(folder, "ewt_pos_test")


def entities(folder: Path, seed: int) -> tuple[Data, Data]:
    """Split WNUT 17's training set at random."""
    X, y = read(folder, "wnut17_train")
    order = np.random.default_rng(seed).permutation(len(X))
    train, test = np.split(order, [N_TRAIN])
    return (
        ([X[i] for i in train], [y[i] for i in train]),
        ([X[i] for i in test], [y[i] for i in test]),
    )


def crfsuite(**settings: Any) -> CRF:
    """Return CRFsuite as sklearn-crfsuite's tutorial sets it."""
    usual = {"c1": 0.1, "c2": 0.1, "max_iterations": 100}
    return CRF(all_possible_transitions=True, **usual | settings)
