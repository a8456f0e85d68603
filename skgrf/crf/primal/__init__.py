"""Training with a weight for each sparse feature, as on text."""
