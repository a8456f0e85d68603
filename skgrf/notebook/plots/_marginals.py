"""The plot of a CRF's marginals along a sequence."""

from typing import Any, Self

import numpy as np

from skgrf._typing import Floats
from skgrf._values import as_values
from skgrf.active import ActiveLearner, last_step, template_of
from skgrf.crf import KernelCRF
from skgrf.labels import find_missing
from skgrf.notebook.plots._axes import axes_or_new


class MarginalsDisplay:
    """The probability of each class at each position of one sequence.

    Parameters
    ----------
    marginals : ndarray of shape (n_positions, n_classes)
        As `KernelCRF.predict_proba` gives them for one sequence.
    classes : array-like of shape (n_classes,)
        The classes.
    y : array-like of shape (n_positions,), default=None
        The true labels, which are marked with dots. Unknown ones are left out.
    tokens : array-like of shape (n_positions,), default=None
        What to write under each position. By default, numbers.

    Attributes
    ----------
    ax_ : matplotlib.axes.Axes
    figure_ : matplotlib.figure.Figure
    im_ : matplotlib.image.AxesImage
        The marginals, with a row for each class.
    truth_ : matplotlib.collections.PathCollection or None
        The dots.

    Examples
    --------
    >>> from skgrf import KernelCRF
    >>> from skgrf.datasets import make_mixture_hmm
    >>> from skgrf.notebook import MarginalsDisplay
    >>> X, y = make_mixture_hmm(11, random_state=0)
    >>> crf = KernelCRF(max_cliques=10, random_state=0).fit(X[1:], y[1:])
    >>> MarginalsDisplay.from_estimator(crf, X[0], y[0]).im_.get_array().shape
    (3, 20)
    """

    def __init__(
        self, marginals: Floats, classes: Any, *, y: Any = None, tokens: Any = None
    ) -> None:
        self.marginals = marginals
        self.classes = classes
        self.y = y
        self.tokens = tokens

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        sequence: Any,
        y: Any = None,
        *,
        tokens: Any = None,
        ax: Any = None,
        **im_kw: Any,
    ) -> Self:
        """Plot what a fitted model makes of one sequence.

        Parameters
        ----------
        estimator : KernelCRF, or a Pipeline or an ActiveLearner that holds one
            Fitted.
        sequence : array-like of shape (n_positions, n_features)
            One example of a list or, with a `sequence_column`, its lines of the table.
        y, tokens
            As for the class.
        ax, **im_kw
            As for `plot`.

        Returns
        -------
        display : MarginalsDisplay
        """
        model = getattr(estimator, "best_estimator_", estimator)
        crf = last_step(
            template_of(model) if isinstance(model, ActiveLearner) else model
        )
        if not isinstance(crf, KernelCRF):
            raise TypeError(
                f"estimator must be or hold a KernelCRF, not {estimator!r}."
            )
        if crf.sequence_column is None:
            marginals = estimator.predict_proba([sequence])[0]
        else:
            marginals = estimator.predict_proba(sequence)
        return cls(marginals, estimator.classes_, y=y, tokens=tokens).plot(ax, **im_kw)

    def plot(self, ax: Any = None, *, colorbar: bool = True, **im_kw: Any) -> Self:
        """Draw the marginals.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, default=None
            Where to draw. By default, in a new figure.
        colorbar : bool, default=True
            Whether to add a colour bar.
        **im_kw : dict
            Passed to `matplotlib.axes.Axes.imshow`.

        Returns
        -------
        self : MarginalsDisplay
        """
        n_positions, n_classes = np.shape(self.marginals)
        for name, values in ("y", self.y), ("tokens", self.tokens):
            if values is not None and len(values) != n_positions:
                raise ValueError(
                    f"The sequence has {n_positions} positions, but {name} has "
                    f"{len(values)}. Give one entry for each position."
                )
        self.ax_ = ax = axes_or_new(ax, figsize=(8, 1.5 + 0.25 * n_classes))
        self.figure_ = ax.figure
        style = {"cmap": "Blues", "vmin": 0, "vmax": 1, "aspect": "auto"} | im_kw
        self.im_ = ax.imshow(
            np.transpose(self.marginals), interpolation="none", **style
        )
        self.truth_ = None if self.y is None else self._draw_truth()
        ax.set_yticks(range(n_classes), list(map(str, self.classes)), parse_math=False)
        ax.set(xlabel="Position", ylabel="Class")
        if self.tokens is None:
            ax.xaxis.get_major_locator().set_params(integer=True)
        else:
            tokens = list(map(str, self.tokens))
            longest = max(map(len, tokens))
            angle = 90 if longest > 1 and longest * n_positions > 70 else 0
            ax.set_xticks(range(n_positions), tokens, parse_math=False, rotation=angle)
        if colorbar:
            ax.figure.colorbar(self.im_, ax=ax, label="Probability")
        return self

    def _draw_truth(self) -> Any:
        y = as_values(list(self.y))
        rows = {label: row for row, label in enumerate(self.classes)}
        known = [k for k in np.flatnonzero(~find_missing(y, None)) if y[k] in rows]
        style = {"color": "tab:orange", "edgecolors": "white", "s": 25}
        dots = self.ax_.scatter(known, [rows[y[k]] for k in known], **style)
        self.ax_.legend(
            [dots],
            ["True class"],
            loc="lower right",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
        return dots
