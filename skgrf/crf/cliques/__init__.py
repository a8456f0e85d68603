"""Training in the dual, with kernels centred on greedily selected cliques."""
