"""Choose the constants of ActiveSearchQuery, leaving one data set out.

Each is varied alone, from other first rows than those of the reported figures.
"""

from benchmarks._selection import choose_without_each, gains
from benchmarks.search._measures import start
from skgrf.query import _search

# The constants of the field are judged on the graphs, and the stack's on the pools.
GRIDS = {
    "graphs": {
        "_PRIOR_MEAN": (0.02, 0.05, 0.15),
        "_VOTES": (5.0, 15.0, 1e6),
        "_EXPLORATION": (0.02, 0.05, 0.1),
    },
    "pools": {"_EVIDENCE": (0.7, 2.0, 6.0)},
}
STARTS = {"graphs": [101, 102], "pools": [101]}
# For time, without the dearest sets and those where the methods hardly differ.
DATA = {
    "graphs": ("cora_paper", "citeseer_paper", "polblogs", "pubmed", "amazon_photo"),
    "pools": ("letter", "satimage", "banking77", "page_blocks"),
}


def main() -> None:
    """Print each setting's scores, and those of the choice made without each set."""
    options, trials = start(__doc__, list(GRIDS))
    for part in options.parts:
        shipped = {"starts": STARTS[part]} | {
            f"{_search.__name__}.{name}": getattr(_search, name) for name in GRIDS[part]
        }
        settings = {"shipped": shipped} | {
            f"{name} = {value}": shipped | {f"{_search.__name__}.{name}": value}
            for name, values in GRIDS[part].items()
            for value in values
            if value != getattr(_search, name)
        }
        table = trials.table(settings, DATA[part], "found")
        choices = choose_without_each(table)
        summary = table.assign(mean=table.mean(axis=1)).join(gains(table))
        print(summary.round(3).to_string(), choices.round(3), sep="\n\n")
        print(f"Left out: {choices['score'].mean():.3f}", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
