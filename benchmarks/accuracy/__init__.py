"""Accuracy per label, beside the paper's method and other libraries."""
