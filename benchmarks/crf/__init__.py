"""KernelCRF beside its peers: the experiments of its paper, accuracy and cost."""
