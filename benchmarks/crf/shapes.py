"""The linear fit's CPU time beside CRFsuite's, as the tags and the lengths vary."""

import argparse
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.crf._text import N_TRAIN, crfsuite, features, read_sentences
from skgrf import KernelCRF

Sentences = list[list[str]]
# Four kinds, as in news: with B-, I- and O they make nine tags.
KINDS = {"corporation": "group", "creative-work": "product"}
# Tags for these parts of speech are about as dense and as regular as those of news.
PHRASES = "PROPN", "NUM", "ADJ", "INTJ"


def with_kinds(tags: Sentences, kinds: dict[str, str]) -> Sentences:
    """Merge kinds of entity."""
    return [[tag[:2] + kinds.get(tag[2:], tag[2:]) for tag in each] for each in tags]


def as_phrases(tags: list[str], kinds: tuple[str, ...]) -> list[str]:
    """Tag each run of one of these parts of speech as an entity."""
    return [
        f"{'I' if tag == last else 'B'}-{tag}" if tag in kinds else "O"
        for last, tag in zip([None, *tags], tags, strict=False)
    ]


def recut(sentences: Sentences, length: int) -> Sentences:
    """Cut the same text into pieces of one length."""
    whole = list(chain.from_iterable(sentences))
    return [whole[start : start + length] for start in range(0, len(whole), length)]


def tasks(folder: Path) -> Iterator[tuple[str, Sentences, Sentences]]:
    """Yield each task's name, words and tags."""
    words, tags = read_sentences(folder, "ewt_pos_dev")
    nine = [as_phrases(each, PHRASES) for each in tags]
    yield "EWT, proper names", words, [as_phrases(each, PHRASES[:1]) for each in tags]
    yield "EWT, phrases", words, nine
    for length in 5, 100:
        yield (
            f"the same, {length} words each",
            recut(words, length),
            recut(nine, length),
        )
    words, tags = (each[:N_TRAIN] for each in read_sentences(folder, "wnut17_train"))
    yield "WNUT 17, four kinds", words, with_kinds(tags, KINDS)


def main() -> None:
    """Print the table as Markdown."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the .tsv.gz files")
    KernelCRF().fit([[{"a": 1}] * 2], [["a", "b"]])  # compiles
    print("| task | tags | CRFsuite (s) | `KernelCRF()` over that |\n|---|---|---|---|")
    for name, words, y in tasks(parser.parse_args().folder):
        X, seconds = [features(each) for each in words], []
        for model in crfsuite(), KernelCRF():
            start = time.process_time()
            model.fit(X, y)
            seconds.append(time.process_time() - start)
        n_tags, ratio = len(np.unique(np.concatenate(y))), seconds[1] / seconds[0]
        print(f"| {name} | {n_tags} | {seconds[0]:.1f} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
