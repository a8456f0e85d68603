"""Graphs that join each row of a feature table to its nearest neighbours."""
