"""Solving by factorisation: banded for a small graph, and otherwise sparse."""
