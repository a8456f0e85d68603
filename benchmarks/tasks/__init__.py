"""Regression and several labels, beside their baselines."""
