"""Count the keys that a careful person presses in the widget, for known labels.

The person reads only what the page shows, and their keys go through the widget's own
logic. What it saves is checked against the true labels.
"""

import argparse
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.crf._text import features, read_sentences
from skgrf import ActiveLearner, KernelCRF, RandomQuery
from skgrf.crf import find_entities
from skgrf.notebook import LabelingWidget
from tests.notebook.page import Page, labels_of

N_ROWS = 50
N_READ = 3  # buttons that the person reads before they type on


def give_class(page: Page, name: str) -> None:
    """Press the class's digit, or type its name until it is among the first buttons."""
    if key := page.keys.get(name):
        page.type(key)
        return
    for letter in name.replace("_", " ") if name in page.names else name:
        if name in page.names[:N_READ] and page.having("is_marked"):
            break
        page.type(letter)
    if name not in page.names:  # a new class
        page.type(["ArrowUp"])
    while name in page.names and page.having("is_marked") != [name]:
        page.type(["ArrowDown" if page.text else "ArrowRight"])
    page.type("\n")


def give_entities(page: Page, tags: list[str]) -> None:
    """Mark each entity that is missing or wrong, remove any others, and save."""
    true = find_entities(tags)
    for name, start, end in sorted(true - entities_on(page)):
        select(page, start)
        selected = [k for k, word in enumerate(page["words"]) if word["is_selected"]]
        if selected != list(range(start, end)):
            select(page, end - 1)
        if not page.keys.get(name):
            page.type(" ")
        give_class(page, name)
    for _, start, _ in sorted(entities_on(page) - true):
        select(page, start)
        page.type(["Backspace"])
    page.type("\n")


def select(page: Page, position: int) -> None:
    """Press a word's letter. Shift counts as a key."""
    key = page["words"][position]["key"]
    page.type(key).n_presses += key.isupper()


def entities_on(page: Page) -> set[tuple[str, int, int]]:
    """Return the type, start and end of each entity that the page shows."""
    tags: list[str] = []
    for word in page["words"]:
        first = f"B-{word['tag']}" if "tag" in word else "O"
        tags.append(f"I{tags[-1][1:]}" if word.get("continues") else first)
    return find_entities(tags)


def count(learner: ActiveLearner, y: list, give: Any, **options: Any) -> Any:
    """Label some more rows in a widget. Return the number of keys, and the rows."""
    page, rows = Page(LabelingWidget(learner, **options)), []
    for _ in range(N_ROWS):
        rows.append(page["row"])
        give(page, y[rows[-1]])
        assert labels_of(learner)[rows[-1]] == y[rows[-1]], page["error"]
    page.widget.close()
    for _ in rows:  # so that the next count starts from the same labels
        learner.undo()
    return page.n_presses, rows


def banking77(folder: Path, seed: int) -> dict[str, float]:
    """Return the keys a row for labels 201 to 250, in a pool of 3,000 messages."""
    messages = pd.read_csv(folder / "banking77.csv.gz")
    pool = np.random.default_rng(seed).permutation(len(messages))[:3000]
    X = np.load(folder / "banking77_embeddings.npz")["X"][pool].astype(float)
    y = messages["category"].to_numpy(object)[pool]
    learner = ActiveLearner(random_state=seed).fit(X)
    learner.run(y.__getitem__, 200, batch_size=10, progress=False)
    items, classes = messages["text"].to_numpy(object)[pool], sorted(set(y))

    def keys(**options: Any) -> float:
        return count(learner, list(y), give_class, items=items, **options)[0] / N_ROWS

    figures = {"classes listed": keys(classes=classes), "no classes listed": keys()}
    learner.set_params(strategy=RandomQuery())  # no suggestion, so no model is needed
    return figures | {"suggest=False": keys(classes=classes, suggest=False)}


def wnut17(folder: Path, seed: int) -> dict[str, float]:
    """Return the keys a word for sentences 101 to 150, in a pool of 1,000 tweets."""
    words, y = read_sentences(folder, "wnut17_train")
    pool = np.random.default_rng(seed).permutation(len(y))[:1000]
    words, y = [words[k] for k in pool], [y[k] for k in pool]
    learner = ActiveLearner(KernelCRF(constraints="bio"), random_state=seed)
    learner.fit([features(each) for each in words])
    learner.run(lambda rows: [y[k] for k in rows], 100, batch_size=10, progress=False)
    classes, figures = sorted({tag for tags in y for tag in tags}), {}
    for name, suggest in ("defaults", True), ("suggest=False", False):
        options = {"items": words, "classes": classes, "suggest": suggest}
        n_keys, rows = count(learner, y, give_entities, **options)
        figures[name] = n_keys / sum(len(y[row]) for row in rows)
    return figures


def main() -> None:
    """Run the benchmark."""
    jobs = {"banking77": banking77, "wnut17": wnut17}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with text/")
    parser.add_argument("--sets", nargs="+", choices=jobs, default=jobs)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(4))
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # of many classes
    for name in options.sets:
        runs = []
        for seed in options.seeds:
            runs.append(jobs[name](options.data / "text", seed))
            print(name, seed, runs[-1], file=sys.stderr, flush=True)
        for setting, keys in pd.DataFrame(runs).items():
            each = ", ".join(f"{value:.2f}" for value in keys)
            print(f"| {name} | {setting} | {keys.mean():.2f} | {each} |", flush=True)


if __name__ == "__main__":
    main()
