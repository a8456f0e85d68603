"""Warnings that users may want to filter."""

__all__ = ["EstimateWarning", "UnreachedWarning"]


class EstimateWarning(UserWarning):
    """Variances or scores are estimated from samples, as the graph is too large."""


class UnreachedWarning(UserWarning):
    """Some items have no path to a label, so they get the labels' class shares."""
