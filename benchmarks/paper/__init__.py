"""The experiments of the Σ-optimality paper, redrawn."""
