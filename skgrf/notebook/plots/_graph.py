"""The plot of a graph with what a model makes of it."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy import sparse

from skgrf._parameters import check_count, check_option
from skgrf._typing import Floats, Ints
from skgrf._values import show
from skgrf.active import ActiveLearner, last_step, session_of
from skgrf.grf import BaseGRF
from skgrf.notebook.plots._axes import add_side_legend, axes_or_new, class_styles
from skgrf.notebook.plots._layout import lay_out

_MAX_EDGES = 50_000
_MAX_NAME = 30  # characters of a class in the legend


class GraphDisplay:
    """A graph with its predictions, their uncertainty and the order of the queries.

    Make one with `from_estimator`.

    Parameters
    ----------
    adjacency : sparse matrix of shape (n_nodes, n_nodes)
        The edges. Of more than 50,000, an even sample is drawn.
    positions : ndarray of shape (n_nodes, 2)
        Where the nodes go. Pass a display's on to the next to save laying them out.
    probabilities : ndarray of shape (n_nodes, n_classes)
        The class probabilities. Before any label there may be no column.
    classes : ndarray of shape (n_classes,)
        The classes.
    labeled : ndarray of shape (n_labeled,)
        The labelled nodes, as positions in `adjacency`.
    ordered : bool, default=True
        Whether `labeled` is in the order of the queries.
    nodes : array-like of shape (n_nodes,), default=None
        The nodes' ids. By default, their positions in `adjacency`.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
    figure_ : matplotlib.figure.Figure
    edges_ : matplotlib.collections.LineCollection
    nodes_ : matplotlib.collections.PathCollection
    labeled_ : matplotlib.collections.PathCollection
        The rings round the labelled nodes.
    texts_ : list of matplotlib.text.Text
        The numbers of the queries.
    names_ : list of matplotlib.text.Text
        The names of the nodes, if any were asked for.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skgrf import ActiveLearner
    >>> from skgrf.notebook import GraphDisplay
    >>> X, y = make_moons(200, noise=0.08, random_state=0)
    >>> learner = ActiveLearner().fit(X).run(y.__getitem__, 3, progress=False)
    >>> display = GraphDisplay.from_estimator(learner, positions=X)
    >>> [text.get_text() for text in display.texts_]
    ['1', '2', '3']
    """

    def __init__(
        self,
        *,
        adjacency: Any,
        positions: Floats,
        probabilities: Floats,
        classes: np.ndarray,
        labeled: Ints,
        ordered: bool = True,
        nodes: Any = None,
    ) -> None:
        self.adjacency = adjacency
        self.positions = positions
        self.probabilities = probabilities
        self.classes = classes
        self.labeled = labeled
        self.ordered = ordered
        self.nodes = nodes

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, positions: Any = None, ax: Any = None, **options: Any
    ) -> Self:
        """Plot a learner's or a classifier's graph.

        Parameters
        ----------
        estimator : ActiveLearner, GRFClassifier or a Pipeline that ends in one
            Fitted. Only a learner has an order of queries.
        positions : array-like of shape (n_nodes, 2), or dict, default=None
            Where the nodes go, in the graph's order or by node id, as networkx's
            layouts give them. By default a layout of up to 20,000 nodes is computed.
        ax, **options
            As for `plot`.

        Returns
        -------
        display : GraphDisplay
        """
        is_learner = isinstance(estimator, ActiveLearner)
        parts = (_of_learner if is_learner else _of_classifier)(estimator)
        if positions is None:
            positions = lay_out(parts["adjacency"])
        positions = _check_positions(positions, parts["nodes"])
        return cls(positions=positions, ordered=is_learner, **parts).plot(ax, **options)

    def plot(
        self,
        ax: Any = None,
        *,
        color: str = "prediction",
        n_numbered: int = 20,
        names: Any = False,
        **scatter_kw: Any,
    ) -> Self:
        """Draw the graph.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw. By default, in a new figure.
        color : {"prediction", "uncertainty"}, default="prediction"
            Colour a node by its predicted class, paler where that is less sure, or by
            one minus that class's probability.
        n_numbered : int, default=20
            How many of the first queries to number.
        names : bool, array-like of shape (n_nodes,) or dict, default=False
            What to write under the nodes: with True their ids, or else a name for each
            in the graph's order, or for some of them by id.
        **scatter_kw : dict
            Passed to `matplotlib.axes.Axes.scatter` for the nodes.

        Returns
        -------
        self : GraphDisplay
        """
        check_option("color", color, ("prediction", "uncertainty"))
        check_count("n_numbered", n_numbered, 0)
        named, is_own_figure = self._names(names), ax is None
        self.ax_ = ax = axes_or_new(ax)
        self.figure_ = ax.figure
        size = float(np.clip(15_000 / len(self.positions), 1, 120))
        self._draw_edges()
        self._draw_nodes(color, {"s": size, "linewidths": 0, "zorder": 2} | scatter_kw)
        ring = {"facecolors": "none", "edgecolors": "black", "linewidths": 1}
        places = self.positions[self.labeled]
        self.labeled_ = ax.scatter(*places.T, s=size + 25, zorder=3, **ring)
        box = {"boxstyle": "round,pad=0.1", "fc": "white", "lw": 0, "alpha": 0.8}
        style = {"textcoords": "offset points", "fontsize": 8, "bbox": box, "zorder": 4}
        self.texts_ = [
            ax.annotate(str(k + 1), place, (4, 4), **style)
            for k, place in enumerate(places[: n_numbered if self.ordered else 0])
        ]
        style |= {"ha": "center", "va": "top", "parse_math": False}
        self.names_ = [
            ax.annotate(_shortened(name), self.positions[k], (0, -7), **style)
            for k, name in named.items()
        ]
        ax.set_aspect("equal", "datalim")
        ax.set_axis_off()
        self._draw_legend(color, is_own_figure)
        return self

    def _names(self, names: Any) -> dict[int, Any]:
        """Return the text for each node that has one, by its position."""
        n_nodes = len(self.positions)
        nodes = list(range(n_nodes) if self.nodes is None else self.nodes)
        if isinstance(names, bool):
            return dict(enumerate(nodes * names))
        if hasattr(names, "keys"):  # a Series goes by its index, as a dict does
            found = {k: names[node] for k, node in enumerate(nodes) if node in names}
            if found:
                return found
        elif len(names) == n_nodes:
            return dict(enumerate(names))
        raise ValueError(
            f"names must have one entry for each of the {n_nodes:,} nodes, or be keyed "
            f"by their ids, such as {show(nodes[0])}."
        )

    def _draw_edges(self) -> None:
        from matplotlib.collections import LineCollection

        ends = np.transpose(sparse.triu(self.adjacency).nonzero())
        ends = ends[:: len(ends) // (_MAX_EDGES + 1) + 1]
        width = 0.8 if len(ends) < 1000 else 0.25
        lines = LineCollection(
            list(self.positions[ends]), colors="0.8", lw=width, zorder=1
        )
        self.edges_ = self.ax_.add_collection(lines)

    def _draw_nodes(self, color: str, style: dict[str, Any]) -> None:
        from matplotlib.markers import MarkerStyle

        ax, n_classes = self.ax_, len(self.classes)
        if not n_classes:
            self.nodes_ = ax.scatter(*self.positions.T, **{"color": "0.5"} | style)
            return
        sureness = self.probabilities.max(axis=1)
        if color == "uncertainty":
            scale = {"c": 1 - sureness, "vmin": 0, "vmax": 1 - 1 / max(n_classes, 2)}
            style = scale | {"cmap": "YlOrRd"} | style
            self.nodes_ = ax.scatter(*self.positions.T, **style)
            bar = {"label": "Uncertainty", "shrink": 0.7, "location": "bottom"}
            ax.figure.colorbar(self.nodes_, ax=ax, **bar)
            return
        palette, markers = class_styles(n_classes)
        predicted = self.probabilities.argmax(axis=1)
        colors = palette[predicted]
        above_chance = (n_classes * sureness - 1) / max(n_classes - 1, 1)
        colors[:, 3] = 0.25 + 0.75 * above_chance.clip(0, 1)
        self.nodes_ = ax.scatter(*self.positions.T, **{"c": colors} | style)
        if len(set(markers)) > 1 and "marker" not in style:
            shapes = [MarkerStyle(each) for each in markers]
            paths = [s.get_path().transformed(s.get_transform()) for s in shapes]
            self.nodes_.set_paths([paths[code] for code in predicted])

    def _draw_legend(self, color: str, may_grow: bool) -> None:
        from matplotlib.lines import Line2D

        def mark(marker: str, color: Any, **style: Any) -> Any:
            return Line2D([], [], marker=marker, color=color, ls="", **style)

        entries = []
        if color == "prediction" and len(self.classes):
            styles = zip(self.classes, *class_styles(len(self.classes)), strict=True)
            entries += [(mark(m, c), _shortened(name)) for name, c, m in styles]
            entries.append((mark("o", "0.3", alpha=0.3, mew=0), "paler: less sure"))
        if len(self.labeled):
            entries.append((mark("o", "black", mfc="none", ms=9), "labelled"))
        if self.texts_:
            entries.append((mark("$1$", "black", mew=0, ms=7), "order of queries"))
        if entries:
            handles, names = map(list, zip(*entries, strict=True))
            add_side_legend(self.ax_, handles, names, may_grow=may_grow)
            if color == "prediction" and len(self.classes):
                self.ax_.get_legend().set_title("Predicted class")


def _shortened(name: Any) -> str:
    """Cut the middle out of a long name, since names often differ only at the end."""
    text, half = str(name), _MAX_NAME // 2
    return text if len(text) <= _MAX_NAME else f"{text[:half]}…{text[1 - half :]}"


def _of_learner(learner: ActiveLearner) -> dict[str, Any]:
    model = session_of(learner).model
    if model.kind.lengths is not None:
        raise TypeError("This learner's rows are sequences. Use MarginalsDisplay.")
    if not model.kind.one_class_a_row:
        raise TypeError(
            "GraphDisplay colours each node by its one class, and this learner's "
            "labels are numbers or tags. Plot learner.results() instead."
        )
    field = model.field()
    adjacency = field.prior.weights
    probabilities = np.empty((adjacency.shape[0], 0))
    if len(learner.classes_):
        probabilities = field.probabilities.copy()
        if model.probabilities is not None:
            probabilities[model.nodes] = model.probabilities(np.arange(model.n_rows))
    return {
        "nodes": model.nodes if model.network is None else model.network.nodes,
        "adjacency": adjacency,
        "probabilities": probabilities,
        "classes": learner.classes_,
        "labeled": model.nodes[learner.labeled_],
    }


def _of_classifier(estimator: Any) -> dict[str, Any]:
    classifier = last_step(estimator)
    if not isinstance(classifier, BaseGRF):
        raise TypeError(
            f"estimator must be an ActiveLearner or a GRFClassifier, not {estimator!r}."
        )
    return {
        "nodes": classifier.nodes_,
        "adjacency": classifier.graph_,
        "probabilities": classifier.label_distributions_,
        "classes": classifier.classes_,
        "labeled": np.flatnonzero(classifier.field_.codes >= 0),
    }


def _check_positions(positions: Any, names: np.ndarray) -> Floats:
    if isinstance(positions, Mapping):
        for name in names.tolist():
            if name not in positions:
                raise ValueError(
                    f"positions lacks node {show(name)}. Place every node."
                )
        positions = [positions[name] for name in names.tolist()]
    positions = np.asarray(positions, dtype=float)
    if positions.shape != (len(names), 2):
        raise ValueError(
            f"positions has shape {positions.shape}. Give x and y for each of the "
            f"graph's {len(names):,} nodes."
        )
    return positions
