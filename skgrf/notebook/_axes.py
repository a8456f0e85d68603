"""What the plots share."""

from typing import Any

import numpy as np


def axes_or_new(ax: Any, **options: Any) -> Any:
    """Return `ax`, or the axes of a new figure."""
    if ax is not None:
        return ax
    try:
        import matplotlib.pyplot as plt
    except ModuleNotFoundError as error:
        error.add_note(
            'Plots need the plot extra: run pip install ".[plot]" in the project\'s '
            "folder."
        )
        raise
    return plt.subplots(layout="constrained", **options)[1]


def add_legend(ax: Any, handles: list, names: Any, **options: Any) -> Any:
    """Add a legend whose names stay as they are, with any "$" or leading "_"."""
    legend = ax.legend(handles, ["name"] * len(handles), **options)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=str(name), parse_math=False)
    return legend


def class_colors(n_classes: int) -> np.ndarray:
    """Return a colour for each class, of shape (n_classes, 4)."""
    from matplotlib import colormaps

    if n_classes > 20:
        return colormaps["turbo"](np.linspace(0, 1, n_classes))
    return colormaps["tab10" if n_classes <= 10 else "tab20"](np.arange(n_classes))
