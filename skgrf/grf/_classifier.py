"""The Gaussian random field classifier."""

from typing import Any, Self

from skgrf._parameters import check_class_weight, check_number, restored_on_error
from skgrf.grf._base import BaseGRF
from skgrf.grf._estimator import PoolMixin
from skgrf.grf._hints import check_hint_order, with_hinted_classes
from skgrf.grf.fields._classes import Field
from skgrf.hints import read_hints


class GRFClassifier(PoolMixin, BaseGRF):
    """Infer the labels of a graph's nodes from a few, with a Gaussian random field.

    Each class has a field with the prior precision ``beta * (L + delta * I)``, where L
    is the graph's Laplacian. With ``delta=0, label_noise=0, balance=None`` this is the
    model of Zhu, Ghahramani and Lafferty (2003), and `predict_proba` is the harmonic
    function. The defaults do much better with few labels.

    Parameters
    ----------
    graph : str, adjacency or graph, default="knn"
        Where the graph comes from, and so what X is.

        - "knn" or "rbf": X holds features, dense or sparse. "knn" joins each row to
          its nearest neighbours. "rbf" joins all pairs, so it suits small data.
        - "approximate_knn": as "knn", with nearly all the true neighbours. It is
          faster on long, wide tables, which must be dense.
        - A square matrix, a networkx graph or the result of `graph_from_edges`: X
          holds node ids, of shape (n,) or (n, 1). Nodes not in X are unlabelled.
        - "precomputed": X holds affinities to the training rows.
        - "precomputed_nearest_neighbors": X holds distances to the training rows, as
          from `~sklearn.neighbors.KNeighborsTransformer`. Each row is joined to the
          nearest `n_neighbors` of those given.

        A directed graph gets the larger weight of each pair, with a warning.
    n_neighbors : int, default=10
        The neighbours of each row for "knn". The distance to the last of them is the
        row's bandwidth, for "rbf" too.
    beta : float, default=1.0
        How much smoothness counts against the labels. It has no effect on the
        predictions when ``label_noise=0``.
    delta : float or "auto", default="auto"
        How fast a label's influence fades with distance; 0 is solved exactly. "auto"
        gives each node a value from its degree and the size of its component. With
        hints, it is also how hard each node is pulled towards its own.
    label_noise : float or "auto", default="auto"
        The variance of an observed label; 0 clamps the labelled nodes. "auto" is a
        small value in units of the mean degree. It shapes what spreads to other nodes,
        but only a number lets the graph overrule a node's own label.
    balance : "auto" or None, default="auto"
        "auto" stops one class from taking over when labels are few.
    class_weight : dict or "balanced", default=None
        Multiplies the `label_weight` of each class's labels: by a positive number, by
        1 if the dict lacks the class, or for "balanced" so that all classes have the
        same total. With ``label_noise=0`` it multiplies the classes' means too.
    missing_label : object, default="auto"
        The value in y that means unlabelled, besides None, NaN and ``pd.NA``, which
        always do. "auto" is -1, unless y holds exactly -1 and 1: these are then two
        classes, with a warning. Pass None to make -1 an ordinary class.
    solver : {"auto", "direct", "cg"}, default="auto"
        A sparse factorisation, or conjugate gradients for graphs whose factor would
        fill in. "auto" decides before it factorises.
    gamma : float or "auto", default="auto"
        For "rbf", the weight is ``exp(-gamma * distance**2)``. "auto" takes it from
        the median bandwidth.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, sorted.
    graph_ : scipy.sparse.csr_array of shape (n_nodes, n_nodes)
        The symmetric weights. The nodes are the rows of X, or those of a given graph
        in its own order, whether or not they are in X.
    nodes_ : ndarray of shape (n_nodes,)
        Each node's id in a given graph, or else its row number.
    transduction_ : ndarray of shape (n_nodes,)
        The predicted class of each node.
    label_distributions_ : ndarray of shape (n_nodes, n_classes)
        The class probabilities of each node.
    unreached_ : ndarray of bool of shape (n_nodes,)
        The nodes that no label reaches. They get the labels' class shares, and `fit`
        gives one `~skgrf.exceptions.UnreachedWarning`.
    solver_ : {"direct", "cg"}
        The solver in use.
    field_ : Field
        The posterior behind these attributes.
    n_features_in_ : int
        The number of columns of X, unless it holds node ids.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X has names that are all strings.

    Examples
    --------
    >>> from skgrf import GRFClassifier
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]]
    >>> model = GRFClassifier(n_neighbors=2).fit(X, ["a", -1, -1, -1, -1, "b"])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    >>> model.predict([[4.9]]).tolist()
    ['b']
    """

    def __init__(
        self,
        graph: Any = "knn",
        *,
        n_neighbors: int = 10,
        beta: float = 1.0,
        delta: float | str = "auto",
        label_noise: float | str = "auto",
        balance: str | None = "auto",
        class_weight: dict | str | None = None,
        missing_label: Any = "auto",
        solver: str = "auto",
        gamma: float | str = "auto",
    ) -> None:
        self.graph = graph
        self.n_neighbors = n_neighbors
        self.beta = beta
        self.delta = delta
        self.label_noise = label_noise
        self.balance = balance
        self.class_weight = class_weight
        self.missing_label = missing_label
        self.solver = solver
        self.gamma = gamma

    def fit(
        self,
        X: Any,
        y: Any,
        label_weight: Any = None,
        *,
        hints: Any = None,
        hint_scores: Any = None,
    ) -> Self:
        """Build the graph and infer the class of every node.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities, as `graph` says.
        y : array-like of shape (n_samples,)
            Labels, with the unlabelled rows marked as `missing_label` says.
        label_weight : array-like of shape (n_samples,), default=None
            How many labels each one counts as. It divides the label's noise, and 0
            means unlabelled: the row stays in the graph.
        hints : array-like of shape (n_samples,) or (n_samples, n_sources), \
default=None
            Guessed labels, with a column for each source, and gaps as in y for no
            opinion. They are the field's prior mean, as far as the labels bear them
            out. Their classes join `classes_`.
        hint_scores : DataFrame of shape (n_samples, n_classes), default=None
            One more source: probabilities or other scores, in columns named by their
            classes. Higher is likelier, and NaN is no opinion.

        Returns
        -------
        self : GRFClassifier
        """
        with restored_on_error(self):
            self._check_parameters()
            classes, codes, weights = self._read_training_data(X, y, label_weight)
            inputs = self._inputs
            given = read_hints(hints, hint_scores, len(inputs.nodes))
            check_hint_order(hints, hint_scores, X, inputs.ids, y)
            if given is not None:
                classes, codes = with_hinted_classes(
                    classes, codes, given, self._marker
                )
            if isinstance(self.class_weight, dict):
                _check_keys(self.class_weight, classes.tolist())
            self.field_ = self._new_field(len(classes))
            if given is not None:
                self.field_.set_hints(given.at_nodes(inputs.nodes, len(codes)))
            self._infer(classes, codes, weights)
        return self

    def _new_field(self, n_solves: int) -> Field:
        return self._make_field(
            Field,
            beta=self.beta,
            delta=self.delta,
            balance=self.balance,
            class_weight=self.class_weight,
            n_solves=n_solves,
        )

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("beta", self.beta, positive=True)
        check_number("delta", self.delta, auto=True)
        check_class_weight(self.class_weight)


def _check_keys(class_weight: dict, classes: list) -> None:
    """Refuse a likely misspelling, by scikit-learn's rule: a fold may lack a class."""
    unknown = [each for each in class_weight if each not in classes]
    if unknown and (missing := [each for each in classes if each not in class_weight]):
        raise ValueError(
            f"class_weight names {unknown}, which no label has, and lacks {missing}. "
            "Correct its keys, or give every class a weight."
        )
