"""How predictions are combined, for each kind of label."""
