"""Kernel conditional random fields. The public names are exported by `skgrf`."""

from skgrf.crf._adapters import PositionTransformer, position_scorer
from skgrf.crf._classifier import KernelCRF
from skgrf.crf._example import GraphExample
from skgrf.crf._graph_kernel import GraphKernel
from skgrf.crf._window import SlidingWindow

__all__ = [
    "GraphExample",
    "GraphKernel",
    "KernelCRF",
    "PositionTransformer",
    "SlidingWindow",
    "position_scorer",
]
