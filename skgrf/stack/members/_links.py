"""Members that learn from who a node's neighbours are.

The field assumes that linked nodes share a class. These assume only that nodes of one
class have like neighbours, which also holds where links join unlike nodes.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from skgrf.graph import Origin
from skgrf.stack.features._features import View, principal_axes
from skgrf.stack.members._member import Member
from skgrf.stack.members._ridge import KernelRidge, LinearRidge

# How many principal components of the features are averaged over the neighbours.
_N_COMPONENTS = 32


def link_members(links: csr_array, features: Any = None) -> dict[str, Member]:
    """Return ridge regressions on the links, and on the neighbours' mean `features`."""
    if not links.nnz:
        return {}
    steps = csr_array(normalize(links, "l1"))
    members: dict[str, Member] = {"links": KernelRidge(View(normalize(steps)))}
    if features is not None:
        centred = Origin(features).centre(features)
        means = steps @ principal_axes(centred, _N_COMPONENTS)[0](centred)
        means -= means.mean(axis=0)
        length = np.sqrt(means.var(axis=0).sum()) or 1.0
        members["neighbors"] = LinearRidge(View(means / length))
    return members
