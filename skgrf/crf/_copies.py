"""Finding equal rows or columns of a matrix, by 64-bit hashes."""

import numpy as np

from skgrf._typing import Ints


def hash_entries(places: Ints, values: np.ndarray) -> np.ndarray:
    """Return a code for each entry. Their sum stands for the vector that they form."""
    bits = (values.astype(np.float64) + 0.0).view(np.uint64)  # the sum turns -0 into 0
    return _mix(_mix(bits) + places.astype(np.uint64))


def hash_groups(groups: Ints, codes: np.ndarray, n_groups: int) -> np.ndarray:
    """Sum the codes of each group's entries."""
    sums = np.zeros(n_groups, dtype=np.uint64)
    np.add.at(sums, groups, codes)
    return sums


def _mix(bits: np.ndarray) -> np.ndarray:
    """Apply the finaliser of SplitMix64 (Steele, Lea and Flood, 2014), in place."""
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits
