"""Building and converting graphs. The public names are exported by `skgrf`."""

from skgrf.graph._adjacency import as_adjacency
from skgrf.graph._attributed import add_neighbors, align_features, graph_with_features
from skgrf.graph._edges import graph_from_edges
from skgrf.graph._network import Network, as_network, locate
from skgrf.graph._precomputed import AffinityGraph
from skgrf.graph._shared import share_graph
from skgrf.graph.neighbors._approximate import ApproximateIndex
from skgrf.graph.neighbors._centring import Origin, centred, find_origin
from skgrf.graph.neighbors._distances import GivenDistances
from skgrf.graph.neighbors._duplicates import first_equal_rows, sum_duplicates
from skgrf.graph.neighbors._features import KernelGraph, NeighborGraph
from skgrf.graph.neighbors._index import ExactIndex
from skgrf.graph.neighbors._table import TableGraph
from skgrf.graph.neighbors._units import Units
from skgrf.graph.reading._networkx import is_networkx, without_attributes
