"""Reading the five forms of X, the labels, and the constraints on them."""
