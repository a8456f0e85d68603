"""Try other values of the field's constants, leaving one data set out at a time."""

import warnings
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd

from benchmarks._graphs import parser_with_graphs
from benchmarks._selection import Setting, Trials, choose_without_each, gains
from benchmarks.accuracy._protocol import SUITE
from benchmarks.tuning._data import BUNDLED, HUBS, SOCIAL, UNRELATED, Sources
from benchmarks.tuning._measures import LEARNERS, measure
from benchmarks.tuning._settings import (
    CONSTANTS,
    FIRST_PICKS,
    IN_RUNS,
    NOISE,
    ON_FIXED_LABELS,
)
from skgrf.exceptions import UnreachedWarning


def show(title: str, table: pd.DataFrame, digits: int = 1) -> None:
    """Print a table."""
    text = table.to_string(float_format=f"{{:.{digits}f}}".format, na_rep="-")
    print(title, text, sep="\n", end="\n\n", flush=True)


def tabulate(
    trials: Trials, settings: dict[str, Setting], names: list[str], figure: str
) -> pd.DataFrame:
    """Return a figure for each setting and data set."""
    if figure != "score":
        # One level down, so that the labels are picked before the setting applies.
        survey = figure == "interval score"
        settings = {k: {"fixed": v, "survey": survey} for k, v in settings.items()}
    return trials.table(settings, names, figure)


def by_group(table: pd.DataFrame, sources: Sources) -> pd.DataFrame:
    """Return the mean of each kind of data, and the gain on the first row over all."""
    means = {
        group: table[list(names)].mean(axis=1)
        for group, names in sources.groups.items()
        if names[0] in table
    }
    return pd.DataFrame(means).join(gains(table))


def constants(trials: Trials, sources: Sources) -> None:
    """Choose each constant without each data set, and then run with all the choices."""
    everything = list(chain(*sources.groups.values()))
    chosen: dict[str, dict] = {name: {} for name in everything}
    tables, summary = [*sources.groups["tables"], *sources.groups["uneven"]], {}
    for constant in CONSTANTS:
        names = tables if constant.is_of_tables else everything
        table = tabulate(trials, constant.settings, names, constant.figure)
        show(f"{constant.name}: {constant.figure}", by_group(table, sources), 2)
        held_out = choose_without_each(table)
        for name, choice in held_out["choice"].items():
            chosen[name] |= constant.settings[choice]
        gain = held_out["score"] - table.iloc[0]
        summary[constant.name.rpartition(".")[2]] = {
            "figure": constant.figure,
            "best": table.mean(axis=1).idxmax(),
            "gain when left out": gain.mean(),
            "error": gain.sem(),
        }
    show("Each constant", pd.DataFrame(summary).T.infer_objects(), 2)

    table = trials.table({"all defaults": {}}, everything, "score")
    table.loc["chosen without it"] = [
        trials.result(chosen[name], name)["score"] for name in everything
    ]
    show("All the constants at once", by_group(table, sources))
    show("By data set", table.T)


def ablation(trials: Trials, sources: Sources) -> None:
    """Switch off each step, and compare with a simple prototype."""
    names = list(chain(*sources.groups.values()))
    table = tabulate(trials, IN_RUNS, names, "score")
    show("Whole runs: score", by_group(table, sources))
    show("By data set", table.filter(regex="defaults|prototype", axis=0).T)
    for figure in "accuracy", "log likelihood":
        table = tabulate(trials, ON_FIXED_LABELS, names, figure)
        show(f"Fixed labels: {figure}", by_group(table, sources))
    for title, settings in NOISE.items():
        table = tabulate(trials, settings, names, "score")
        show(f"_AUTO_NOISE, with {title}: score", by_group(table, sources), 2)


def first_picks(trials: Trials, sources: Sources) -> None:
    """Compare remedies for poor first picks, on the networks."""
    names = [HUBS, *SUITE, *SOCIAL, *sources.groups["whole"]]
    table = trials.table(FIRST_PICKS, names, "score")
    show("First picks: score", by_group(table, sources).join(table[HUBS]))
    show("Chosen without each", choose_without_each(table))


def warning(trials: Trials, sources: Sources) -> None:
    """Find where PoorGraphWarning is given."""
    pools = sorted(p.stem for p in sources.pools.glob("*.npz")) if sources.pools else []
    names = [*UNRELATED, *SUITE, *SOCIAL, *BUNDLED, *pools]
    show("Labels until the warning", trials.table(LEARNERS, names, "labels").T, 0)


def main() -> None:
    """Run the benchmark."""
    parts = {
        part.__name__: part for part in (constants, ablation, first_picks, warning)
    }
    parser = parser_with_graphs(__doc__)
    parser.add_argument("--pools", type=Path, help="a folder of NAME.npz, with X and y")
    parser.add_argument("--cache", type=Path, help="a file to keep the results in")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    warnings.simplefilter("ignore", UnreachedWarning)
    # With no least doubt and one class so far, every candidate's score is 0 / 0.
    warnings.filterwarnings("ignore", "invalid value", module="skgrf.query._adaptive")
    sources = Sources(options.graphs, options.pools)
    trials = Trials(partial(measure, sources), options.cache)
    for part in options.parts:
        parts[part](trials, sources)


if __name__ == "__main__":
    main()
