"""The field of a pool whose labels are numbers: measurements, or tags' indicators."""

from abc import abstractmethod
from typing import Any

import numpy as np

from skgrf._parameters import read_label_weight
from skgrf._typing import Floats, Ints, Mask
from skgrf.grf.fields._base import BaseField
from skgrf.posterior import LeftOut
from skgrf.stack import Combiner, FittedStack, Stack


class TargetField(BaseField):
    """A field for each column of targets, combined with models of the features.

    It is to `GRFRegressor` and `MultiLabelGRFClassifier` what `Field` is to
    `GRFClassifier`, and has the same `nodes`, `network`, `prior` and `covariance`.
    Nothing is computed until it is read. Treat its arrays as read-only.

    Attributes
    ----------
    labeled : ndarray of shape (n_labeled,)
        The positions in the graph of the labelled nodes, in ascending order.
    targets : ndarray of shape (n_labeled, n_columns)
        Their labels.
    names : ndarray of shape (n_columns,)
        What the columns stand for.
    """

    def __init__(self, graph: Any, pool: Any, stack: Stack, **settings: Any) -> None:
        super().__init__(graph, pool, **settings)
        self.stack = stack
        self.set_targets(np.empty(0, np.intp), np.empty((0, 0)))

    def set_targets(
        self, nodes: Any, targets: Any, names: Any = None, label_weight: Any = None
    ) -> None:
        """Replace all the labels. New ones will cost a rank-one update each.

        Parameters
        ----------
        nodes : array-like of shape (n_labeled,)
            Positions in the graph, each at most once.
        targets : array-like of shape (n_labeled, n_columns)
            Finite numbers.
        names : array-like of shape (n_columns,), default=None
            What the columns stand for. By default they are numbered.
        label_weight : array-like of shape (n_labeled,), default=None
            What divides each label's noise, and 0 means unlabelled.
        """
        nodes, targets = np.asarray(nodes, np.intp), np.asarray(targets, np.float64)
        if targets.ndim != 2 or len(targets) != len(nodes):
            raise ValueError(
                f"targets must have a row for each of the {len(nodes)} nodes, but has "
                f"shape {targets.shape}."
            )
        weights, order = read_label_weight(label_weight, len(nodes)), nodes.argsort()
        order = order[weights[order] > 0]
        self.names = np.arange(targets.shape[1]) if names is None else np.asarray(names)
        self.labeled, self.targets, self._cache = nodes[order], targets[order], {}
        self._given_weights = weights[order]

    @property
    def is_labeled(self) -> Mask:
        """The nodes that have a label."""
        return self.label_weights > 0

    @property
    def label_weights(self) -> Floats:
        """What divides the noise of each node's label, or 0 where there is none."""
        weights = np.zeros(len(self.prior.delta))
        weights[self.labeled] = self._given_weights
        return weights

    @property
    def label_mean(self) -> Floats:
        """The weighted mean of `targets`.

        :meta private:
        """
        return np.average(self.targets, 0, self._given_weights)

    @property
    def fitted(self) -> FittedStack:
        """The stack as fitted to the labels, of which there must be one.

        :meta private:
        """
        return self._cached("stack", self._fit_stack)

    @property
    def outputs(self) -> Floats:
        """The values, or the tags' probabilities, of shape (n_nodes, n_columns)."""
        return self._cached(
            "outputs", lambda: self.fitted.node_predictor()(self._own(), slice(None))
        )

    @property
    def predictions(self) -> Floats:
        """The values, or 0 or 1 for each tag, of shape (n_nodes, n_columns)."""
        return self.outputs

    @property
    def means(self) -> Floats:
        """What the field alone makes of the labels, of shape (n_nodes, n_columns)."""
        return self._cached("means", self._means)

    @property
    def weights(self) -> dict[str, float]:
        """The weight of the field and of each member, by name."""
        return self.fitted.weights

    @property
    def level(self) -> Floats:
        """The `means` far from every label."""
        return self.label_mean

    @property
    def doubt(self) -> Floats | None:
        """How unsure each node's prediction is, or None if `covariance` says it all."""
        return None

    @property
    def unreached(self) -> Mask:
        """The nodes whose component has no label.

        :meta private:
        """
        components = self.prior.components
        return ~np.isin(components, components[self.labeled])

    def predict_rows(self, means: Floats, X: Any) -> Floats:
        """Return the `outputs` of new rows of features, given their `means`.

        :meta private:
        """
        return self.fitted.predict_rows(means, X)

    def parts_at(self, node: int) -> dict[str, Floats]:
        """Return by name the scores that the stack sums at a node.

        :meta private:
        """
        return self.fitted.parts_at(self._own()[node], node)

    def left_out(self, nodes: Ints | None = None) -> Floats:
        """Return the `outputs` at each labelled node, were its label left out.

        Parameters
        ----------
        nodes : ndarray of shape (n,), default=None
            Positions in the graph. By default, all of `labeled`.

        Returns
        -------
        outputs : ndarray of shape (n, n_columns)
        """
        positions = self.labeled.searchsorted(self.labeled if nodes is None else nodes)
        return self._predict(LeftOut(self.posterior, positions))

    @property
    def _validation(self) -> LeftOut:
        """The field at the labels that decide the weights."""
        return self._cached(
            "validation",
            lambda: LeftOut(self.posterior, self.stack.validation_sample(self.labeled)),
        )

    def _compute(self) -> object:
        return self.targets.size and self.outputs

    def _fit_stack(self) -> FittedStack:
        means = self._left_out_means(self._validation)
        return self.stack.fit(self._combiner(), self._validation.positions, means)

    def _own(self) -> Floats:
        """Return the predictions that the field gives the stack."""
        return self.means

    def _predict(self, left_out: LeftOut) -> Floats:
        means = self._left_out_means(left_out)
        return self.fitted.predict_left_out(means, left_out.positions)

    @abstractmethod
    def _means(self) -> Floats:
        """Compute `means`."""

    @abstractmethod
    def _left_out_means(self, left_out: LeftOut) -> Floats:
        """Return the field's predictions at labels, each made without that label."""

    @abstractmethod
    def _combiner(self) -> Combiner:
        """Return the combiner for the present labels."""
