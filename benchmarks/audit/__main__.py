"""Print the tables of the manual's page on audits, in percent."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.audit._audits import audits, reports
from benchmarks.audit._suspects import suspects
from skgrf.exceptions import UnreachedWarning

PARTS = {"audits": audits, "reports": reports, "suspects": suspects}


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pools", type=Path, help="a folder of NAME.npz with X and y")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    paths = sorted(options.pools.glob("*.npz"))
    if not paths:
        parser.error(f"{options.pools} holds no .npz file.")
    warnings.simplefilter("ignore", UnreachedWarning)
    for part in options.parts:
        columns = {}
        for path in paths:
            with np.load(path) as pool:
                X, y = pool["X"].astype(float), pool["y"]
            columns[path.stem] = PARTS[part](X, np.unique(y, return_inverse=True)[1])
        table = 100 * pd.DataFrame(columns)
        table.insert(0, "mean", table.mean(axis=1))
        print(table.to_string(float_format="{:.1f}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
