"""Kernel conditional random fields. The public names are exported by `skgrf`."""

from skgrf.crf._adapters import PositionTransformer, position_scorer
from skgrf.crf._classifier import KernelCRF
from skgrf.crf._constraints import check_tags
from skgrf.crf._dicts import holds_dicts
from skgrf.crf._entities import entity_scorer
from skgrf.crf._example import GraphExample
from skgrf.crf._graph_kernel import GraphKernel
from skgrf.crf._inputs import read_batch
from skgrf.crf._lists import PerExample, example_tables, is_example_list, stack
from skgrf.crf._window import SlidingWindow

__all__ = [
    "GraphExample",
    "GraphKernel",
    "KernelCRF",
    "PerExample",
    "PositionTransformer",
    "SlidingWindow",
    "check_tags",
    "entity_scorer",
    "example_tables",
    "holds_dicts",
    "is_example_list",
    "position_scorer",
    "read_batch",
    "stack",
]
