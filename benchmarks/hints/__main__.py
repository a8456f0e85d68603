"""Compare the learner with hints to the hints alone, to no hints, and to rivals."""

from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks._selection import Trials
from benchmarks.hints._data import CORA, SETS, SKEWED, load
from benchmarks.hints._protocol import BUDGETS, alone, start
from benchmarks.hints._search import SEARCHED, search

PLAIN = {"method": "no hints"}


def figures(runs: Trials, setting: dict, names: list[str]) -> pd.DataFrame:
    """Return a line of figures for each data set."""
    return pd.DataFrame({name: runs.result(setting, name) for name in names}).T


def show(title: str, columns: dict) -> None:
    """Print a table with a line for each data set, and their mean."""
    table = pd.DataFrame(columns)
    table.loc["mean"] = table.mean()
    print(f"\n{title}\n{table.round(1).to_string()}", flush=True)


def compare(folder: Path, runs: Trials, names: list[str], rivals: list[str]) -> None:
    """Print the scores, and the accuracies at the start and the end."""
    ours, plain = figures(runs, {}, names), figures(runs, PLAIN, names)
    vote = pd.Series({name: alone(load(folder, name)) for name in names})
    scores = {"hints alone": vote, "no hints": plain["score"]}
    scores |= {each: figures(runs, {"method": each}, names)["score"] for each in rivals}
    show(
        "Score",
        scores
        | {"best of those": pd.DataFrame(scores).max(axis=1), "ours": ours["score"]},
    )
    accuracies = {n: ours[f"accuracy {n}"] for n in (0, *BUDGETS)}
    show("Accuracy by labels", accuracies | {"200, no hints": plain["accuracy 200"]})
    both = {"ours": ours, "no hints": plain}
    for figure, scale in ("calibration 50", 100), ("found 50", 1), ("seconds", 1):
        show(figure, {name: scale * table[figure] for name, table in both.items()})


def shuffled(runs: Trials) -> None:
    """Print what useless hints cost."""
    ours = figures(runs, {}, [f"{name} shuffled" for name in SETS]).set_axis(SETS)
    change = ours - figures(runs, PLAIN, list(SETS))
    show("Shuffled hints, less no hints", {n: change[f"accuracy {n}"] for n in BUDGETS})


def cora(runs: Trials) -> None:
    """Print the mean accuracy up to 100 labels, on Cora and on random parts of it."""
    names = [CORA, *(f"{CORA} part {k}" for k in (1, 2, 3))]
    budgets = [f"accuracy {n}" for n in BUDGETS[:-1]]
    settings = {"no hints": PLAIN, "ours": {}}
    tables = {k: figures(runs, each, names)[budgets] for k, each in settings.items()}
    show("Cora", {name: table.mean(axis=1) for name, table in tables.items()})
    print((tables["ours"] - tables["no hints"]).mean().round(1).to_string())


def main() -> None:
    """Run the benchmark."""
    parts = ["score", "shuffled", "cora", "skewed", "field", "search"]
    options, runs = start(__doc__, parts)
    if "score" in options.parts:
        compare(options.data, runs, list(SETS), ["as columns", "as weak labels"])
    if "shuffled" in options.parts:
        shuffled(runs)
    if "cora" in options.parts:
        cora(runs)
    if "skewed" in options.parts:
        compare(options.data, runs, [f"{name} skewed" for name in SKEWED], [])
    if "field" in options.parts:
        methods = {m: {"method": m} for m in ("field, no hints", "field, hints")}
        show("The field alone", runs.table(methods, SETS, "score").T)
    if "search" in options.parts:
        searches = Trials(partial(search, options.data), options.cache)
        names = "hints alone", "no hints", "shuffled", "hints"
        methods = {name: {"method": name, "to": 50} for name in names}
        show("Targets found", searches.table(methods, SEARCHED, "found").T)


if __name__ == "__main__":
    main()
