"""The Gaussian random field classifier that chooses its own beta and delta."""

from collections.abc import Iterable
from itertools import product
from typing import Any, Self

import numpy as np

from skgrf._parameters import check_number, is_auto, restored_on_error
from skgrf._typing import Floats, Ints
from skgrf.grf._base import BaseGRF
from skgrf.grf._estimator import enough_to_leave_out
from skgrf.grf.fields._classes import Field


class GRFClassifierCV(BaseGRF):
    """A `GRFClassifier` that chooses `beta` and `delta` by leave-one-out.

    The left-out predictions come in closed form, from one solve a label, and equal
    those of refitting without each label. They are compared by the Brier score, because
    with few labels many settings tie on accuracy.

    Parameters
    ----------
    graph : str, adjacency or graph, default="knn"
        As for `GRFClassifier`.
    betas : sequence of float, default=(1.0, 10.0, 100.0)
        The values of `beta` to try.
    deltas : sequence of float or "auto", or "auto", default="auto"
        The values of `delta` to try. The default is "auto" itself, and 0.03 and 0.3
        times the mean degree.
    n_neighbors, label_noise, balance, missing_label, solver, gamma
        As for `GRFClassifier`.

    Attributes
    ----------
    beta_ : float
        The chosen `beta`. Of settings that tie, the first is chosen.
    delta_ : float or "auto"
        The chosen `delta`.
    cv_results_ : dict of list
        The columns "beta", "delta", "brier_score" and "accuracy", with one row for
        each setting. ``pandas.DataFrame`` accepts it.
    classes_, graph_, nodes_, transduction_, label_distributions_, unreached_, solver_
        As for `GRFClassifier`, with the chosen setting.
    field_, n_features_in_, feature_names_in_
        As for `GRFClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skgrf import GRFClassifierCV
    >>> X, y = make_moons(300, noise=0.05, random_state=0)
    >>> y[20:] = -1
    >>> y[7] = 1 - y[7]  # a mistake
    >>> left_out = GRFClassifierCV().fit(X, y).leave_one_out()
    >>> int(left_out.nodes[left_out.label_probabilities.argmin()])
    7
    """

    def __init__(
        self,
        graph: Any = "knn",
        *,
        betas: Iterable[float] = (1.0, 10.0, 100.0),
        deltas: Iterable[float | str] | str = "auto",
        n_neighbors: int = 10,
        label_noise: float | str = "auto",
        balance: str | None = "auto",
        missing_label: Any = "auto",
        solver: str = "auto",
        gamma: float | str = "auto",
    ) -> None:
        self.graph = graph
        self.betas = betas
        self.deltas = deltas
        self.n_neighbors = n_neighbors
        self.label_noise = label_noise
        self.balance = balance
        self.missing_label = missing_label
        self.solver = solver
        self.gamma = gamma

    def fit(self, X: Any, y: Any, label_weight: Any = None) -> Self:
        """Build the graph, choose the setting, and infer the class of every node.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities, as `graph` says.
        y : array-like of shape (n_samples,)
            Labels, at least two, with the unlabelled rows marked.
        label_weight : array-like of shape (n_samples,), default=None
            As for `GRFClassifier.fit`. It weighs the scores of the settings too.

        Returns
        -------
        self : GRFClassifierCV
        """
        with restored_on_error(self):
            self._check_parameters()
            labels = self._read_training_data(X, y, label_weight)
            self._search(*labels)
            self._infer(*labels)
        return self

    def _search(self, classes: np.ndarray, codes: Ints, weights: Floats) -> None:
        nodes = enough_to_leave_out(np.flatnonzero(codes >= 0))
        truth = np.eye(len(classes))[codes[nodes]]
        columns = "beta", "delta", "brier_score", "accuracy"
        self.cv_results_: dict[str, list] = {name: [] for name in columns}
        lowest, like = np.inf, None
        for delta, beta in product(self._deltas(), self.betas):
            field = self._make_field(
                Field, beta=beta, delta=delta, balance=self.balance, n_solves=len(nodes)
            )
            field.posterior.reuse_layout(like)
            field.set_labels(classes, codes, weights)
            probabilities = field.left_out(nodes)
            errors = ((probabilities - truth) ** 2).sum(axis=1)
            hits = probabilities.argmax(axis=1) == codes[nodes]
            loss, accuracy = np.average([errors, hits], 1, weights[nodes]).tolist()
            for name, value in zip(columns, (beta, delta, loss, accuracy), strict=True):
                self.cv_results_[name].append(value)
            if loss < lowest - 1e-9:  # more than rounding
                lowest, self.field_ = loss, field
                self.beta_, self.delta_ = beta, delta
                like = field.posterior.covariance.solver

    def _deltas(self) -> Iterable[float | str]:
        if not is_auto(self.deltas):
            return self.deltas
        weights = self._inputs.network.adjacency
        degree = float(weights.sum() / weights.shape[0])
        return "auto", 0.03 * degree, 0.3 * degree

    def _check_parameters(self) -> None:
        super()._check_parameters()
        for beta in _as_list("betas", self.betas):
            check_number("Each of betas", beta, positive=True)
        if not is_auto(self.deltas):
            for delta in _as_list("deltas", self.deltas):
                check_number("Each of deltas", delta, auto=True)


def _as_list(name: str, values: Any) -> list:
    if np.ndim(values) != 1 or not len(values):
        raise ValueError(f"{name} must list one or more values, not {values!r}.")
    return list(values)
