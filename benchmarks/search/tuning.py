"""Choose the constants of ActiveSearchQuery, leaving one data set out.

Each is varied alone. The part "rival" chooses GP-SOPT's setting.
"""

from itertools import product
from pkgutil import resolve_name

from benchmarks._selection import choose_without_each, gains
from benchmarks.accuracy._protocol import SUITE
from benchmarks.search._data import SCREENING, WITH_FEATURES, WORDS
from benchmarks.search._measures import start

CHANCES = "skgrf.query._search_chances"
GRIDS = {
    "graphs": {
        f"{CHANCES}._PRIOR_MEAN": (0.02, 0.05, 0.15),
        f"{CHANCES}._VOTES": (5.0, 15.0, 1e6),
        "skgrf.query._search._EXPLORATION": (0.02, 0.05, 0.1),
    },
    "pools": {
        f"{CHANCES}._NOISE": (0.3, 1.0),
        f"{CHANCES}._LINEAR": (0.0, 0.3),
        f"{CHANCES}._GRAPH_SHARE": (0.0, 0.1, 0.3),
        f"{CHANCES}._SLOPE": (0.0, 0.01),
        f"{CHANCES}._SLOPE_VARIANCE": (0.001, 0.005),
        f"{CHANCES}._MAX_DENSITY": (0.0, 0.1),
    },
    "features": {
        f"{CHANCES}._PULL": (0.2, 1.0, 1e6),
        f"{CHANCES}._BEND": (0.005, 0.02, 0.08),
    },
}
# For time, without the dearest sets and those where the methods hardly differ.
DATA = {
    "graphs": ("cora_paper", "citeseer_paper", "polblogs", "pubmed", "amazon_photo"),
    "pools": (*SCREENING, *WORDS, "letter", "satimage", "page_blocks", "trec6"),
    "features": WITH_FEATURES,
    "rival": SUITE,
}
SHIPPED: dict[str, dict] = {
    "graphs": {"starts": 3},
    "pools": {},
    "features": {"starts": 5},
}
# A prior mean of None is the true share of the targets, which no user knows.
GP_SOPT = {
    f"{alpha} {mean}": {"method": "GP-SOPT", "alpha": alpha, "mean": mean}
    for alpha, mean in product((1e-4, 0, 3e-4, 1e-3, 3e-3, 1e-2), (0.05, None))
}


def variants(part: str) -> dict[str, dict]:
    """Return the setting that ships, and those that differ from it in one constant."""
    return {"shipped": SHIPPED[part]} | {
        f"{name.rpartition('.')[2]} = {value}": SHIPPED[part] | {name: value}
        for name, values in GRIDS[part].items()
        for value in values
        if value != resolve_name(name)
    }


def main() -> None:
    """Print each setting's scores, and those of the choice made without each set."""
    options, trials = start(__doc__, list(DATA))
    for part in options.parts:
        settings = GP_SOPT if part == "rival" else variants(part)
        table = trials.table(settings, DATA[part], "found")
        choices = choose_without_each(table)
        summary = table.assign(mean=table.mean(axis=1)).join(gains(table))
        print(summary.round(3).to_string(), choices.round(3), sep="\n\n")
        print(f"Left out: {choices['score'].mean():.3f}", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
