"""What the plots share."""

import math
from typing import Any

import numpy as np

_MARKERS = "os^DvPX*<>"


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


def add_side_legend(ax: Any, handles: list, names: list, *, may_grow: bool) -> None:
    """Add a legend to the right of `ax`, in room that no plot uses.

    If the figure `may_grow`, it is widened so that the plot keeps its size.
    """
    figure, room = ax.figure, ax.get_window_extent()
    style = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
    style |= {"columnspacing": 0.8, "handletextpad": 0.3, "labelspacing": 0.35}
    for size in "medium", "small", "x-small", "xx-small":
        legend = add_legend(ax, handles, names, fontsize=size, **style)
        ncols = math.ceil(1.1 * legend.get_window_extent().height / room.height)
        legend = add_legend(ax, handles, names, fontsize=size, ncols=ncols, **style)
        extent = legend.get_window_extent()
        if extent.width <= room.width / 2 or (may_grow and size == "small"):
            break
    if may_grow:
        figure.set_figwidth(0.8 * figure.get_figwidth() + extent.width / figure.dpi)
    elif figure.figure.get_layout_engine() is None:  # which would make the room
        share = min(1.05 * extent.width / room.width, 0.75)
        ax.set_position(ax.get_position(original=True).shrunk(1 - share, 1))


def class_styles(n_classes: int) -> tuple[np.ndarray, list[str]]:
    """Return a colour and a marker for each class. No eye tells 30 colours apart."""
    from matplotlib import colormaps

    classes = np.arange(n_classes)
    markers = [_MARKERS[k % len(_MARKERS)] for k in classes // 10]
    return colormaps["tab10"](classes % 10), markers
