"""Plots in the manner of scikit-learn's displays. They need no notebook."""
