import numpy as np


def set_classes(posterior, codes, n_classes):
    """Give the posterior the indicators of the classes in `codes`, where not -1."""
    nodes = np.flatnonzero(codes >= 0)
    posterior.set_targets(nodes, np.eye(n_classes)[codes[nodes]])
