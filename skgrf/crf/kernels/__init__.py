"""Kernels between cliques."""
