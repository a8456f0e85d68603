"""The posterior that the estimators and the strategies share."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.field._covariance import Covariance
from skgrf.field._prior import Prior
from skgrf.linalg import Solver

# From about this many new labels at once, starting afresh is the cheaper way.
_MAX_UPDATES = 200


class _Labels(NamedTuple):
    nodes: Ints
    targets: Floats


class Posterior:
    """Fields with one prior and the same labelled nodes: one for each target column.

    Setting the targets is instant. The covariance and the mean catch up when they are
    next read, by a rank-one update for each new label, so an interruption can cost
    work but never a label.

    Parameters
    ----------
    prior : Prior
    method, n_solves
        As for `skgrf.linalg.make_solver`.
    """

    def __init__(self, prior: Prior, method: str = "auto", n_solves: int = 1) -> None:
        self.prior = prior
        self._method, self._n_solves = method, n_solves
        self._like: Solver | None = None
        self._labels = _Labels(np.empty(0, np.intp), np.empty((0, 0)))
        self._state: tuple[Covariance, Floats | None, _Labels] | None = None

    def reuse_layout(self, like: Solver | None) -> None:
        """Spare the next factorisation its ordering, given a solver of this graph."""
        self._like = like

    def set_targets(self, nodes: Ints, targets: Floats) -> None:
        """Give all the labelled `nodes`, and a row of real `targets` for each."""
        order = np.argsort(nodes)
        self._labels = _Labels(nodes[order], np.asarray(targets, np.float64)[order])

    @property
    def covariance(self) -> Covariance:
        """The covariance, which all the columns share."""
        return self._catch_up()[0]

    @property
    def mean(self) -> Floats:
        """The mean, of shape (n_nodes, n_columns): zero where no label reaches."""
        covariance, mean = self._catch_up()
        if mean is None:
            mean = self.mean_given(*self._labels)
            self._state = covariance, mean, self._labels
        return mean

    def mean_given(self, nodes: Ints, targets: Floats) -> Floats:
        """Return the mean for `targets` at some labelled `nodes` and 0 at the rest."""
        prior, solver = self.prior, self.covariance.solver
        # One Jacobi step from the labels leaves a residual on their neighbours alone.
        # Its size does not depend on the noise, and it is finite for clamped labels.
        edges = prior.weights[nodes]
        pull = (edges.sum(axis=1) + prior.delta[nodes]) / prior.label_shift
        start = targets / (1 + pull)[:, None]
        mean = solver.solve(edges.T @ start)
        mean[nodes] += start
        self._sharpen(solver, mean, _Labels(nodes, targets))
        return mean

    def copy(self) -> Self:
        """Return a posterior whose targets can change without changing this one."""
        covariance, mean = self._catch_up()
        twin = copy.copy(self)
        twin._state = covariance.copy(), mean, self._labels
        return twin

    def __getstate__(self) -> dict[str, Any]:
        # Labels update the factor in place, but joblib may load it read-only.
        return {**vars(self), "_state": None, "_like": None}

    def _catch_up(self) -> tuple[Covariance, Floats | None]:
        if self._state is None or self._state[2] is not self._labels:
            # Dropped meanwhile, so that a half-made update is never used.
            state, self._state = self._state, None
            updated = state and self._update(*state)
            del state  # frees the old factor before a new one is made
            self._state = *(updated or (self._start(), None)), self._labels
        return self._state[:2]

    def _start(self) -> Covariance:
        like, self._like = self._like, None  # so as not to keep its factor alive
        observed = self._mask(self._labels.nodes)
        return Covariance(self.prior, observed, self._method, self._n_solves, like)

    def _update(
        self, covariance: Covariance, mean: Floats | None, old: _Labels
    ) -> tuple[Covariance, Floats | None] | None:
        """Apply the changes since `old`, or return None if a fresh start is needed."""
        nodes, targets = self._labels
        is_old = covariance.observed[nodes]
        new = nodes[~is_old]
        if len(new) > _MAX_UPDATES or is_old.sum() < len(old.nodes):
            return None
        # Each update of the mean costs a solve, and solving afresh costs one a column.
        if len(new) > targets.shape[1] or not np.array_equal(
            targets[is_old], old.targets
        ):
            mean = None
        for node in covariance.schedule(new):
            column = None
            if mean is not None:
                column = covariance.column(node)
                residual = targets[np.searchsorted(nodes, node)] - mean[node]
                mean = mean + np.outer(covariance.influence(node, column), residual)
            covariance.observe(node, column)
        if mean is not None and len(new):
            self._sharpen(covariance.solver, mean, self._labels)
        return covariance, mean

    def _sharpen(self, solver: Solver, mean: Floats, labels: _Labels) -> None:
        """Make tiny means accurate for their size, since classes are ratios of them.

        This needs sums with no cancellation, and so targets that are not negative.
        """
        if (labels.targets >= 0).all():
            solver.sharpen(np.maximum(mean, 0, out=mean), self._mask(labels.nodes))

    def _mask(self, nodes: Ints) -> Mask:
        mask = np.zeros(len(self.prior.delta), bool)
        mask[nodes] = True
        return mask
