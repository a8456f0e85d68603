"""Choose the constants of the merge and of second opinions, leaving one set out."""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks._selection import Trials, choose_without_each, gains
from benchmarks.crowds._merging import SETS, merge_score, people_alone
from benchmarks.crowds._teams import measure
from skgrf.active.people import _questions
from skgrf.votes import _classes, _consensus

POOLS = "adult", "chess", "letter", "magic", "penbased", "spambase", "trec6", "vehicle"
MERGE = {
    "_COMPETENCE": (0.6, 0.9),
    "_PRIOR_VOTES": (3, 30),
    "_CROWD_VOTES": (5, 20, 320),
}
FACTORS, POWERS = (0.5, 1.0, 2.0), (0.0, 1.0, 2.0, 4.0, 8.0)


def merge_table(data: Path) -> pd.DataFrame:
    """Return the merge score with each constant changed alone."""
    settings: dict[str, dict] = {"as shipped": {}}
    for name, values in MERGE.items():
        key = f"{_classes.__name__}.{name}"
        settings |= {f"{name}={value}": {key: value} for value in values}
    trials = Trials(
        lambda _, name: {"score": merge_score(data / "crowds", name, people_alone)}
    )
    return trials.table(settings, SETS, "score")


def team_tables(data: Path, cache: Path | None) -> list[pd.DataFrame]:
    """Return the accuracy by a second opinion's worth, and by the weights' power."""
    trials = Trials(partial(measure, data / "pools"), cache)
    run = {"way": "votes", "seed": 0, "powers": POWERS}
    key = f"{_questions.__name__}._SECOND_OPINION"
    factors = _shipped_first(FACTORS, _questions._SECOND_OPINION)
    settings = {f"second opinion × {each}": run | {key: each} for each in factors}
    by_power = {
        f"power {power}": trials.table(settings, POOLS, f"power {power}").mean()
        for power in _shipped_first(POWERS, _consensus._WEIGHT_POWER)
    }
    return [trials.table(settings, POOLS, "accuracy"), pd.DataFrame(by_power).T]


def _shipped_first(values: tuple, shipped: float) -> list[float]:
    return sorted(values, key=lambda each: each != shipped)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with crowds/ and pools/")
    parser.add_argument("--cache", type=Path, help="a file of finished runs")
    options = parser.parse_args()
    for table in merge_table(options.data), *team_tables(options.data, options.cache):
        chosen = choose_without_each(table)
        print(
            table.assign(mean=table.mean(axis=1))
            .join(gains(table))
            .round(2)
            .to_string()
        )
        print(chosen.round(2).T.to_string())
        print(f"Left out: {chosen['score'].mean():.2f}", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
