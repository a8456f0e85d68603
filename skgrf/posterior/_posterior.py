"""The posterior that the estimators and the strategies share."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import Buffers, compiled_if_large, in_blocks, jit, progress
from skgrf._typing import Floats, Ints, Mask
from skgrf.linalg import Solver
from skgrf.posterior._graph_covariance import GraphCovariance
from skgrf.posterior._prior import Prior

# From about this many new labels at once, starting afresh is the cheaper way.
_MAX_UPDATES = 200
# The same for labels taken away, whose columns are solved for one at a time.
_MAX_REMOVALS = 50
# A column of means can follow about this many labels in the time of one solve.
_PASSES_PER_SOLVE = 30


class _Labels(NamedTuple):
    nodes: Ints
    targets: Floats
    weights: Floats

    def take(self, which: Ints | Mask) -> "_Labels":
        return _Labels(self.nodes[which], self.targets[which], self.weights[which])


class _Means(NamedTuple):
    of_targets: Floats
    # By labelled node: the mean for a target of 1 there, and 0 at the other labels.
    influences: dict[int, Floats]


class Posterior:
    """Fields with one prior and the same labelled nodes: one for each target column.

    Setting the targets is instant. The covariance and the mean catch up when they are
    next read, by a rank-one update for each label that comes or goes, so an
    interruption can cost work but never a label.

    Parameters
    ----------
    prior : Prior
    method, n_solves
        As for `skgrf.linalg.make_solver`.

    Attributes
    ----------
    labels : tuple
        The labelled `nodes` in ascending order, their `targets`, and the `weights`
        that divide their noise.
    prior_mean : ndarray of shape (n_nodes, n_columns) or None
        What delta pulls each node towards. It is not negative, and None means 0.
    """

    def __init__(self, prior: Prior, method: str = "auto", n_solves: int = 1) -> None:
        self.prior = prior
        self._method, self._n_solves = method, n_solves
        self._like: Solver | None = None
        self.labels = _Labels(np.empty(0, np.intp), np.empty((0, 0)), np.empty(0))
        self._state: tuple[GraphCovariance, _Means | None, _Labels] | None = None
        self.prior_mean: Floats | None = None
        self._pull: Floats | None = None
        self.buffers = Buffers()

    def reuse_layout(self, like: Solver | None) -> None:
        """Spare the next factorisation its ordering, given a solver of this graph."""
        self._like = like

    def set_targets(
        self,
        nodes: Ints,
        targets: Floats,
        weights: Floats | float = 1.0,
        prior_mean: Floats | None = None,
    ) -> None:
        """Give all the labelled `nodes`, with real `targets` and positive `weights`."""
        order = np.argsort(nodes)
        targets, weights = np.asarray(targets, float), np.full(len(nodes), weights)
        self.prior_mean, self._pull = prior_mean, None
        self.labels = _Labels(nodes[order], targets[order], weights[order])

    @property
    def covariance(self) -> GraphCovariance:
        """The covariance, which all the columns share."""
        return self._catch_up()[0]

    @property
    def mean(self) -> Floats:
        """The mean, of shape (n_nodes, n_columns): zero where nothing reaches."""
        of_labels = self.mean_of_labels
        return of_labels if self.prior_mean is None else of_labels + self.pull

    @property
    def mean_of_labels(self) -> Floats:
        """The part of `mean` that comes from the labels."""
        return self._means().of_targets

    @property
    def pull(self) -> Floats:
        """The part of `mean` that comes from a `prior_mean`, by one solve a column."""
        assert self.prior_mean is not None
        if self._pull is None:
            covariance = self.covariance
            rhs = self.prior.delta[:, None] * self.prior_mean
            pull = np.maximum(covariance.solver.solve(rhs), 0)
            covariance.solver.sharpen(pull, covariance.observed | rhs.any(axis=1))
            self._pull = pull
        return self._pull

    def influences(self, nodes: Ints) -> list[Floats]:
        """Return the mean for a target of 1 at each of some labelled `nodes` alone.

        Until the next call, these follow new labels as `mean` does.
        """
        mean, known = self._means()
        if missing := [node for node in nodes.tolist() if node not in known]:
            solved = self.mean_given(np.array(missing), np.eye(len(missing)))
            known = known | dict(zip(missing, solved.T, strict=True))
        kept = {node: known[node] for node in nodes.tolist()}
        self._state = self.covariance, _Means(mean, kept), self.labels
        return [kept[node] for node in nodes.tolist()]

    def weights_at(self, node: int) -> Floats:
        """Return the weight of each label's target in `mean_of_labels` at `node`."""
        # This is `mean_given` transposed, so that it costs one solve.
        solver, source = self.covariance.solver, self._mask(np.array([node]))
        column = np.maximum(solver.solve(source[:, None].astype(float)), 0)
        solver.sharpen(column, source)
        edges = self.prior.weights[self.labels.nodes]
        flows = edges @ column[:, 0] + source[self.labels.nodes]
        return flows / self._slack(self.labels, edges)

    def slack(self, nodes: Ints, edges: csr_array) -> Floats:
        """Return the whole pull on labelled `nodes` with `edges`, over the label's."""
        return self._slack(self._labels_at(nodes), edges)

    def mean_given(self, nodes: Ints, targets: Floats) -> Floats:
        """Return the mean for `targets` at some labelled `nodes` and 0 at the rest."""
        labels = self._labels_at(nodes)._replace(targets=targets)
        return self._solve_mean(self.covariance.solver, labels)

    def copy(self) -> Self:
        """Return a posterior whose targets can change without changing this one."""
        covariance, means = self._catch_up()
        twin = copy.copy(self)
        twin._state = covariance.copy(), means, self.labels
        return twin

    def __getstate__(self) -> dict[str, Any]:
        # Not the factor: labels update it in place, and joblib may map it read-only.
        return {**vars(self), "_state": None, "_like": None, "_pull": None}

    def _labels_at(self, nodes: Ints) -> _Labels:
        return self.labels.take(self.labels.nodes.searchsorted(nodes))

    def _slack(self, labels: _Labels, edges: csr_array) -> Floats:
        shifts = self.prior.label_shift * labels.weights
        return 1 + (edges.sum(axis=1) + self.prior.delta[labels.nodes]) / shifts

    def _solve_mean(self, solver: Solver, labels: _Labels) -> Floats:
        # One Jacobi step from the labels leaves a residual on their neighbours alone.
        # Its size does not depend on the noise, and it is finite for clamped labels.
        edges = self.prior.weights[labels.nodes]
        start = labels.targets / self._slack(labels, edges)[:, None]
        mean = solver.solve(edges.T @ start)
        mean[labels.nodes] += start
        if _is_non_negative(labels.targets):
            solver.sharpen(np.maximum(mean, 0, out=mean), self._mask(labels.nodes))
        return mean

    def _means(self) -> _Means:
        covariance, means = self._catch_up()
        if means is None:
            means = _Means(self.mean_given(self.labels.nodes, self.labels.targets), {})
            self._state = covariance, means, self.labels
        return means

    def _catch_up(self) -> tuple[GraphCovariance, _Means | None]:
        if self._state is None or self._state[2] is not self.labels:
            # Unset during the update, so that an interrupted one is never used.
            state, self._state = self._state, None
            updated = state and self._update(*state)
            del state  # frees the old factor before a new one is made
            self._state = *(updated or (self._start(), None)), self.labels
        return self._state[:2]

    def _start(self) -> GraphCovariance:
        like, self._like = self._like, None  # so as not to keep its factor alive
        weights = np.zeros(len(self.prior.delta))
        weights[self.labels.nodes] = self.labels.weights
        return GraphCovariance(self.prior, weights, self._method, self._n_solves, like)

    def _update(
        self, covariance: GraphCovariance, means: _Means | None, old: _Labels
    ) -> tuple[GraphCovariance, _Means | None] | None:
        """Apply the changes since `old`, or return None if a fresh start is needed."""
        nodes, targets, weights = self.labels
        is_old, stays = covariance.observed[nodes], self._mask(nodes)[old.nodes]
        new, gone = nodes[~is_old], old.take(~stays)
        old = old.take(stays)
        if len(new) > _MAX_UPDATES:
            return None
        is_reweighed = not np.array_equal(weights[is_old], old.weights)
        if (self.prior.noise and is_reweighed) or len(gone.nodes) > _MAX_REMOVALS:
            self.reuse_layout(covariance.solver)
            return None
        if len(gone.nodes):
            if not (removed := self._remove(covariance, means, gone, old)):
                self.reuse_layout(covariance.solver)
                return None
            covariance, means = removed
        if not len(new) and np.array_equal(targets, old.targets):
            return covariance, means
        # Each update of the mean costs a solve, and solving afresh costs one a column.
        width = targets.shape[1]
        most = max(width, min(len(means.influences), _PASSES_PER_SOLVE)) if means else 0
        rows = means and _reused_columns(means.of_targets, old.targets, targets[is_old])
        with progress("Adding labels", len(new), "label") as advance:
            if means is None or not rows or len(new) > most:
                for node in covariance.prefetched(new):
                    covariance.observe(node, None, weights[nodes.searchsorted(node)])
                    advance(1)
                return covariance, None
            values: Any = [*rows, *means.influences.values()]
            for node in covariance.prefetched(new):
                column, k = covariance.column(node), nodes.searchsorted(node)
                residuals = -np.array([row[node] for row in values])
                residuals[:width] += targets[k]
                influence = covariance.influence(node, column, weights[k])
                values = self._updated_rows(values, influence, residuals)
                covariance.observe(node, column, weights[k])
                advance(1)
        values = np.asarray(values)
        if len(new) and _is_non_negative(targets):
            covariance.solver.sharpen(values.T, covariance.observed)
        influences = dict(zip(means.influences, values[width:], strict=True))
        return covariance, _Means(values[:width].T, influences)

    def _remove(
        self,
        covariance: GraphCovariance,
        means: _Means | None,
        gone: _Labels,
        rest: _Labels,
    ) -> tuple[GraphCovariance, _Means | None] | None:
        """Take labels away, each as a label of negative weight, or else return None."""
        # Where these labels' targets are 0 the mean only grows. Elsewhere a difference
        # would lose the digits of tiny means, so those columns are solved for afresh.
        is_kept = ~gone.targets.any(axis=0)
        values: Any = None
        if means and is_kept.any() and _is_non_negative(rest.targets):
            known = dict(means.influences)
            for node in gone.nodes.tolist():
                known.pop(node, None)
            values = [*means.of_targets.T, *known.values()]
        for node, weight in zip(gone.nodes.tolist(), gone.weights, strict=True):
            if (influence := covariance.unobserve(node, weight)) is None:
                return None
            if values is not None:
                residuals = -np.array([row[node] for row in values])
                values = self._updated_rows(values, influence, residuals)
        if values is None or not len(rest.nodes):
            return covariance, None
        width = gone.targets.shape[1]
        mean = values[:width].T
        if not is_kept.all():
            others = rest._replace(targets=rest.targets[:, ~is_kept])
            mean[:, ~is_kept] = self._solve_mean(covariance.solver, others)
        covariance.solver.sharpen(values.T, covariance.observed)
        return covariance, _Means(mean, dict(zip(known, values[width:], strict=True)))

    def _updated_rows(self, rows: Any, influence: Floats, residuals: Floats) -> Floats:
        """Return each of `rows` plus its residual times `influence`."""
        result = self.buffers.empty(len(rows), len(influence))
        least = 0.0 if _is_non_negative(self.labels.targets) else -np.inf

        def update(block: slice) -> None:
            for k in range(block.start, block.stop):
                row = np.ascontiguousarray(rows[k])
                _add_multiple(row, residuals[k], influence, least, result[k])

        in_blocks(update, len(rows), len(influence), least=1)
        return result

    def _mask(self, nodes: Ints) -> Mask:
        mask = np.zeros(len(self.prior.delta), bool)
        mask[nodes] = True
        return mask


@jit(nogil=True, _nrt=False)
def _add_multiple_kernel(
    row: Floats, factor: float, other: Floats, least: float, out: Floats
) -> None:
    for node in range(len(row)):
        out[node] = max(row[node] + factor * other[node], least)


@compiled_if_large(_add_multiple_kernel)
def _add_multiple(
    row: Floats, factor: float, other: Floats, least: float, out: Floats
) -> None:
    np.maximum(row + factor * other, least, out=out)


def _is_non_negative(targets: Floats) -> bool:
    """Tell whether `Solver.sharpen` applies, which needs sums with no cancellation.

    It makes tiny means accurate, since probabilities are ratios of them.
    """
    return bool((targets >= 0).all())


def _reused_columns(mean: Floats, old: Floats, new: Floats) -> list[Floats] | None:
    """Return the mean's columns for `new` targets, if each is an `old` one or zeros.

    So the first label of a class costs no more than any other.
    """
    known = {column.tobytes(): mean[:, k] for k, column in enumerate(old.T)}
    known[np.zeros(len(old)).tobytes()] = np.zeros(len(mean))
    keys = [column.tobytes() for column in new.T]
    return [known[key] for key in keys] if known.keys() >= set(keys) else None
