"""Transformers and scorers for lists of examples."""
