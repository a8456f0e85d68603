"""The plot of a score against the number of labels."""

from typing import Any, Self

import numpy as np

from skgrf._parameters import check_number
from skgrf.active import compare_strategies
from skgrf.notebook.plots._axes import add_legend, add_side_legend, axes_or_new


class LearningCurveDisplay:
    """Learning curves of query strategies, with error bands.

    Parameters
    ----------
    table : dict of array-like, or DataFrame
        As `skgrf.compare_strategies` returns it: the columns "strategy", "n_labels",
        the score and, for the bands, the score's name followed by "_se".
    score : str, default="accuracy"
        The column to plot.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
    figure_ : matplotlib.figure.Figure
    lines_ : list of matplotlib.lines.Line2D
        One for each strategy, in the order of the table.
    fill_between_ : list of matplotlib.collections.PolyCollection
        Their bands, if the table has standard errors.

    Examples
    --------
    >>> from skgrf.notebook import LearningCurveDisplay
    >>> table = {"strategy": ["random"] * 2, "n_labels": [10, 20]}
    >>> table |= {"accuracy": [0.6, 0.7], "accuracy_se": [0.03, 0.02]}
    >>> len(LearningCurveDisplay.from_results(table).lines_)
    1
    """

    def __init__(self, table: Any, *, score: str = "accuracy") -> None:
        self.table = table
        self.score = score

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        strategies: Any,
        X: Any,
        y: Any,
        *,
        score: str = "accuracy",
        ax: Any = None,
        **options: Any,
    ) -> Self:
        """Compare strategies on data whose labels are known, and plot the results.

        Parameters
        ----------
        estimator, strategies, X, y, **options
            As for `skgrf.compare_strategies`.
        score : str, default="accuracy"
            The column to plot.
        ax : matplotlib.axes.Axes, default=None
            Where to draw. By default, in a new figure.

        Returns
        -------
        display : LearningCurveDisplay
            Its ``table`` holds the results.
        """
        table = compare_strategies(estimator, strategies, X, y, **options)
        return cls.from_results(table, score=score, ax=ax)

    @classmethod
    def from_results(
        cls, table: Any, *, score: str = "accuracy", ax: Any = None, **options: Any
    ) -> Self:
        """Plot the results of `skgrf.compare_strategies`.

        Parameters
        ----------
        table, score
            As for the class.
        ax, **options
            As for `plot`.

        Returns
        -------
        display : LearningCurveDisplay
        """
        return cls(table, score=score).plot(ax, **options)

    def plot(self, ax: Any = None, *, n_errors: float = 1.0, **line_kw: Any) -> Self:
        """Draw the curves.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw. By default, in a new figure.
        n_errors : float, default=1.0
            How many standard errors a band reaches to each side.
        **line_kw : dict
            Passed to `matplotlib.axes.Axes.plot`.

        Returns
        -------
        self : LearningCurveDisplay
        """
        check_number("n_errors", n_errors)
        names, sizes, scores = map(self._column, ["strategy", "n_labels", self.score])
        has_errors = f"{self.score}_se" in self.table
        is_own_figure = ax is None
        self.ax_ = ax = axes_or_new(ax)
        self.figure_, self.lines_, self.fill_between_ = ax.figure, [], []
        strategies = list(dict.fromkeys(names.tolist()))
        for name in strategies:
            rows = np.flatnonzero(names == name)
            rows = rows[np.argsort(sizes[rows], kind="stable")]
            x, y = sizes[rows], scores[rows]
            style = {"label": name, "marker": "." if len(x) < 20 else ""} | line_kw
            self.lines_ += ax.plot(x, y, **style)
            if has_errors:
                reach = n_errors * self._column(f"{self.score}_se")[rows]
                style = {"color": self.lines_[-1].get_color(), "alpha": 0.2, "lw": 0}
                self.fill_between_ += [
                    ax.fill_between(x, y - reach, y + reach, **style)
                ]
        ax.set(xlabel="Labels", ylabel=self.score.replace("_", " ").capitalize())
        handles = self.lines_ + self.fill_between_[:1]
        bands = f"bands: ± {n_errors:g} standard error{'s' * (n_errors != 1)}"
        entries = strategies + [bands] * bool(self.fill_between_)
        if len(strategies) <= 6:  # more would cover the curves
            add_legend(ax, handles, entries)
        else:
            add_side_legend(ax, handles, entries, may_grow=is_own_figure)
        return self

    def _column(self, name: str) -> np.ndarray:
        if name not in self.table:
            raise ValueError(
                f"The table has no column {name!r}, only {list(self.table)}. Pass what "
                "compare_strategies returns, and one of its columns as score."
            )
        return np.asarray(self.table[name])
