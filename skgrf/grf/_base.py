"""What the Gaussian random field classifiers share: their input and their output."""

import warnings
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch, Tags

from skgrf._frames import warn_of_other_order
from skgrf._parameters import check_option, is_auto
from skgrf._typing import Floats, Ints, Mask
from skgrf.exceptions import UnreachedWarning
from skgrf.grf._estimator import GraphEstimator, enough_to_leave_out
from skgrf.grf._rows import average, merge_copies, uphold_labels
from skgrf.grf.fields._classes import Field
from skgrf.labels import as_labels, encode_labels, resolve_missing_label, score_labeled

F = TypeVar("F", bound=Field)


class BaseGRF(ClassifierMixin, GraphEstimator[Field]):
    """Predictions from `field_`, which a subclass's `fit` sets."""

    balance: str | None
    missing_label: Any
    field_: Field

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities to the training rows, as in `fit`.

        Returns
        -------
        y : ndarray of shape (n_samples,)
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Floats:
        """Return class probabilities: a node's own, or the mean of a row's neighbours.

        A row's result does not depend on the other rows of X. One that equals several
        training rows gets the mean of the labelled ones, or else of them all.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities to the training rows, as in `fit`.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
        """
        self._require_classes()
        weights, unreached = self._inputs.attach(self, X), self._merged_unreached()
        probabilities, is_lost = self._predict_rows(X, weights, unreached)
        if self._has_warned:  # of every node, so only rows with no neighbour are news
            is_lost &= weights @ unreached == 0
        self._warn_of_unreached(is_lost, "rows")
        return probabilities

    def leave_one_out(self) -> Bunch:
        """Predict each labelled node as a fit without its label would, in closed form.

        Use it to estimate the accuracy with no test set, and to find the labels most
        likely to be wrong. The estimate is fair for labels drawn at random. Chosen
        ones are not typical: each was picked for what the others could not tell, so
        the estimate is usually too low, though it can err either way. For a figure
        with a guarantee, use `ActiveLearner.audit`.

        Returns
        -------
        result : sklearn.utils.Bunch
            With one entry for each labelled node, in the graph's order:

            - ``nodes``: its id, which for features is its row number;
            - ``labels``: its given label;
            - ``predictions``: its class according to the other labels;
            - ``probabilities``: of shape (n_labeled, n_classes);
            - ``label_probabilities``: that of its given label. Check the lowest first.

            ``accuracy`` is the share of predictions that equal their labels.
        """
        field = self._fitted()
        nodes = enough_to_leave_out(np.flatnonzero(field.codes >= 0))
        codes, probabilities = field.codes[nodes], field.left_out(nodes)
        best = probabilities.argmax(axis=1)
        return Bunch(
            nodes=self.nodes_[nodes],
            labels=self.classes_[codes],
            predictions=self.classes_[best],
            probabilities=probabilities,
            label_probabilities=probabilities[np.arange(len(nodes)), codes],
            accuracy=float(np.mean(best == codes)),
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy on the labelled rows.

        Parameters
        ----------
        X : array-like or sparse matrix
            As for `predict`.
        y : array-like of shape (n_samples,)
            The true labels. Unlabelled rows are ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        accuracy : float
        """
        predicted, marker = self.predict(X), self._missing_label
        if is_auto(marker):  # after fit_pool, which has seen no y
            marker = None if -1 in self.classes_.tolist() else -1
        warn_of_other_order("y", y, X)
        warn_of_other_order("sample_weight", sample_weight, X)
        return score_labeled(predicted, y, marker, sample_weight)

    # Properties, so that they follow an ActiveLearner's labels at no cost until read.
    @property
    def classes_(self) -> np.ndarray:
        """The classes, sorted."""
        return self._fitted().classes

    @property
    def label_distributions_(self) -> Floats:
        """The class probabilities of each node."""
        own = self._node_probabilities()
        if self._inputs.copies is None or self._inputs.are_affinities:
            return own
        return np.where(self.field_.codes[:, None] >= 0, own, self._merged())

    @property
    def transduction_(self) -> np.ndarray:
        """The predicted class of each node."""
        self._require_classes()
        return self.classes_[self.label_distributions_.argmax(axis=1)]

    @property
    def unreached_(self) -> Mask:
        """The nodes that no label reaches."""
        field = self._fitted()
        return (
            field.unreached if self._inputs.are_affinities else self._merged_unreached()
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = tags.input_tags.pairwise
        return tags

    def _require_classes(self) -> None:
        if not len(self.classes_):
            raise NotFittedError("There is no label to predict from yet. Teach some.")

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_option("balance", self.balance, ("auto", None))

    def _read_training_data(self, X: Any, y: Any) -> tuple[np.ndarray, Ints]:
        """Build the graph; return the classes, and each node's class number or -1."""
        given, y = y, as_labels(y)
        self._missing_label = resolve_missing_label(y, self.missing_label)
        classes, row_codes = encode_labels(y, self._missing_label)
        self._build_graph(X)
        nodes, known = self._labels_by_node(
            X, given, row_codes, row_codes >= 0, "-1 or None"
        )
        codes = np.full(len(self.nodes_), -1)
        codes[nodes] = known
        return classes, codes

    def _make_field(
        self, beta: float, delta: float | str, n_solves: int, kind: type[F]
    ) -> F:
        return kind(
            self._inputs.network,
            self._inputs.ids,
            beta=beta,
            delta=delta,
            label_noise=self.label_noise,
            balance=self.balance,
            solver=self.solver,
            n_solves=n_solves,
        )

    def _infer(self, classes: np.ndarray, codes: Ints) -> None:
        self.field_.set_labels(classes, codes)
        self._warn_of_unreached(self.unreached_, "nodes")
        self._has_warned = True

    def _predict_rows(
        self, X: Any, weights: csr_array, unreached: Mask
    ) -> tuple[Floats, Mask]:
        """Return the probabilities of rows, and mark those that no label reaches."""
        return average(weights, self._merged(), unreached, self.field_.counts)

    def _warn_of_unreached(self, unreached: Mask, noun: str) -> None:
        if unreached.any():
            warnings.warn(
                f"No label reaches {unreached.sum()} of the {len(unreached)} {noun}, "
                f"so they {self._fallback()}. Label some of them, or join them to the "
                "rest, as with a larger n_neighbors.",
                UnreachedWarning,
                stacklevel=3,
            )

    def _fallback(self) -> str:
        return "get the labels' class shares"

    def _node_probabilities(self) -> Floats:
        """Return the field's, but let only a `label_noise` of the user's overrule."""
        field = self._fitted()
        if is_auto(self.label_noise) and len(field.classes):
            return uphold_labels(field.probabilities, field.codes)
        return field.probabilities

    def _merged(self) -> Floats:
        """Return the nodes' probabilities as rows see them: alike for equal rows."""
        probabilities = self._node_probabilities()
        return merge_copies(probabilities, self._inputs.copies, self.field_.codes >= 0)

    def _merged_unreached(self) -> Mask:
        field = self._fitted()
        unreached = field.unreached.astype(float)
        return merge_copies(unreached, self._inputs.copies, field.codes >= 0) > 0.5
