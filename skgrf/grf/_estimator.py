"""What all the Gaussian random field estimators share: the graph and its variances."""

import copy
from typing import Any, Generic, TypeVar, cast

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skgrf._frames import check_same_order
from skgrf._parameters import (
    check_count,
    check_number,
    check_option,
    read_label_weight,
    restored_on_error,
)
from skgrf._typing import Floats, Ints, Mask
from skgrf._values import show
from skgrf._warnings import warn
from skgrf.exceptions import UnreachedWarning
from skgrf.graph import is_networkx, without_attributes
from skgrf.grf._inputs import (
    MODES,
    POOL_VECTORS,
    Inputs,
    RowInputs,
    read_inputs,
    require_graph_memory,
    takes_features,
)
from skgrf.grf._rows import Rows
from skgrf.grf.fields._base import N_SOLVES, BaseField
from skgrf.linalg import SOLVERS

F = TypeVar("F", bound=BaseField)


class GraphEstimator(BaseEstimator, Generic[F]):
    """An estimator whose `fit` builds a graph and sets `field_`."""

    graph: Any
    n_neighbors: int
    label_noise: float | str
    solver: str
    gamma: float | str
    _inputs: Inputs
    field_: F
    _any_units = True  # whether features are brought to a common unit

    def predict_variance(self, X: Any) -> Floats:
        """Return the posterior variance of the field, which all classes share.

        It is infinite where ``delta=0`` and no label reaches, and for a new row far
        from all others. Any other new row gets the weighted mean of its neighbours'.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities to the training rows, as in `fit`.

        Returns
        -------
        variances : ndarray of shape (n_samples,)
        """
        weights, copies, label_weights, _ = self._rows(X)
        is_labeled = label_weights > 0
        needed, sources = np.unique(weights.indices), np.arange(len(is_labeled))
        if copies is not None:  # equal rows get the variance of a labelled one
            sources[copies[is_labeled]] = np.flatnonzero(is_labeled)
        variances = np.zeros((len(sources), 1))
        variances[needed, 0] = self.field_.posterior.covariance.variances(
            sources[needed]
        )
        return Rows(weights, None, np.sign(label_weights)).average(variances, np.inf)[
            :, 0
        ]

    @available_if(takes_features)
    def novelty(self, X: Any) -> Floats:
        """Return how unlike the pool each row of features is, from 0 to 1.

        That is the share of the pool's rows that lie nearer to their neighbours than
        this row does to the pool, by the mean distance to the `n_neighbors` nearest
        distinct rows. A row of the pool is not its own neighbour. It needs no label.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Features, as in `fit`.

        Returns
        -------
        novelty : ndarray of shape (n_samples,)
            Of rows drawn as the pool was, about one in a hundred is above 0.99.
        """
        check_is_fitted(self)
        return cast(RowInputs, self._inputs).novelty(self, X)

    @property
    def graph_(self) -> csr_array:
        """The symmetric weights."""
        return self._fitted().prior.weights

    @property
    def solver_(self) -> str:
        """The solver in use."""
        return self._fitted().posterior.covariance.solver.name

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        mode = self.graph if isinstance(self.graph, str) else None
        tags.input_tags.sparse = mode not in (None, "approximate_knn")
        if mode in ("precomputed", "precomputed_nearest_neighbors"):
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = super().__getstate__()
        if is_networkx(self.graph):  # its nodes may carry names, or their true labels
            return {**state, "graph": without_attributes(self.graph)}
        return state

    def _get_params_html(self, *args: Any, **kwargs: Any) -> Any:
        # The diagram compares parameters with their defaults, which sparse ones refuse.
        shown = copy.copy(self)
        for name, value in self.get_params(deep=False).items():
            if issparse(value):
                setattr(shown, name, repr(value))
        return super(GraphEstimator, shown)._get_params_html(*args, **kwargs)

    def _fitted(self) -> F:
        check_is_fitted(self)
        return self.field_

    def _check_parameters(self) -> None:
        if isinstance(self.graph, str | None):
            check_option("graph, unless it is a graph,", self.graph, MODES)
        check_count("n_neighbors", self.n_neighbors, 1)
        check_number("label_noise", self.label_noise, auto=True)
        check_number("gamma", self.gamma, positive=True, auto=True)
        check_option("solver", self.solver, SOLVERS)

    def _build_graph(self, X: Any) -> None:
        self._inputs = read_inputs(self, X, self._any_units)
        self.nodes_ = self._inputs.network.nodes

    def _make_field(self, kind: type[F], *arguments: Any, **settings: Any) -> F:
        return kind(
            self._inputs.network,
            self._inputs.ids,
            *arguments,
            label_noise=self.label_noise,
            solver=self.solver,
            **settings,
        )

    def _rows(self, X: Any) -> Rows:
        self._fitted().restore()
        label_weights = self.field_.label_weights
        weights, familiarity = self._inputs.attach(self, X)
        return Rows(weights, self._inputs.copies, label_weights, familiarity)

    def _labels_by_node(
        self,
        X: Any,
        y: Any,
        label_weight: Any,
        labels: np.ndarray,
        known: Mask,
        gap: str,
    ) -> tuple[Ints, np.ndarray, Floats]:
        """Return the `known` rows' nodes, `labels` as read from `y`, and weights."""
        check_same_order("y", y, X, self._inputs.ids)
        check_same_order("label_weight", label_weight, X, self._inputs.ids, y)
        if len(self._inputs.nodes) != len(labels):
            raise ValueError(
                f"X has {len(self._inputs.nodes)} rows and y has {len(labels)}. Give "
                f"one entry of y for each row, with {gap} where it is unlabelled."
            )
        if not known.any():
            raise ValueError(
                "y has no labelled row. Label at least one, or use ActiveLearner, "
                "which starts from none and says which to label."
            )
        row_weights = read_label_weight(label_weight, len(labels))
        if not (known := known & (row_weights > 0)).any():
            raise ValueError(
                "label_weight is zero for every labelled row, and zero means "
                "unlabelled. Give at least one label a positive weight."
            )
        labels, of_rows = labels[known], self._inputs.nodes[known]
        nodes, first, inverse = np.unique(
            of_rows, return_index=True, return_inverse=True
        )
        clashes = np.nonzero(labels[first][inverse] != labels)[0]
        if len(clashes):
            raise ValueError(
                f"Node {show(self.nodes_[of_rows[clashes[0]]])} is in X more than "
                "once, with different labels. Keep one of them."
            )
        weights = np.zeros(len(nodes))
        np.maximum.at(weights, inverse, row_weights[known])  # a repeat counts once
        return nodes, labels[first], weights


class PoolMixin:
    """For a `GraphEstimator` with one beta and delta, whose field takes new labels."""

    def fit_pool(self: Any, X: Any) -> Any:
        """Build the graph with no label, as `ActiveLearner` does.

        The predictions then follow the labels that are given to `field_`.

        Parameters
        ----------
        X : array-like or sparse matrix
            As for `fit`.

        Returns
        -------
        self : object
        """
        with restored_on_error(self):
            self._check_parameters()
            require_graph_memory(self.graph, POOL_VECTORS)
            self._build_graph(X)
            self.field_ = self._new_field(N_SOLVES)
        return self


def warn_of_unreached(unreached: Mask, noun: str, outcome: str) -> None:
    """Warn if no label reaches some nodes or rows, and say what becomes of them."""
    if unreached.any():
        warn(
            f"No label reaches {unreached.sum()} of the {len(unreached)} {noun}, so "
            f"they {outcome}. Label some of them, or join them to the rest, as with a "
            "larger n_neighbors.",
            UnreachedWarning,
        )


def enough_to_leave_out(labeled: Ints) -> Ints:
    """Return the `labeled` nodes, if there are enough to leave one out."""
    if len(labeled) < 2:
        raise ValueError(
            f"Leave-one-out needs two labels or more, but only {len(labeled)} sample "
            "has one. Label more first."
        )
    return labeled
