"""The command line that the two benchmarks share."""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks._selection import Setting, Trials, choose_without_each, gains


def start(
    description: str | None, measure: Callable
) -> tuple[argparse.Namespace, Trials]:
    """Return the options, and the trials of ``measure(folder, setting, name)``."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds regression/, pools/, and so on")
    parser.add_argument("--tune", action="store_true", help="vary the constants")
    parser.add_argument("--cache", type=Path, help="a file that keeps the results")
    options = parser.parse_args()
    return options, Trials(partial(measure, options.data), options.cache)


def show(table: pd.DataFrame) -> None:
    """Print a table of figures."""
    print(table.to_string(float_format="{:.3f}".format), end="\n\n", flush=True)


def tune(
    trials: Trials,
    others: Mapping[str, tuple],
    data: list[str],
    base: Setting,
    figure: str = "score",
) -> None:
    """Print each value's gain, and the scores of the choices made without each set."""
    settings = {"default": base} | {
        f"{key.rpartition('.')[2]} = {value}": {**base, key: value}
        for key, values in others.items()
        for value in values
    }
    table = trials.table(settings, data, figure)
    show(gains(table))
    show(choose_without_each(table).assign(default=table.iloc[0]))
