"""Warnings that users may want to filter."""

__all__ = ["UnreachedWarning"]


class UnreachedWarning(UserWarning):
    """Some items have no path to a label, so they get the labels' class shares."""
