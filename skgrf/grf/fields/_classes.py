"""The field of a pool: what an estimator shares with the learner and strategies."""

from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np

from skgrf._parameters import check_class_weight, check_option, read_label_weight
from skgrf._runtime import in_blocks, is_large, is_small, progress, require_memory
from skgrf._typing import Floats, Ints, Mask
from skgrf.grf.balance._balance import Balance, LogitMap, fit_balance
from skgrf.grf.balance._sampled import draw_by_variance
from skgrf.grf.balance._smoothing import Smoother
from skgrf.grf.fields._base import N_SOLVES, BaseField
from skgrf.hints import Hints, Opinions, Trust
from skgrf.posterior import Removal, removals

# Below this total, a node's means have lost their digits to underflow.
FAINT = 1e-290
# All the hints count as this many labels in the classes' sizes: just enough to exist.
_HINT_COUNT = 0.01
# Among more labels than the first, a sample shows how leaving one out moves the
# balance. Among more than the second, it hardly moves.
_FEW_LABELS, _MANY_LABELS = 50, 200


class Field(BaseField):
    """A Gaussian random field for each class, which takes labels as they come.

    It is all that `ActiveLearner` and the strategies know of a `FieldEstimator`.
    Nothing is computed until it is read. Treat its arrays as read-only. A subclass
    makes other probabilities by overriding `compute_probabilities`.

    Parameters
    ----------
    graph : adjacency or graph
        A square matrix, a networkx graph or the result of `graph_from_edges`.
    pool : array-like of shape (n_rows,), default=None
        The node id of each row of the pool. By default, the rows are the nodes.
    beta, delta, label_noise, balance, class_weight, solver
        As for `GRFClassifier`.
    n_solves : int, default=1000
        About how many solves to expect, for ``solver="auto"``.

    Attributes
    ----------
    nodes : ndarray of shape (n_rows,)
        The position in the graph of each row of the pool.
    network : graph or None
        The graph, if the pool holds its node ids.
    classes : ndarray of shape (n_classes,)
        The classes, sorted. Some may have no label yet.
    codes : ndarray of shape (n_nodes,)
        The position in `classes` of each node's label, or -1.
    allows_lookahead : bool
        Whether the widget may give labels to a `copy` in a thread, to prepare the next
        pick. Set it to False in a subclass that stores results in its own attributes.
    reads_class_names : bool
        Whether the probabilities depend on what the classes are called, or on their
        order, as with a dict for `class_weight`. If not, one prepared pick serves for
        any new class.

    Examples
    --------
    >>> from skgrf import Field
    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> field = Field(path, delta=0, label_noise=0, balance=None)
    >>> field.set_labels(["a", "b"], [0, -1, 1])
    >>> field.probabilities[1], field.covariance.diagonal()
    (array([0.5, 0.5]), array([0. , 0.5, 0. ]))
    """

    allows_lookahead = True
    reads_class_names = False
    _unsaved = ("_opinions",)
    _hints: Hints | None = None
    _opinions: Opinions | None = None  # kept for as long as the classes stay

    def __init__(
        self,
        graph: Any,
        pool: Any = None,
        *,
        beta: float = 1.0,
        delta: float | str = "auto",
        label_noise: float | str = "auto",
        balance: str | None = "auto",
        class_weight: dict | str | None = None,
        solver: str = "auto",
        n_solves: int = N_SOLVES,
    ) -> None:
        check_option("balance", balance, ("auto", None))
        check_class_weight(class_weight)
        super().__init__(
            graph,
            pool,
            beta=beta,
            delta=delta,
            label_noise=label_noise,
            solver=solver,
            n_solves=n_solves,
        )
        self.classes: np.ndarray = np.empty(0)
        self.codes: Ints = np.full(len(self.prior.delta), -1)
        self._smoother = Smoother(self.prior.weights) if balance else None
        self._given_weights = read_label_weight(None, len(self.codes))
        self._class_weight = class_weight
        if isinstance(class_weight, dict):
            self.reads_class_names = True

    def set_labels(self, classes: Any, codes: Any, label_weight: Any = None) -> None:
        """Replace all the labels. New ones will cost a rank-one update each.

        Parameters
        ----------
        classes : array-like of shape (n_classes,)
            The classes, sorted.
        codes : array-like of shape (n_nodes,)
            The position in `classes` of each node's label, or -1.
        label_weight : array-like of shape (n_nodes,), default=None
            What divides each label's noise, and 0 means unlabelled. A change in the
            weight of an earlier label costs a new factorisation.
        """
        classes, codes = np.asarray(classes), np.array(codes)
        if (
            codes.shape != self.codes.shape
            or codes.dtype.kind != "i"
            or not -1 <= codes.min() <= codes.max() < len(classes)
        ):
            raise ValueError(
                f"codes must hold an integer from -1 to {len(classes) - 1} for each of "
                f"the graph's {len(self.codes):,} nodes."
            )
        weights = read_label_weight(label_weight, len(codes))
        if label_weight is not None:
            codes[weights == 0] = -1
        self.classes, self.codes, self._cache = classes, codes, {}
        self._given_weights = weights

    def set_hints(self, hints: Hints) -> None:
        """Take the nodes' hints, which make the prior mean.

        :meta private:
        """
        self._hints, self._opinions, self._cache = hints, None, {}
        self.reads_class_names = True

    @property
    def trust(self) -> Trust | None:
        """The hints as fitted to the labels, or None if there are none.

        :meta private:
        """
        if self._hints is None or not len(self.classes):
            return None
        return self._cached("trust", self._fit_trust)

    @property
    def uses_hints(self) -> bool:
        """Whether there are hints, and they have not been set aside.

        :meta private:
        """
        return self.trust is not None and not self.trust.is_useless

    @property
    def prior_mean(self) -> Floats | None:
        """What `delta` pulls `means` towards: the hints, or None for 0."""
        return self.posterior.prior_mean

    @property
    def probabilities(self) -> Floats:
        """The result of `compute_probabilities`, kept until the labels change."""
        return self._cached("probabilities", self.compute_probabilities)

    def compute_probabilities(self) -> Floats:
        """Return the class probabilities, given at least one class.

        Returns
        -------
        probabilities : ndarray of shape (n_nodes, n_classes)
        """
        return self._cached("harmonic", self._harmonic)[0]

    @property
    def graph_weight(self) -> float:
        """How much of `probabilities` rests on the graph, from 0 to 1.

        A subclass that draws on other evidence lowers it, and `AdaptiveSigmaQuery` then
        follows the graph less.
        """
        return 1.0

    @property
    def is_graph_only(self) -> bool:  # type: ignore[override]
        """Whether `probabilities` draws on no other evidence than the graph.

        :meta private:
        """
        return self.graph_weight == 1

    @property
    def means(self) -> Floats:
        """The posterior means, of shape (n_nodes, n_classes), for 0-or-1 targets."""
        return self.posterior.mean

    @property
    def is_labeled(self) -> Mask:
        """The nodes that have a label."""
        return self.codes >= 0

    @property
    def counts(self) -> Ints:
        """The number of labels of each class."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.classes))

    @property
    def label_weights(self) -> Floats:
        """Each node's `label_weight` times its class's, or 0 where it has no label."""
        return self._cached("weights", self._weigh)[0]

    @property
    def weighted_counts(self) -> Floats:
        """The sum of `label_weights` in each class."""
        return self._cached("weights", self._weigh)[1]

    @property
    def class_sizes(self) -> Floats:
        """`weighted_counts`, with a little more for each class that hints name.

        :meta private:
        """
        return self.weighted_counts + self._hint_counts

    @property
    def unreached(self) -> Mask:
        """The nodes that no label or hint reaches."""
        return self._cached("harmonic", self._harmonic)[1]

    @property
    def is_balanced(self) -> bool:
        """Whether the field's probabilities are balanced, or else the plain shares.

        :meta private:
        """
        return self._smoother is not None

    @property
    def features(self) -> Any:
        """None, or in a subclass that has features, the nodes' centred ones.

        :meta private:
        """
        return None

    def logit_parts(self, node: int) -> dict[str, Floats]:
        """Return by name the terms of a node's logits, if a subclass sums any.

        They are NaN for the classes that it does not model.

        :meta private:
        """
        return {}

    def random_share(self, is_exploring: bool) -> float:
        """Return the share of picks that the default strategy should draw at random.

        :meta private:
        """
        return 0.0

    def distances(self, nodes: Ints) -> Floats | None:
        """Return None, or in a subclass that has features, distances between those.

        Parameters
        ----------
        nodes : ndarray of shape (n,)
            Positions in the graph.

        Returns
        -------
        distances : ndarray of shape (n_nodes,) or None
            From each node to the nearest of `nodes`.
        """
        return None

    def assume(self, node: int) -> None:
        """Give `node` its most probable class as a label. Call this on a `copy` only.

        Parameters
        ----------
        node : int
            A position in the graph.
        """
        codes, weights = self.codes.copy(), self._given_weights.copy()
        codes[node], weights[node] = self.probabilities[node].argmax(), 1
        trust = self.trust
        self.set_labels(self.classes, codes, weights)
        self._cache["trust"] = trust  # a guess is no evidence for the hints

    def left_out(self, nodes: Ints) -> Floats:
        """Return the probabilities at each labelled node, were its label left out.

        A subclass that overrides `compute_probabilities` should override this too.

        Parameters
        ----------
        nodes : ndarray of shape (n,)
            Positions in the graph.

        Returns
        -------
        probabilities : ndarray of shape (n, n_classes)
        """
        return self._left_out(nodes)

    def held_out(self, nodes: Ints, folds: Ints) -> Floats:
        """Do as `left_out` does, but leave out all the `nodes` of a fold at once.

        :meta private:
        """
        result, twin = np.empty((len(nodes), len(self.classes))), self.copy()
        for fold in np.unique(folds):
            part, codes = nodes[folds == fold], self.codes.copy()
            codes[part] = -1
            twin.set_labels(self.classes, codes, self._given_weights)
            result[folds == fold] = twin._harmonic()[0][part]
        return result

    def _left_out(self, nodes: Ints, is_rough: bool = False) -> Floats:
        """If it `is_rough`, none of the labels may be alone in its class."""
        result = np.zeros((len(nodes), len(self.classes)))
        codes, smoother, mean = self.codes[nodes], self._smoother, self.means.T
        own = np.eye(len(self.classes))[codes]
        others = self.weighted_counts - own * self.label_weights[nodes, None]
        # A very light label may be lost in that subtraction, but its class remains.
        others = np.maximum(others, FAINT) * (self.counts > own) + self._hint_counts
        rebalance, is_smoothed = self._rebalancer(is_rough), np.zeros(len(nodes), bool)
        keep = is_rough and not is_small(len(self.codes))
        visits = smoother.visits(nodes) if smoother else None
        with progress("Leaving out", len(nodes), "label") as advance:
            for k, removal in enumerate(removals(self.posterior, nodes, keep)):
                near, counts = nodes[k : k + 1], others[k]
                if visits is not None:
                    sources, weights = next(visits)
                    near = np.concatenate([near, sources])
                shares, reached = self._shares(
                    removal.apply(mean[:, near], near), counts
                )
                if not reached[0]:
                    result[k] = label_shares(counts)
                elif smoother is None:
                    result[k, counts > 0] = shares[:, 0]
                else:
                    local = rebalance(removal, counts).probabilities(shares, reached)
                    result[k, counts > 0] = local[:, 1:] @ weights
                    is_smoothed[k] = True
                advance(1)
        if smoother is not None:
            # Labels of one class leave the same classes behind.
            for code in np.unique(codes[is_smoothed]):
                rows = np.flatnonzero(is_smoothed & (codes == code))
                block = np.ix_(rows, others[rows[0]] > 0)
                result[block] = smoother.calibrate(result[block].T, nodes[rows]).T
        return self._restore_hints(result, nodes)

    def _restore_hints(self, probabilities: Floats, nodes: Ints | Mask) -> Floats:
        """Give the `nodes` the share of their own hints that smoothing took away."""
        if self._smoother is None or (mean := self.prior_mean) is None:
            return probabilities
        delta, degrees = self.prior.delta[nodes], self.prior.weights.sum(axis=1)[nodes]
        pulled = mean[nodes] * (delta / np.maximum(delta + degrees, FAINT))[:, None]
        return probabilities * (1 - pulled.sum(axis=1, keepdims=True)) + pulled

    def _rebalancer(self, is_rough: bool) -> Callable[[Removal, Floats], LogitMap]:
        """Return a function that balances without one label, maybe roughly."""
        at: Ints | slice = slice(None)
        mean, balance = self.means.T, None
        whole = self._cached("harmonic", self._harmonic)[2] if is_rough else None
        n_nodes, n_labels = len(self.codes), self.counts.sum()
        if whole and n_labels > _MANY_LABELS:
            return lambda removal, counts: whole.logit_map
        is_exact = is_small(n_nodes) or n_labels <= _FEW_LABELS
        if whole and (is_large(n_nodes) or not is_exact):
            balance = whole
            seen = self.class_sizes > 0
            at, mass = draw_by_variance(mean, seen, ~self.unreached, balance)
        mean = np.ascontiguousarray(mean[:, at])

        def rebalance(removal: Removal, counts: Floats) -> LogitMap:
            shares, reached = self._shares(removal.apply(mean, at), counts)
            counts = counts[counts > 0]
            if balance is None:
                return fit_balance(
                    self.prior.weights, shares, reached, counts
                ).logit_map
            # Without this label, no node of the sample may be reached.
            return balance.refit(
                shares, mass * reached if reached.any() else mass, counts
            )

        return rebalance

    def _compute(self) -> object:
        return len(self.classes) and self.probabilities

    def _set_targets(self) -> None:
        labeled = np.flatnonzero(self.codes >= 0)
        indicators = self.codes[labeled, None] == np.arange(len(self.classes))
        weights, mean = self.label_weights[labeled], None
        if (trust := self.trust) and self.uses_hints:
            opinions = trust.opinions
            mean = trust.prior_mean(opinions.votes, opinions.nearby)
            mean *= opinions.is_reached[:, None] & (opinions.shares > 0)
        self._posterior.set_targets(labeled, indicators, weights, mean)

    @property
    def _hint_counts(self) -> Floats | float:
        trust = self.trust
        return _HINT_COUNT * trust.opinions.shares if trust and self.uses_hints else 0.0

    def _fit_trust(self) -> Trust:
        assert self._hints is not None
        classes, labeled = self.classes.tolist(), np.flatnonzero(self.is_labeled)
        if self._opinions is None or self._opinions.classes != classes:
            self._opinions = Opinions(self._hints, classes, self.prior.weights)
        weights = self.label_weights[labeled]
        return Trust(self._opinions, labeled, self.codes[labeled], weights)

    def _weigh(self) -> tuple[Floats, Floats, Floats]:
        """Return `label_weights`, `weighted_counts` and the weight of each class."""
        labeled, weights = np.flatnonzero(self.codes >= 0), np.zeros(len(self.codes))
        codes, given = self.codes[labeled], self._given_weights[labeled]
        totals = np.bincount(codes, given, len(self.classes))
        of_classes, seen = np.ones(len(totals)), totals > 0
        if isinstance(self._class_weight, dict):
            of_classes[:] = [
                self._class_weight.get(c, 1) for c in self.classes.tolist()
            ]
        elif self._class_weight:
            of_classes[seen] = totals.sum() / (seen.sum() * totals[seen])
        weights[labeled] = given * of_classes[codes]
        return weights, totals * of_classes, of_classes

    def _shares(
        self, mean: Floats, counts: Floats, out: Floats | None = None
    ) -> tuple[Floats, Mask]:
        """Return the means of the classes with labels, scaled to sum to 1.

        Also mark the nodes that a label reaches.
        """
        if self._class_weight and not self.prior.noise:  # there is no noise to divide
            mean = mean * self._cached("weights", self._weigh)[2][:, None]
        mean = mean if counts.all() else mean[counts > 0]
        totals = mean.sum(axis=0)
        return np.multiply(mean, 1 / np.maximum(totals, FAINT), out), totals >= FAINT

    def _require_arrays(self, n_arrays: int) -> None:
        """Refuse to go on unless so many arrays of nodes by classes fit in memory."""
        n_nodes, n_classes = len(self.codes), len(self.classes)
        require_memory(
            8 * n_arrays * n_nodes * n_classes,
            f"Predicting {n_classes:,} classes at {n_nodes:,} nodes",
            "Use fewer classes or nodes, or a machine with more memory.",
        )

    def _harmonic(self) -> tuple[Floats, Mask, Balance | None]:
        codes, counts, smoother = self.codes, self.class_sizes, self._smoother
        labeled, seen = np.flatnonzero(codes >= 0), counts > 0
        self._require_arrays(4)
        mean, buffers, n = self.means.T, self._posterior.buffers, len(codes)
        result, reached = buffers.empty(len(counts), n).T, np.empty(n, bool)
        shares, balance = result.T[: seen.sum()], None

        def divide(block: slice) -> None:
            reached[block] = self._shares(mean[:, block], counts, shares[:, block])[1]

        in_blocks(divide, n, len(shares), least=1)
        if smoother and reached.any():
            balance = fit_balance(self.prior.weights, shares, reached, counts[seen])
            smoother.apply(balance.logit_map, shares, reached, labeled, buffers)
        if not seen.all():
            for row, code in reversed(list(enumerate(np.flatnonzero(seen)))):
                result[:, code] = shares[row]
            result[:, ~seen] = 0
        result[~reached] = label_shares(counts)
        if self.uses_hints:
            result[codes < 0] = self._restore_hints(result[codes < 0], codes < 0)
        if not self.prior.noise:
            result[labeled] = 0
            result[labeled, codes[labeled]] = 1
        return result, ~reached, balance


class FieldEstimator(Protocol):
    """What a classifier needs for `ActiveLearner` to update it instead of refitting.

    The learner calls `fit_pool` once, and then ``field_.set_labels`` at every change.
    Strategies read the probabilities and the covariance from `field_`. `predict` and
    `predict_proba` must read it too, so that they follow the labels. There is no need
    to inherit from this class.

    Attributes
    ----------
    field_ : Field
        Set by `fit_pool`.
    """

    field_: Field

    def fit_pool(self, X: Any) -> Self:
        """Set `field_` for the rows of `X`, with no label yet."""


def label_shares(counts: Floats) -> Floats:
    """Return the probabilities where nothing but the labels' `counts` is known."""
    weights = counts if counts.any() else np.ones(len(counts))
    return weights / (weights.sum() or 1)
