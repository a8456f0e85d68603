"""Warnings that point at the user's code."""

import inspect
import warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn as ``warnings.warn`` does, from the first frame outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] == "skgrf":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
