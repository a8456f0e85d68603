"""Choose the constants of hints, leaving one data set out at a time."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from benchmarks._selection import Setting, Trials, choose_without_each, gains
from benchmarks.hints._data import CORA, SETS, SKEWED
from benchmarks.hints._fixed import on_fixed_labels
from benchmarks.hints._protocol import start
from benchmarks.hints._search import SEARCHED, search

T, P = "skgrf.hints._trust.", "skgrf.hints._opinions."
S, Q = "skgrf.stack._hints.", "skgrf.query."
# The other values of each constant, by what it is judged on.
OTHERS: dict[str, dict[str, tuple]] = {
    "model": {
        "skgrf.hints._scores._CONFIDENCE_POWER": (1.5,),
        "skgrf.hints._scores._SHARPNESS": (4,),
        "skgrf.hints._scores._N_STEPS": (0,),
        P + "_DAMPING": (0.9,),
        P + "_CENTRING": (0.5,),
        T + "_OWN_SLOPE": (0.5, 2),
        T + "_NEARBY_SLOPE": (0.6,),
        T + "_OWN_VARIANCE": (1,),
        T + "_NEARBY_VARIANCE": (1,),
        T + "_SOURCE_VARIANCE": (0.5,),
        T + "_CONFUSION_VARIANCE": (1,),
        T + "_INTERCEPT_VARIANCE": (0.1,),
        S + "_HINTS_PRIOR": (0.35, 1.4),
        S + "_FIELD_PRIOR": (0.2, 0.9),
        S + "_FOLLOWING": (0.5,),
        S + "_POWER": (1,),
        S + "_LEAST_BALANCE": (0,),
        S + "_BALANCE": (0,),
        S + "_MANY_CLASSES": (5,),
    },
    "picks": {Q + "_adaptive._UNCONFIRMED": (0,)},
    "search": {
        Q + "_search_chances._HINT_SLOPE": (0.4,),
        Q + "_search_chances._HINT_VARIANCE": (0.05,),
        Q + "_search._TURN": (20,),
    },
}
DATA = *SETS, CORA, *(f"{name} skewed" for name in SKEWED)


def choices(
    others: dict[str, tuple], score: Callable[[Setting, str], float], data: tuple
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each constant's scores, with the default first."""
    settings = [{}, *({key: x} for key, values in others.items() for x in values)]
    table = pd.DataFrame({n: [score(each, n) for each in settings] for n in data})
    for key, values in others.items():
        rows = [k for k, each in enumerate(settings) if not each or key in each]
        yield key, table.iloc[rows].set_axis(["default", *values])


def main() -> None:
    """Run the benchmark."""
    options, runs = start(__doc__, [*OTHERS, "left-out"])
    fixed = Trials(partial(on_fixed_labels, options.data, runs), options.cache)
    searches = Trials(partial(search, options.data), options.cache)
    studies = {
        "model": (lambda s, n: fixed.result({**s, "fixed": True}, n)["score"], DATA),
        "picks": (lambda s, n: runs.result(s, n)["score"], SETS),
        "search": (lambda s, n: searches.result({**s, "to": 50}, n)["found"], SEARCHED),
    }
    for part in (part for part in options.parts if part in OTHERS):
        for key, table in choices(OTHERS[part], *studies[part]):
            gain = choose_without_each(table)["score"] - table.iloc[0]
            tried = gains(table)["gain"].iloc[1:].round(2).to_dict()
            print(f"{key}: {tried}; left out {gain.mean():.2f} ± {gain.sem():.2f}")
    if "left-out" in options.parts:
        chosen: dict[str, dict] = {name: {} for name in SETS}
        for key, table in choices(OTHERS["model"], *studies["model"]):
            for name in SETS:  # with its skewed version left out too
                rest = table.loc[:, ~table.columns.str.startswith(name)]
                if (value := rest.mean(axis=1).idxmax()) != "default":
                    chosen[name][key] = value
        scores = pd.Series({n: runs.result(chosen[n], n)["score"] for n in SETS})
        print(scores.round(1), f"Mean, with the others' choices: {scores.mean():.2f}")


if __name__ == "__main__":
    main()
