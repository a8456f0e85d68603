"""Balancing, smoothing and calibrating the harmonic function."""
