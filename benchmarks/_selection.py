"""Choosing constants, and judging the choice on data that it has not seen.

A *table* of scores has a row for each setting and a column for each data set. Higher
is better, and the first row is the one that ships.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import pandas as pd

# A dotted key, such as "skgrf.posterior._prior._AUTO_DELTA", names what to replace.
# Other keys are left to the function that measures.
Setting = Mapping[str, Any]
Measure = Callable[[Setting, str], Mapping[str, float]]


@contextmanager
def patched(setting: Setting) -> Iterator[None]:
    """Replace what the dotted keys name. A name that does not exist is an error."""
    with ExitStack() as stack:
        for name, value in setting.items():
            if "." in name:
                stack.enter_context(mock.patch(name, value))
        yield


class Trials:
    """The results of ``measure(setting, data set's name)``, each computed once.

    They are also appended to `cache`, if given, so that a run can be resumed. The file
    knows nothing of the code: delete it when that changes.
    """

    def __init__(self, measure: Measure, cache: Path | None = None) -> None:
        self._measure, self._cache = measure, cache
        lines = cache.read_text().splitlines() if cache and cache.exists() else []
        self._results = dict(map(json.loads, lines))

    def result(self, setting: Setting, data: str) -> Mapping[str, float]:
        """Return the figures of one setting on one data set."""
        key = json.dumps([data, setting], sort_keys=True, default=lambda f: f.__name__)
        if key not in self._results:
            with patched(setting):
                figures = self._measure(setting, data)
            self._results[key] = {name: float(x) for name, x in figures.items()}
            if self._cache:
                with self._cache.open("a") as file:
                    print(json.dumps([key, self._results[key]]), file=file)
        return self._results[key]

    def table(
        self, settings: Mapping[Any, Setting], data: Iterable[str], figure: str
    ) -> pd.DataFrame:
        """Return one of the figures, for named settings."""
        columns = {
            name: [self.result(each, name)[figure] for each in settings.values()]
            for name in data
        }
        return pd.DataFrame(columns, pd.Index(list(settings), tupleize_cols=False))


def choose_without_each(table: pd.DataFrame) -> pd.DataFrame:
    """Return each data set's "choice", made on the others, and its "score" under it."""
    choices = {name: table.drop(columns=name).mean(axis=1).idxmax() for name in table}
    scores = {name: table[name].to_dict()[choice] for name, choice in choices.items()}
    return pd.DataFrame({"choice": choices, "score": scores})


def gains(table: pd.DataFrame) -> pd.DataFrame:
    """Return each setting's mean "gain" on the first, and its standard "error"."""
    differences = table - table.iloc[0]
    return pd.DataFrame(
        {"gain": differences.mean(axis=1), "error": differences.sem(axis=1)}
    )
