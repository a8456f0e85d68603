"""What the covariance needs of a solver, and how a factor provides it."""

import copy
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

from skgrf._typing import Floats, Ints, Mask
from skgrf.linalg import Solver
from skgrf.posterior._prior import Prior
from skgrf.posterior._ties import first_best

# The scores of the candidates at some positions, which fall as their variances rise.
Scorer = Callable[[Ints | slice, Floats], Floats]


class Entries(NamedTuple):
    """One value for each node."""

    values: Floats
    # Set for estimates only: a lower bound that holds until the node has a label.
    least: Floats | None = None


class Route:
    """The way to the entries of the covariance ``C = solver⁻¹ / beta``, by a factor.

    Every entry is exact, and selected inversion gives the whole diagonal at once.
    """

    # Whether the whole diagonal costs little enough to compute it for a pick.
    has_cheap_diagonal = True

    def __init__(self, prior: Prior, solver: Solver) -> None:
        self.prior, self.solver = prior, solver

    @property
    def needs_columns(self) -> bool:
        """Whether `observe` must be given the label's column."""
        return False

    def is_exact(self, n_entries: int) -> bool:
        """Tell whether that many exact entries of the diagonal are affordable."""
        return True

    def reconsidered(self, n_entries: int) -> "Route":
        """Return the best route to that many entries, which may be this one."""
        return self

    def column(self, node: int) -> Floats:
        """Return one column of C."""
        return self.solver.column(node) / self.prior.beta

    def diagonal(self) -> Entries:
        """Return the diagonal of C."""
        return Entries(self.solver.inverse_diagonal() / self.prior.beta)

    def squares(self, sums: Callable[[], Floats]) -> Entries:
        """Return the diagonal of C², given a way to the row sums of C."""
        return Entries(self.solver.squared_inverse_diagonal() / self.prior.beta**2)

    def maximise(
        self, nodes: Ints, score: Scorer, sums: Floats, unanchored: Mask
    ) -> int:
        """Return the position in `nodes` of the best score."""
        return first_best(score(slice(None), self.diagonal().values[nodes]))

    def prefetched(self, nodes: Ints) -> Iterator[int]:
        """Yield `nodes`, each when it is cheap to `observe`."""
        return iter(nodes.tolist())

    def observe(
        self,
        node: int,
        column: Floats | None,
        influence: Floats | None,
        is_first: bool,
        weight: float,
    ) -> None:
        """Take a label, which `is_first` if it anchors its component."""
        self.solver.add_shift(node, self.prior.label_shift * weight)

    def copy(self) -> Self:
        """Return a route that can observe without changing this one."""
        twin = copy.copy(self)
        twin.solver = self.solver.copy()
        return twin
