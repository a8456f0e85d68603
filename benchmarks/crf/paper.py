"""The three experiments of Lafferty, Zhu and Liu (2004), with plots."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.crf._data import PROTEIN_CLIQUES, Data, rs126
from benchmarks.crf._models import Result, chosen, crfsuite, kernel_crf, svc, warm_up
from skgrf import GraphKernel, KernelCRF
from skgrf.datasets import make_galaxy, make_mixture_hmm

N_TRIALS = 5


def rbf(bandwidth: float) -> dict[str, float]:
    """Return the settings of the RBF kernel with the paper's bandwidth."""
    return {"gamma": 1 / (2 * bandwidth**2)}


def draw(axes: Axes, table: pd.DataFrame, x: str, y: str) -> None:
    """Plot each model's mean over the trials, with its standard error."""
    for name, rows in table.groupby("model", sort=False):
        values = rows.groupby(x)[y]
        axes.errorbar(values.mean().index, values.mean(), values.sem(), label=name)
    axes.set(xlabel=x, ylabel=y, xscale="log")
    axes.set_xticks(sorted(set(table[x])), sorted(set(table[x])))
    axes.minorticks_off()
    axes.legend()


def summary(table: pd.DataFrame, x: str, y: str) -> str:
    """Return the means, with a row for each model."""
    return table.pivot_table(y, "model", x, sort=False).round(1).to_string()


def galaxy() -> Figure:
    """Label ever more of 100 sequences, and test on the last 50, unlabelled in fit."""
    graph = GraphKernel(10, beta=0.1, delta=1e-6, weights="uniform")
    kernels = {"graph": {"kernel": graph}, "RBF": rbf(0.35)}
    rows = []
    for trial in range(N_TRIALS):
        X, truth = make_galaxy(random_state=trial)
        for n in 1, 2, 4, 8, 16, 32:
            y = truth[:n] + [np.full(20, -1)] * (100 - n)
            for name, settings in kernels.items():
                crf = KernelCRF(alpha=0.1, missing_label=-1, random_state=0, **settings)
                linked = crf.fit(X, y).score(X[50:], truth[50:])
                crf.fit(np.vstack(X), np.concatenate(y))
                alone = crf.score(np.vstack(X[50:]), np.concatenate(truth[50:]))
                rows.append((f"{name}, chain", n, 100 * (1 - linked)))
                rows.append((f"{name}, no chain", n, 100 * (1 - alone)))
    table = pd.DataFrame(rows, columns=["model", "labelled sequences", "error (%)"])
    print(summary(table, "labelled sequences", "error (%)"))

    figure = Figure((9, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[2, 3])
    left.scatter(*np.vstack(X).T, c=np.concatenate(truth), s=4, cmap="coolwarm")
    left.set(aspect="equal", title="The galaxy")
    draw(right, table, "labelled sequences", "error (%)")
    return figure


def mixture() -> Figure:
    """Select ever more cliques from 50 sequences, and test on 200."""
    rows = []
    for trial in range(N_TRIALS):
        X, y = make_mixture_hmm(250, random_state=trial)
        for selection in "steepest", "greedy", "random", "all":
            crf = KernelCRF(
                alpha=0.1, selection=selection, random_state=trial, **rbf(0.5)
            )
            for n in 1, 2, 4, 8, 16, 32, 64:
                if selection != "all" or n == 1:
                    crf.set_params(max_cliques=n, warm_start=selection == "steepest")
                    crf.fit(X[:50], y[:50])
                error = 100 * (1 - crf.score(X[50:], y[50:]))
                rows.append((selection, n, error, crf.history_["risk"][-1]))
    table = pd.DataFrame(rows, columns=["model", "cliques", "error (%)", "risk"])
    figure = Figure((9, 3.6), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2), ["error (%)", "risk"], strict=True):
        print(measure, summary(table, "cliques", measure), sep="\n")
        draw(axes, table, "cliques", measure)
    return figure


def protein_models() -> dict[str, Callable[[Data, Data], Result]]:
    """Return the models that are compared on RS126."""
    crf = partial(kernel_crf, max_cliques=PROTEIN_CLIQUES, tol=1e-4)
    return {
        "CRFsuite": partial(crfsuite, **chosen("rs126", "crfsuite")),
        "SVC": partial(svc, **chosen("rs126", "svc")),
        **{
            f"KernelCRF, {n} cliques": partial(
                kernel_crf, max_cliques=n, **chosen("rs126", "few cliques")
            )
            for n in (50, 100, 200)
        },
        "KernelCRF, defaults": kernel_crf,
        "KernelCRF, vertex": partial(crf, **chosen("rs126", "vertex")),
        "KernelCRF, vertex + edge": partial(
            crf, edge_kernel="rbf", **chosen("rs126", "edge")
        ),
    }


def proteins() -> Figure:
    """Cross-validate over seven folds of whole chains."""
    figure = Figure((7, 3), layout="constrained")
    axes = figure.subplots()
    warm_up()
    for name, run in protein_models().items():
        results = [run(*rs126(fold)) for fold in range(7)]
        pooled = Result(*np.sum(results, axis=0))
        folds = [result.accuracy for result in results]
        print(
            f"{name:26} Q3 {pooled.accuracy:.2f}  fit {pooled.seconds / 7:5.2f} s  "
            f"folds {np.round(folds, 1)}",
            flush=True,
        )
        axes.plot(folds, [name] * 7, ".", color="grey")
        axes.plot(pooled.accuracy, name, "D", color="C0")
    axes.set(xlabel="Q3 (%): each fold, and all residues")
    return figure


def main() -> None:
    """Print each experiment's table and save its plot."""
    experiments = {"galaxy": galaxy, "mixture": mixture, "rs126": proteins}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=experiments, default=experiments)
    parser.add_argument("--plots", type=Path, default=Path(__file__).parent)
    arguments = parser.parse_args()
    arguments.plots.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        print(f"\n{name}", flush=True)
        experiments[name]().savefig(arguments.plots / f"crf-{name}.png", dpi=80)


if __name__ == "__main__":
    main()
