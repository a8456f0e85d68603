"""The cost of GRFClassifierCV beside a generic search."""
