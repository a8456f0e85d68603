"""Print the share of the targets that a search finds, beside its rivals'."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from benchmarks._selection import Setting, Trials
from benchmarks.accuracy._protocol import SUITE
from benchmarks.search._data import POOLS, SCREENING, THINNED, WITH_FEATURES, WORDS
from benchmarks.search._measures import start
from benchmarks.search._protocol import LONG_BUDGET

Settings = Mapping[str, Setting]

ON_POOLS: Settings = {"search": {}, "greedy logistic": {"method": "logistic"}}
BOTH_SCALES = {
    **ON_POOLS,
    "greedy logistic, plain": {"method": "logistic", "C": 1 / 16},
}
ON_TEXT = {
    **BOTH_SCALES,
    "search, logistic": {"model": "logistic"},
    "search, field": {"model": "field"},
}
NO_SLOPE = {"search, no slope": {"skgrf.query._search_chances._SLOPE": 0.0}}
ON_GRAPHS: Settings = {
    "search": {},
    "GP-SOPT": {"method": "GP-SOPT", "alpha": 1e-4, "mean": 0.05},  # see tuning.py
    "greedy field": {"method": "greedy"},
}


def changed(settings: Settings, **changes: int) -> Settings:
    """Return the same methods, with other starts or another budget."""
    return {name: {**setting, **changes} for name, setting in settings.items()}


PARTS: dict[str, tuple[Settings, Sequence[str]]] = {
    "screening": (ON_TEXT, SCREENING),
    "more_starts": (changed({**BOTH_SCALES, **NO_SLOPE}, starts=30), SCREENING),
    "pools": (ON_POOLS, POOLS),
    "thinned": (ON_POOLS, THINNED + WORDS),
    "graphs": (ON_GRAPHS, SUITE),
    "features": ({**ON_POOLS, "search, field": {"model": "field"}}, WITH_FEATURES),
    "long": (changed(ON_POOLS, starts=3, budget=LONG_BUDGET), SCREENING + POOLS),
    "long_graphs": (
        changed(ON_GRAPHS, starts=3, budget=LONG_BUDGET),
        ("cora_paper", "citeseer_paper", "lastfm_asia", "amazon_photo"),
    ),
}


def compare(trials: Trials, settings: Settings, names: Sequence[str]) -> pd.DataFrame:
    """Return the scores, the standard error of the search's lead, and the CPU time."""
    table = trials.table(settings, names, "found").T
    table.loc["mean"] = table.mean()
    starts = range(settings["search"].get("starts", 10))
    each = np.array([trials.table(settings, names, f"start {k}") for k in starts])
    variances = (each - each[:, :1]).var(axis=0, ddof=1) / len(starts)
    table.loc["error of the lead"] = np.sqrt(variances.sum(axis=1)) / len(names)
    table.loc["seconds"] = trials.table(settings, names, "seconds").mean(axis=1)
    return table


def first(trials: Trials) -> pd.DataFrame:
    """Return the labels spent, from none, until the first target turns up."""
    names = *SCREENING, *POOLS, *SUITE
    table = pd.DataFrame({n: trials.result({"method": "first"}, n) for n in names}).T
    table.loc["median"] = table.median()
    return table


def main() -> None:
    """Run the benchmark."""
    options, trials = start(__doc__, [*PARTS, "first"])
    for part in options.parts:
        table = first(trials) if part == "first" else compare(trials, *PARTS[part])
        text = table.to_string(float_format="{:.3f}".format)
        print(part, text, sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
