"""Choose the stack's constants, leaving one data set out at a time."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from benchmarks._selection import Setting, Trials, choose_without_each, gains
from benchmarks.pools._fixed import on_fixed_labels
from benchmarks.pools._links import NETWORKS
from benchmarks.pools._measures import start
from benchmarks.pools._protocol import BATCH, BUNDLED, load_pool, pools_in
from benchmarks.pools._rare import labels_to_find

S, Q = "skgrf.stack.", "skgrf.query._adaptive."
C, F = S + "combiners._classes.", S + "features._features."
# The other values of each constant, by what it is judged on.
OTHERS: dict[str, dict[str, tuple]] = {
    "members": {
        C + "_FIELD_PRIOR": (0.3, 1.2),
        C + "_MEMBER_PRIOR": (0.05, 0.3),
        C + "_FIELD_FLOOR": (0.01, 0.25),
        S + "Combiner.prior_strength": (1, 16),
        C + "_BALANCE": (0, 0.9),
        C + "_SHARES_PRIOR": (0, 1.6),
        C + "_PSEUDO_COUNT": (2, 50),
        S + "KernelRidge.rbf": (0.5, 8),
        S + "KernelRidge.gamma": (0.5, 2),
        S + "KernelRidge.ridge": (0.1, 1),
        F + "_POWER": (0.75,),
        F + "_N_LEADING": (32,),
        F + "_N_WHITENED": (16, 64),
        S + "members._trees._FEATURE_SHARE": (0,),
        S + "members._trees._N_REPEATS": (5,),
        C + "_MEMBER_FLOOR": (0.05,),
        C + "_SCALE": (1, 6),
        C + "_PER_LOG_CLASS": (0, 4),
        C + "_STEP": (0.35, 1),
    },
    "few": {
        S + "_unseen._EXTRA_ALONE": (4, 12),
        S + "_unseen._EXTRA_LABELS": (10, 20),
        S + "_unseen._POWER": (1.5, 4),
    },
    "picks": {Q + "_OWN_DOUBT": (0, 4), Q + "_NOVELTY": (0, 2)},
    "wide": {
        S + "features._graphs._LEADING_WEIGHT": (0, 6),
        S + "features._graphs._N_STRONG": (8,),
    },
    "links": {
        S + "features._graphs._N_BEFORE": (128,),
        S + "features._graphs._DAMPING": (0.5, 0.9),
        S + "features._graphs._N_STRONG_SMOOTHED": (4, 24),
        S + "features._graphs._N_NEIGHBORS": (10, 60),
        S + "features._graphs._FEATURE_WEIGHT": (1, 4),
    },
}
MEMBERS = "ridge", "leading_ridge", "whitened_ridge", "trees"
ABLATIONS: dict[str, Setting] = {
    "all": {},
    **{f"no {name}": {"without": [name]} for name in MEMBERS},
    "no member": {"without": MEMBERS},
    "fixed weights": {S + "Combiner.prior_strength": 1e6},
}


class Study(NamedTuple):
    """Where the scores come from."""

    folder: Any
    runs: Trials
    fixed: Trials

    def score(self, part: str, setting: Setting, name: str) -> float:
        """Return the figure that judges a part's constants."""
        if part == "few":
            return self.fixed.result({**setting, "figure": "brier"}, name)["brier"]
        if part == "members":
            return self.fixed.result({**setting, "figure": "score"}, name)["score"]
        return self.runs.result(self.effective(setting, name), name)["score"]

    def effective(self, setting: Setting, name: str) -> Setting:
        """Drop what cannot change a run on this data, so that it is not repeated."""
        if name in NETWORKS:
            return setting
        (X, y), default = load_pool(self.folder, name), self.runs.result({}, name)
        idle = set() if X.shape[1] > 100 else set(OTHERS["wide"])
        if len({y[int(default[f"pick {k}"])] for k in range(BATCH)}) > 1:
            changes_graph = set(setting) & set(OTHERS["wide"]) - idle
            idle |= set() if changes_graph else {Q + "_NOVELTY"}
        return {key: value for key, value in setting.items() if key not in idle}

    def table(self, part: str, settings: dict, data: list[str]) -> pd.DataFrame:
        """Return the scores, a data set at a time, since its slow parts are kept."""
        columns = {n: [self.score(part, s, n) for s in settings.values()] for n in data}
        return pd.DataFrame(columns, pd.Index(list(settings), tupleize_cols=False))

    def choices(self, part: str, data: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield each constant's scores, with the default first."""
        settings: dict = {"default": {}}
        for key, values in OTHERS[part].items():
            settings |= {(key, value): {key: value} for value in values}
        table = self.table(part, settings, data)
        for key in OTHERS[part]:
            rows = [k for k, row in enumerate(settings) if not k or row[0] == key]
            yield key, table.iloc[rows].set_axis(["default", *OTHERS[part][key]])


def main() -> None:
    """Run the benchmark."""
    options, runs = start(__doc__, [*OTHERS, "ablation", "rare", "left-out"])
    fixed = Trials(partial(on_fixed_labels, options.pools, runs), options.cache)
    study, pools = Study(options.pools, runs, fixed), pools_in(options.pools)
    data = [*pools, *BUNDLED]
    for part in (part for part in options.parts if part in OTHERS):
        for key, table in study.choices(
            part, list(NETWORKS) if part == "links" else data
        ):
            gain = choose_without_each(table)["score"] - table.iloc[0]
            tried = gains(table)["gain"].iloc[1:].round(2).to_dict()
            print(f"{key}: {tried}; left out {gain.mean():.2f} ± {gain.sem():.2f}")
    if "ablation" in options.parts:
        table = study.table("members", ABLATIONS, data)
        worst = (table - table.iloc[0]).min(axis=1)
        print(gains(table).assign(worst=worst).round(2))
    if "rare" in options.parts:
        powers = {power: {Q + "_NOVELTY": power} for power in (1, 0, 2)}
        rare = Trials(partial(labels_to_find, options.pools), options.cache)
        table = rare.table(
            {k: s | {"figure": "rare"} for k, s in powers.items()}, data, "labels"
        )
        print(
            table.mean(axis=1),
            "Left out:",
            -choose_without_each(-table)["score"].mean(),
        )
    if "left-out" in options.parts:
        chosen: dict[str, dict] = {name: {} for name in pools}
        for part in "members", "few", "picks", "wide":
            for key, table in study.choices(part, data):
                for name, value in choose_without_each(table)["choice"].items():
                    if name in pools and value != "default":
                        chosen[name][key] = value
        scores = pd.Series({n: study.score("picks", chosen[n], n) for n in pools})
        print(
            scores.round(1), f"Mean, each with the others' choices: {scores.mean():.2f}"
        )


if __name__ == "__main__":
    main()
