"""Redraw the experiments of Ma, Garnett and Schneider (2013)."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.sparse import csr_array
from sklearn.utils import Bunch

import skgrf
from skgrf import ActiveLearner, GRFClassifier, compare_strategies
from skgrf.datasets import fetch_citeseer, fetch_cora, fetch_dblp, make_grf_sigmoid

STRATEGIES = {
    "Σ-optimal": skgrf.SigmaOptimalQuery(),
    "V-optimal": skgrf.VOptimalQuery(),
    "random": skgrf.RandomQuery(),
    "mutual information": skgrf.MutualInformationQuery(),
    "uncertainty": skgrf.UncertaintyQuery(),
    "expected error": skgrf.ExpectedErrorQuery(),
}
MAIN_THREE = dict(list(STRATEGIES.items())[:3])


def harmonic(graph: csr_array) -> GRFClassifier:
    """Return the paper's model."""
    return GRFClassifier(graph, delta=0, label_noise=0, balance=None)


def leave_one_out(graph: csr_array, y: np.ndarray) -> float:
    """Return the accuracy with every other node labelled."""
    return harmonic(graph).fit(np.arange(len(y)), y).leave_one_out().accuracy


def survey_error(learner: ActiveLearner, X: np.ndarray, y: np.ndarray) -> float:
    """Return the root-mean-square error of the estimated class shares."""
    table, errors = skgrf.estimate_class_shares(learner), np.bincount(y) / len(y)
    errors[table["class"]] -= table["share"]
    return float(np.sqrt(np.mean(errors**2)))


def run_real(data: Bunch, n_trials: int, n_jobs: int) -> pd.DataFrame:
    """Run the six strategies on a graph's own labels, after one random label."""
    table = compare_strategies(
        harmonic(data.graph),
        STRATEGIES,
        np.arange(len(data.target)),
        data.target,
        n_labels=range(1, 51),
        n_trials=n_trials,
        metrics={"survey_error": survey_error},
        n_jobs=n_jobs,
        random_state=0,
    )
    return pd.DataFrame(table)


def run_simulated(graph: csr_array, n_draws: int) -> tuple[pd.DataFrame, float]:
    """Run three strategies on GRF-sigmoid labels; also return the leave-one-out."""
    tables, ceilings = [], []
    options = {"n_labels": [1, *range(10, 201, 10)], "n_trials": 1, "batch_size": 10}
    for draw in range(n_draws):
        y = make_grf_sigmoid(graph, beta=0.01, delta=0.05, random_state=draw).target
        problem = harmonic(graph), MAIN_THREE, np.arange(len(y)), y
        table = compare_strategies(
            *problem, **options, random_state=draw, progress=False
        )
        tables.append(pd.DataFrame(table))
        if draw < 10:
            ceilings.append(leave_one_out(graph, y))
    groups = pd.concat(tables).groupby(["strategy", "n_labels"], sort=False)["accuracy"]
    return groups.agg(accuracy="mean", accuracy_se="sem").reset_index(), np.mean(
        ceilings
    )


def draw_curves(ax: Axes, table: pd.DataFrame, column: str, title: str) -> None:
    """Draw each strategy's mean, with a band of one standard error."""
    for name, rows in table.groupby("strategy", sort=False):
        x, mean, error = (
            rows["n_labels"],
            100 * rows[column],
            100 * rows[f"{column}_se"],
        )
        ax.plot(x, mean, label=name)
        ax.fill_between(x, mean - error, mean + error, alpha=0.2)
    ax.set(title=title, xlabel="labels", ylabel=f"{column.replace('_', ' ')} (%)")


def draw_panels(panels: dict[str, pd.DataFrame], column: str) -> Figure:
    """Draw one panel for each graph, and print a few points of each."""
    size = 4.6 * len(panels), 3.8
    figure, axes = plt.subplots(1, len(panels), figsize=size, layout="constrained")
    for ax, (title, table) in zip(axes, panels.items(), strict=True):
        draw_curves(ax, table, column, title)
        shown = table[table["n_labels"].isin([10, 20, 50, 200])]
        columns = [column, f"{column}_se"]
        points = 100 * shown.pivot_table(columns, "strategy", "n_labels", sort=False)
        print(title, points.round(1), sep="\n", end="\n\n")
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=6
    )
    return figure


def draw_toy() -> Figure:
    """Draw the first three picks on three clusters with two thin tails."""
    graph = nx.random_partition_graph([18, 14, 14], 0.45, 0, seed=0)
    graph.add_edges_from([(0, 18), (1, 19), (2, 32), (3, 33)])
    nx.add_path(graph, [4, *range(46, 51)])
    nx.add_path(graph, [5, *range(51, 56)])
    colours = [f"C{graph.nodes[node].get('block', 0)}" for node in graph]
    places = nx.kamada_kawai_layout(graph)
    figure, axes = plt.subplots(1, 2, figsize=(9.2, 4), layout="constrained")
    for ax, name in zip(axes, ["Σ-optimal", "V-optimal"], strict=True):
        learner = ActiveLearner(harmonic(graph), STRATEGIES[name]).fit(graph.nodes)
        picks = learner.query(3).tolist()
        nx.draw(graph, places, ax, node_size=30, node_color=colours, edge_color="0.8")
        nx.draw_networkx_nodes(graph, places, picks, 260, "w", edgecolors="k", ax=ax)
        nx.draw_networkx_labels(
            graph, places, dict(zip(picks, "123", strict=True)), ax=ax
        )
        ax.set_title(name)
    return figure


def load_graphs(download: bool) -> dict[str, Bunch]:
    """Load the paper's graphs. DBLP's terms make it a choice."""
    graphs = {
        "Cora": fetch_cora(subset="paper"),
        "CiteSeer": fetch_citeseer(subset="paper"),
    }
    try:
        graphs["DBLP"] = fetch_dblp(download_if_missing=download)
    except FileNotFoundError:
        print("DBLP is left out. Pass --dblp if its terms, academic use only, fit you.")
    return graphs


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    parser.add_argument("--trials", type=int, default=12, help="on real labels")
    parser.add_argument("--draws", type=int, default=120, help="of simulated labels")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--dblp", action="store_true", help="download DBLP")
    options = parser.parse_args()
    graphs = load_graphs(options.dblp)

    real, simulated, survey = {}, {}, {}
    for name, data in graphs.items():
        table = run_real(data, options.trials, options.jobs)
        real[f"{name}: leave-one-out {leave_one_out(data.graph, data.target):.1%}"] = (
            table
        )
        survey[name] = table[table["strategy"].isin(MAIN_THREE)]
        table, ceiling = run_simulated(data.graph, options.draws)
        simulated[f"{name}, simulated: leave-one-out {ceiling:.1%}"] = table
    figures = {
        "real": draw_panels(real, "accuracy"),
        "simulated": draw_panels(simulated, "accuracy"),
        "survey": draw_panels(survey, "survey_error"),
        "toy": draw_toy(),
    }
    options.out.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(options.out / f"paper-{name}.png", dpi=90)


if __name__ == "__main__":
    main()
