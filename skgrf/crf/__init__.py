"""Kernel conditional random fields. The public names are exported by `skgrf`."""

from skgrf.crf._classifier import KernelCRF
from skgrf.crf.inputs._batch import read_batch
from skgrf.crf.inputs._constraints import check_tags
from skgrf.crf.inputs._dicts import holds_dicts
from skgrf.crf.inputs._example import GraphExample
from skgrf.crf.inputs._lists import PerExample, example_tables, is_example_list, stack
from skgrf.crf.kernels._graph_kernel import GraphKernel
from skgrf.crf.tools._adapters import PositionTransformer, position_scorer
from skgrf.crf.tools._entities import entity_scorer, find_entities
from skgrf.crf.tools._window import SlidingWindow
