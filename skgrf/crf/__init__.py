"""Kernel conditional random fields."""
