"""The coordinates in which the members see a row, and the edges that they add."""
