"""Measure speed and memory beside peers, and print the tables as Markdown."""

import os
import tempfile
from pathlib import Path

from benchmarks._graphs import parser_with_graphs
from benchmarks.performance import _costs, _fitting, _picks, _routes, _scaling
from benchmarks.performance._measure import Graphs, in_new_process

SECTIONS = {
    "compilation": _costs.compilation,
    "scaling": _scaling.scaling,
    "dense": _picks.against_dense,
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
    options = parser.parse_args()
    os.environ["TQDM_DISABLE"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        graphs = Graphs(options.graphs, Path(scratch))
        for name in options.only:
            print(f"\n## {name}\n", flush=True)
            if name == "scaling":
                _scaling.scaling(graphs, options.plot)
            elif name in ("compilation", "memory"):  # these start their own
                SECTIONS[name](graphs)
            else:
                in_new_process(SECTIONS[name], graphs)


if __name__ == "__main__":
    main()
