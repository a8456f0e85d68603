"""Solving by preconditioned conjugate gradients."""
