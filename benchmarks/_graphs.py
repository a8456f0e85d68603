"""Reading the benchmark graphs."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from skgrf import graph_from_edges


def parser_with_graphs(description: str | None) -> argparse.ArgumentParser:
    """Return a parser that takes the folder of graphs."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "graphs",
        type=Path,
        help="a folder with NAME/edges.csv.gz and NAME/nodes.csv.gz for each graph",
    )
    return parser


def load_graph(folder: Path, largest: bool = True) -> tuple[csr_array, np.ndarray]:
    """Return the weights and class numbers of a graph, or of its largest component."""
    nodes = pd.read_csv(folder / "nodes.csv.gz")
    edges = pd.read_csv(folder / "edges.csv.gz")
    weights = graph_from_edges(edges, nodes=nodes["node"]).adjacency
    labels = nodes["label"]
    if largest:
        components = connected_components(weights)[1]
        keep = np.flatnonzero(components == np.bincount(components).argmax())
        weights, labels = weights[keep][:, keep], labels.iloc[keep]
    return weights, pd.factorize(labels, sort=True)[0]
