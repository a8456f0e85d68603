"""The plot of what a certification has proved against the labels spent."""

from typing import Any, Self

import numpy as np

from skgrf.active import Certification
from skgrf.notebook.plots._axes import axes_or_new


class CertificationDisplay:
    """The accuracy or recall that a job has proved, after each of its rounds.

    Parameters
    ----------
    n_labeled, bound : array-like of shape (n_points,)
        The labels so far, and the share that they proved.
    goal : float
        The share to prove.
    expected_remaining : int, default=0
        The forecast of the labels still needed, which is drawn as a dotted line.
    measure : str, default="accuracy"
        What the share is, for the axis.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
    figure_ : matplotlib.figure.Figure
    line_ : matplotlib.lines.Line2D

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skgrf import ActiveLearner
    >>> from skgrf.notebook import CertificationDisplay
    >>> X, y = make_moons(500, noise=0.05, random_state=0)
    >>> job = ActiveLearner(random_state=0).fit(X).certify(accuracy=0.9)
    >>> job = job.run(lambda rows: y[rows], progress=False)
    >>> bool(CertificationDisplay.from_certification(job).bound[-1] >= 0.9)
    True
    """

    def __init__(
        self,
        n_labeled: Any,
        bound: Any,
        *,
        goal: float,
        expected_remaining: int = 0,
        measure: str = "accuracy",
    ) -> None:
        self.n_labeled = n_labeled
        self.bound = bound
        self.goal = goal
        self.expected_remaining = expected_remaining
        self.measure = measure

    @classmethod
    def from_certification(
        cls, job: Certification, *, ax: Any = None, **line_kw: Any
    ) -> Self:
        """Plot a job as it stands.

        Parameters
        ----------
        job : Certification
            From `ActiveLearner.certify`. It need not be done.
        ax, **line_kw
            As for `plot`.

        Returns
        -------
        display : CertificationDisplay
        """
        if not isinstance(job, Certification):
            raise TypeError(f"job must come from learner.certify, not be {job!r}.")
        progress = job.progress()
        return cls(
            progress["n_labeled"],
            progress["bound"],
            goal=job.accuracy or job.recall or 1,
            expected_remaining=progress["expected_remaining"][-1],
            measure="accuracy" if job.accuracy else "recall",
        ).plot(ax, **line_kw)

    def plot(self, ax: Any = None, **line_kw: Any) -> Self:
        """Draw the curve, the goal and the forecast.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw. By default, in a new figure.
        **line_kw : dict
            Passed to `matplotlib.axes.Axes.plot`.

        Returns
        -------
        self : CertificationDisplay
        """
        self.ax_ = ax = axes_or_new(ax)
        self.figure_ = ax.figure
        n_labeled, bound = np.asarray(self.n_labeled), np.asarray(self.bound)
        (self.line_,) = ax.plot(n_labeled, bound, **{"label": "proved"} | line_kw)
        ax.axhline(self.goal, color="gray", linestyle="--", label="goal")
        if self.expected_remaining:
            ax.plot(
                [n_labeled[-1], n_labeled[-1] + self.expected_remaining],
                [bound[-1], self.goal],
                ":",
                color=self.line_.get_color(),
                label="rough forecast",
            )
        ax.set(xlabel="Labels", ylabel=f"Least {self.measure}", ylim=(0, 1.02))
        ax.locator_params("x", integer=True)
        ax.legend(loc="lower right")
        return self
