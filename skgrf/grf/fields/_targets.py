"""The field of a pool whose labels are numbers: measurements, or tags' indicators."""

from abc import abstractmethod
from typing import Any

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.grf.fields._base import BaseField
from skgrf.grf.fields._validation import choose_judged
from skgrf.posterior import LeftOut
from skgrf.stack import Features


class TargetField(BaseField):
    """A field for each column of targets, pooled with models of the features.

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

    def __init__(
        self, graph: Any, pool: Any, features: Features | None, seed: int, **model: Any
    ) -> None:
        super().__init__(graph, pool, **model)
        self._features, self._seed = features, seed
        self.set_targets(np.empty(0, np.intp), np.empty((0, 0)))

    def set_targets(self, nodes: Any, targets: Any, names: Any = None) -> None:
        """Replace all the labels. New ones will cost a rank-one update each.

        Parameters
        ----------
        nodes : array-like of shape (n_labeled,)
            Positions in the graph, each at most once.
        targets : array-like of shape (n_labeled, n_columns)
            Finite numbers.
        names : array-like of shape (n_columns,), default=None
            What the columns stand for. By default they are numbered.
        """
        nodes, targets = np.asarray(nodes, np.intp), np.asarray(targets, np.float64)
        if targets.ndim != 2 or len(targets) != len(nodes):
            raise ValueError(
                f"targets must have a row for each of the {len(nodes)} nodes, but has "
                f"shape {targets.shape}."
            )
        order = np.argsort(nodes)
        self.names = np.arange(targets.shape[1]) if names is None else np.asarray(names)
        self.labeled, self.targets, self._cache = nodes[order], targets[order], {}

    @property
    def outputs(self) -> Floats:
        """The values, or the tags' probabilities, of shape (n_nodes, n_columns)."""
        return self._cached("outputs", lambda: self.pool_rows(self.means, self._pool))

    @property
    @abstractmethod
    def predictions(self) -> Floats:
        """The values, or 0 or 1 for each tag, of shape (n_nodes, n_columns)."""

    @property
    @abstractmethod
    def means(self) -> Floats:
        """What the field alone makes of the labels, of shape (n_nodes, n_columns)."""

    @property
    @abstractmethod
    def weights(self) -> dict[str, float]:
        """The weight of the field and of each member, by name."""

    @property
    def level(self) -> Floats:
        """The `means` far from every label."""
        return self.targets.mean(axis=0)

    @property
    def doubt(self) -> Floats | None:
        """How unsure each node's prediction is, or None if `covariance` says it all."""
        return None

    @property
    def unreached(self) -> np.ndarray:
        """The nodes whose component has no label.

        :meta private:
        """
        components = self.prior.components
        return ~np.isin(components, components[self.labeled])

    def views(self, X: Any) -> dict[str, Any]:
        """Return rows of features as the members see them.

        :meta private:
        """
        assert self._features is not None
        return self._features.views(X)

    @abstractmethod
    def pool_rows(self, means: Floats, views: dict[str, Any] | None) -> Floats:
        """Return the `outputs` of any rows, given their `means` and their `views`.

        :meta private:
        """

    @abstractmethod
    def left_out(self) -> Floats:
        """Return the `outputs` at each of `labeled`, were its label left out."""

    @property
    def _pool(self) -> dict[str, Any] | None:
        """The `views` of the nodes, if they have features."""
        return None if self._features is None else self._features.pool

    @property
    def _judged(self) -> Ints:
        """The positions in `labeled` of the labels that decide the weights."""
        n_nodes = len(self.prior.delta)
        return choose_judged(self.labeled, n_nodes, self._seed)

    def _leave_out(self, places: Ints) -> LeftOut:
        return LeftOut(self.posterior, self.labeled, places)
