"""What both ways of training share: the likelihood, and its optimiser."""
