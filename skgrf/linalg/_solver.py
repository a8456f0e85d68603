"""The interface that the solvers share."""

import copy
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from skgrf._typing import Floats, Ints, Mask


class Greedy(NamedTuple):
    """The row sums and diagonal of ``C = A⁻¹ / beta``, which greedy picks update."""

    sums: Floats
    diagonal: Floats
    # Picking stops once an entry falls below these: it has lost too many digits.
    least_sums: Floats
    least_diagonal: Floats
    observed: Mask
    beta: float
    noise: float
    label_shift: float  # what a label adds to its node's shift
    tie: float  # gains within this relative distance count as equal


class Solver(ABC):
    """The inverse of ``A = L + diag(shift)``, for the Laplacian L of `weights`.

    A node whose shift is infinite is clamped: its row and column of the inverse are
    zero. On a component of the graph with no shift at all A is singular, and a
    symmetric generalised inverse stands in.

    Parameters
    ----------
    weights : csr_array of shape (n, n)
        Symmetric and positive, with no self-loops. It is shared, never changed.
    shift : ndarray of shape (n,)
        Not negative.
    """

    name: ClassVar[str]
    is_compiled: ClassVar[bool] = True

    def __init__(self, weights: csr_array, shift: Floats) -> None:
        self.weights = weights
        self.shift = np.array(shift, dtype=np.float64)

    @abstractmethod
    def solve(self, rhs: Floats) -> Floats:
        """Return ``A⁻¹ rhs``, for `rhs` of shape (n,) or (n, k)."""

    @abstractmethod
    def inverse_diagonal(self, nodes: Ints | None = None) -> Floats:
        """Return the diagonal of ``A⁻¹`` at `nodes`, or all of it."""

    @abstractmethod
    def squared_inverse_diagonal(self) -> Floats:
        """Return the diagonal of ``A⁻²``."""

    @classmethod  # noqa: B027
    def compile(cls) -> None:
        """Compile the kernels that only some systems need."""

    @classmethod  # noqa: B027
    def compile_squares(cls) -> None:
        """Compile the kernels that only `squared_inverse_diagonal` needs."""

    def add_shift(self, node: int, amount: float) -> None:
        """Add a possibly infinite `amount` to one node's shift.

        A negative one must leave the system far from singular.
        """
        self.shift[node] += amount

    def pick_greedily(self, greedy: Greedy, nodes: Ints, most: int) -> Ints:
        """Make and observe up to `most` Σ-optimal picks, where that saves time.

        Return their positions in `nodes`, which may be none.
        """
        return np.empty(0, np.intp)

    def with_shift(self, shift: Floats) -> Self | None:
        """Return a solver for other shifts, or None if it could reuse no set-up."""
        return None

    def copy(self) -> Self:
        """Return a solver whose shifts can change without changing this one's."""
        other = copy.copy(self)
        other.shift = self.shift.copy()
        return other

    def column(self, node: int) -> Floats:
        """Return one column of ``A⁻¹``."""
        unit = np.zeros(len(self.shift))
        unit[node] = 1.0
        return self.solve(unit)

    def columns(self, nodes: Ints) -> Floats:
        """Return some columns of ``A⁻¹``, in shape (len(nodes), n)."""
        units = np.zeros((len(nodes), len(self.shift)))
        units[np.arange(len(nodes)), nodes] = 1.0
        return self.solve(units.T).T

    def sharpen(self, solution: Floats, sources: Mask) -> None:  # noqa: B027
        """Refine a solution in place, until tiny rows have a small relative error.

        The solution, of shape (n, k), is not negative, and its right-hand side is zero
        except at `sources`. A direct solver needs no refinement.
        """
