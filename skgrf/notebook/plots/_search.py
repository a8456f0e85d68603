"""The plot of the targets found against the labels spent."""

from typing import Any, Self

import numpy as np

from skgrf._values import show
from skgrf.active import ActiveLearner
from skgrf.labels import matching
from skgrf.notebook.plots._axes import add_legend, axes_or_new
from skgrf.query import ActiveSearchQuery


class SearchDisplay:
    """How many targets a search has found, after each label.

    Parameters
    ----------
    n_found : array-like of shape (n_labels + 1,)
        The number found with no label, with one, and so on.
    name : str, default="found"
        The curve's name in the legend.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
    figure_ : matplotlib.figure.Figure
    line_ : matplotlib.lines.Line2D

    Examples
    --------
    >>> from skgrf import ActiveLearner, ActiveSearchQuery
    >>> from skgrf.notebook import SearchDisplay
    >>> learner = ActiveLearner(strategy=ActiveSearchQuery("spam"))
    >>> learner = learner.fit([[0.0], [1.0], [2.0]], ["spam", "ham", "spam"])
    >>> SearchDisplay.from_learner(learner).n_found.tolist()
    [0, 1, 1, 2]
    """

    def __init__(self, n_found: Any, *, name: str = "found") -> None:
        self.n_found = n_found
        self.name = name

    @classmethod
    def from_learner(
        cls,
        learner: ActiveLearner,
        *,
        target: Any = None,
        name: str | None = None,
        ax: Any = None,
        **line_kw: Any,
    ) -> Self:
        """Plot a learner's labels as they stand, in the order first taught.

        Parameters
        ----------
        learner : ActiveLearner
            A fitted one.
        target : label, default=None
            The class to count. By default, that of the learner's `ActiveSearchQuery`.
            One that has not been found gives a flat line.
        name : str, default=None
            The curve's name in the legend. By default, the target.
        ax, **line_kw
            As for `plot`.

        Returns
        -------
        display : SearchDisplay
        """
        labels, search = learner.labels_, learner.strategy_
        if target is not None:
            _check_target(target, learner)
            search = ActiveSearchQuery(target)
        if not isinstance(search, ActiveSearchQuery):
            raise ValueError(
                "The learner's strategy is no ActiveSearchQuery, so say which class to "
                "count, with target."
            )
        n_found = np.cumsum([0, *(search.count_found([each]) for each in labels)])
        name = str(search.target) if name is None else name
        return cls(n_found, name=name).plot(ax, **line_kw)

    def plot(self, ax: Any = None, **line_kw: Any) -> Self:
        """Draw the curve.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw. By default, in a new figure. Curves in one `ax` share a
            legend.
        **line_kw : dict
            Passed to `matplotlib.axes.Axes.plot`.

        Returns
        -------
        self : SearchDisplay
        """
        self.ax_ = ax = axes_or_new(ax)
        self.figure_ = ax.figure
        style = {"label": self.name, "drawstyle": "steps-post"} | line_kw
        (self.line_,) = ax.plot(np.arange(len(self.n_found)), self.n_found, **style)
        ax.set(xlabel="Labels", ylabel="Targets found")
        # With room for one label and one target, a flat line has whole ticks too.
        ax.update_datalim([(1, 1)])
        ax.autoscale_view()
        ax.locator_params(integer=True)
        # Matplotlib names a line that has no label "_child" and a number.
        lines = [line for line in ax.lines if not line.get_label().startswith("_child")]
        add_legend(ax, lines, [line.get_label() for line in lines], loc="upper left")
        return self


def _check_target(target: Any, learner: ActiveLearner) -> None:
    """Refuse a target that is misspelt or not listed. Any other may yet turn up."""
    classes = learner.classes_.tolist()
    is_wrong = learner.classes is not None or matching(target, classes)
    if target not in classes and is_wrong:
        raise ValueError(
            f"The target {show(target)} is not one of the learner's classes, "
            f"{classes}. Pass one of them as it is written there."
        )
