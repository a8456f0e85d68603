"""Warnings that users may want to filter, and errors that they may want to catch."""

__all__ = ["EstimateWarning", "JournalError", "PoorGraphWarning", "UnreachedWarning"]


class EstimateWarning(UserWarning):
    """Variances or scores are estimated from samples, as the graph is too large."""


class JournalError(ValueError):
    """A journal cannot be used, for the reason given. The file has not been changed."""


class PoorGraphWarning(UserWarning):
    """The graph predicts a learner's labels badly, or its rows share no feature."""


class UnreachedWarning(UserWarning):
    """Some items have no path to a label, so they get the labels' class shares."""
