"""The labelling widget and the plots.

The plots need the ``plot`` extra, and the widget the ``notebook`` extra.
"""

from typing import TYPE_CHECKING, Any

from skgrf.notebook.plots._certification import CertificationDisplay
from skgrf.notebook.plots._graph import GraphDisplay
from skgrf.notebook.plots._learning_curve import LearningCurveDisplay
from skgrf.notebook.plots._marginals import MarginalsDisplay
from skgrf.notebook.plots._search import SearchDisplay

if TYPE_CHECKING:
    from skgrf.notebook.widget._widget import LabelingWidget

__all__ = [
    "CertificationDisplay",
    "GraphDisplay",
    "LabelingWidget",
    "LearningCurveDisplay",
    "MarginalsDisplay",
    "SearchDisplay",
]


def __getattr__(name: str) -> Any:
    # Imported on demand, so that the plots work without ipywidgets.
    if name != "LabelingWidget":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from skgrf.notebook.widget._widget import LabelingWidget
    except ModuleNotFoundError as error:
        error.add_note(
            'The widget needs the notebook extra: run pip install ".[notebook]" in the '
            "project's folder, then restart Jupyter."
        )
        raise
    return LabelingWidget
