"""What both ways of training share: the risk, and its optimiser."""
