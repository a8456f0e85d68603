"""The posterior that the classifier and the strategies share."""

import copy
from typing import Self

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.field._covariance import Covariance
from skgrf.field._prior import Prior
from skgrf.linalg import Solver

# From about this many new labels at once, starting afresh is the cheaper way.
_MAX_UPDATES = 200


class Posterior:
    """One field per class, each observed as 1 on its class and 0 on the others.

    Setting the labels is instant. The covariance and the mean catch up when they are
    next read, by a rank-one update for each new label, so an interruption can cost
    work but never a label.

    Parameters
    ----------
    prior : Prior
    method, n_solves, like
        As for `skgrf.linalg.make_solver`.
    """

    def __init__(
        self,
        prior: Prior,
        method: str = "auto",
        n_solves: int = 1,
        like: Solver | None = None,
    ) -> None:
        self.prior = prior
        self._method, self._n_solves, self._like = method, n_solves, like
        self._labels: tuple[Ints, int] = np.full(len(prior.components), -1), 0
        self._state: tuple[Covariance, Floats | None, tuple[Ints, int]] | None = None

    def set_labels(self, codes: Ints, n_classes: int) -> None:
        """Give each node's class number, or -1. The array must not change later."""
        self._labels = codes, n_classes

    @property
    def codes(self) -> Ints:
        """Each node's class number, or -1."""
        return self._labels[0]

    @property
    def covariance(self) -> Covariance:
        """The covariance, which all the classes share."""
        return self._catch_up()[0]

    @property
    def mean(self) -> Floats:
        """The mean, of shape (n_nodes, n_classes): zero where no label reaches."""
        covariance, mean = self._catch_up()
        if mean is None:
            labeled = np.flatnonzero(self.codes >= 0)
            mean = self.respond(labeled, self.codes[labeled], self._labels[1])
            self._state = covariance, mean, self._labels
        return mean

    def respond(self, nodes: Ints, columns: Ints, n_columns: int) -> Floats:
        """Return the means if every label were 0, but for 1 at `nodes` in `columns`."""
        prior, solver = self.prior, self.covariance.solver
        # One Jacobi step from the labels leaves a residual on their neighbours alone.
        # Its size does not depend on the noise, and it is finite for clamped labels.
        edges = prior.weights[nodes]
        pull = (edges.sum(axis=1) + prior.delta[nodes]) / prior.label_shift
        start = np.zeros((len(nodes), n_columns))
        start[np.arange(len(nodes)), columns] = 1 / (1 + pull)
        mean = solver.solve(edges.T @ start)
        mean[nodes] += start
        sources = np.bincount(nodes, minlength=len(mean)) > 0
        solver.sharpen(np.maximum(mean, 0, out=mean), sources)
        return mean

    def copy(self) -> Self:
        """Return a posterior whose labels can change without changing this one."""
        covariance, mean = self._catch_up()
        twin = copy.copy(self)
        twin._state = covariance.copy(), mean, self._labels
        return twin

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
        return Covariance(
            self.prior, self.codes >= 0, self._method, self._n_solves, like
        )

    def _update(
        self, covariance: Covariance, mean: Floats | None, old: tuple[Ints, int]
    ) -> tuple[Covariance, Floats | None] | None:
        """Apply the changes since `old`, or return None if a fresh start is needed."""
        (codes, n_classes), (old_codes, n_old_classes) = self._labels, old
        changed = np.flatnonzero(codes != old_codes)
        new = changed[old_codes[changed] < 0]
        if len(new) > _MAX_UPDATES or (codes[changed] < 0).any():
            return None
        # Each update of the mean costs a solve, and solving afresh costs one a class.
        if (
            n_classes != n_old_classes
            or len(new) < len(changed)
            or len(new) > n_classes
        ):
            mean = None
        for node in covariance.schedule(new):
            column = None
            if mean is not None:
                column = covariance.column(node)
                surprise = (np.arange(n_classes) == codes[node]) - mean[node]
                step = np.outer(covariance.influence(node, column), surprise)
                mean = np.maximum(mean + step, 0)
            covariance.observe(node, column)
        if mean is not None and len(new):
            covariance.solver.sharpen(mean, codes >= 0)
        return covariance, mean
