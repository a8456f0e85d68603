"""Measure speed and memory beside peers, and print the tables as Markdown."""

import os
import tempfile
from functools import partial
from pathlib import Path

from benchmarks._graphs import parser_with_graphs
from benchmarks.performance import _cold, _costs, _fitting, _picks, _routes, _scaling
from benchmarks.performance._measure import Graphs, in_new_process

SECTIONS = {
    "cold": _cold.digits,
    "compilation": _cold.compilation,
    "scaling": _scaling.scaling,
    "largest": _scaling.largest,
    "cora": partial(_picks.against_dense, name="cora_paper"),
    "lastfm": partial(_picks.against_dense, name="lastfm_asia"),
    "memory": _picks.memory,
    "step": _picks.one_step,
    "fit": _fitting.against_peers,
    "agreement": _routes.agreement,
    "auto": _routes.auto,
    "long": _costs.long_run,
    "neighbours": _costs.neighbours,
}


def main() -> None:
    """Run the benchmark."""
    parser = parser_with_graphs(__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--plot", type=Path, help="where to save the scaling plot")
    parser.add_argument(
        "--cache", type=Path, help="a folder to keep generated graphs in"
    )
    options = parser.parse_args()
    os.environ.setdefault("TQDM_DISABLE", "1")
    # Every measurement runs in a new process, and there each side has all the cores.
    for library in "OMP", "OPENBLAS", "MKL", "NUMBA":
        os.environ.pop(f"{library}_NUM_THREADS", None)
    with tempfile.TemporaryDirectory() as scratch:
        graphs = Graphs(options.graphs, Path(scratch), options.cache or Path(scratch))
        for name in options.only:
            print(f"\n## {name}\n", flush=True)
            if name == "scaling":
                _scaling.scaling(graphs, options.plot)
            elif name in (
                "cold",
                "compilation",
                "largest",
                "memory",
            ):  # these start their own
                SECTIONS[name](graphs)
            else:
                in_new_process(SECTIONS[name], graphs)


if __name__ == "__main__":
    main()
