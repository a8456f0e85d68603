"""What the Gaussian random field classifiers share: their input and their output."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Bunch, Tags

from skgrf._frames import check_same_order
from skgrf._parameters import check_option, is_auto
from skgrf._typing import Floats, Ints, Mask
from skgrf.grf._estimator import GraphEstimator, enough_to_leave_out, warn_of_unreached
from skgrf.grf._hints import HintedRows, check_hint_order, given_hints, hint_rows
from skgrf.grf._rows import Rows, merge_copies
from skgrf.grf.fields._classes import Field, label_shares
from skgrf.labels import as_labels, encode_labels, resolve_missing_label, score_labeled


class BaseGRF(ClassifierMixin, GraphEstimator[Field]):
    """Predictions from `field_`, which a subclass's `fit` sets."""

    balance: str | None
    missing_label: Any
    field_: Field
    _any_units = False
    _unreached_outcome = "get the labels' class shares"

    def predict(
        self, X: Any, *, hints: Any = None, hint_scores: Any = None
    ) -> np.ndarray:
        """Return the most probable class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities to the training rows, as in `fit`.
        hints, hint_scores : array-like or DataFrame, default=None
            As for `predict_proba`.

        Returns
        -------
        y : ndarray of shape (n_samples,)
        """
        probabilities = self.predict_proba(X, **given_hints(hints, hint_scores))
        return self.classes_[probabilities.argmax(axis=1)]

    def predict_proba(
        self, X: Any, *, hints: Any = None, hint_scores: Any = None
    ) -> Floats:
        """Return class probabilities: a node's own, or the mean of a row's neighbours.

        A row's result does not depend on the other rows of X. One that equals several
        training rows gets the mean of the labelled ones, or else of them all.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities to the training rows, as in `fit`.
        hints : array-like of shape (n_samples,) or (n_samples, n_sources), \
default=None
            Guessed labels, from the sources of `fit`. Without any, a new row has its
            neighbours' hints. A training row always has those of `fit`.
        hint_scores : DataFrame of shape (n_samples, n_classes), default=None
            Scores, likewise.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
        """
        self._require_classes()
        rows = self._rows(X)
        check_hint_order(hints, hint_scores, X)
        hinted = hint_rows(self.field_, rows, hints, hint_scores, self._marker)
        reached = rows.without(self._merged_unreached())
        # If fit has warned of the unreached nodes, warn only of rows with no neighbour.
        is_lost = (rows if self._has_warned else reached).is_isolated
        if hinted is not None:
            is_lost &= ~hinted.has_own
        warn_of_unreached(is_lost, "rows", self._unreached_outcome)
        return self._predict_rows(X, rows, reached, hinted)

    def leave_one_out(self) -> Bunch:
        """Predict each labelled node as a fit without its label would, in closed form.

        Use it to estimate the accuracy with no test set, and to find the labels most
        likely to be wrong. The estimate is fair for labels drawn at random. Chosen
        ones are not typical of the pool, so for those it is rough, and can be far off
        either way. For a figure with a guarantee, use `ActiveLearner.audit`. The
        field's trust in any hints stays that of all the labels.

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
        nodes = enough_to_leave_out(np.flatnonzero(field.is_labeled))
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

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        hints: Any = None,
        hint_scores: Any = None,
    ) -> float:
        """Return the accuracy on the labelled rows.

        Parameters
        ----------
        X : array-like or sparse matrix
            As for `predict`.
        y : array-like of shape (n_samples,)
            The true labels. Unlabelled rows are ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.
        hints, hint_scores : array-like or DataFrame, default=None
            As for `predict_proba`.

        Returns
        -------
        accuracy : float
        """
        predicted = self.predict(X, **given_hints(hints, hint_scores))
        check_same_order("y", y, X)
        check_same_order("sample_weight", sample_weight, X)
        return score_labeled(predicted, y, self._marker, sample_weight)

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
        merged = merge_copies(own, self._inputs.copies, self.field_.label_weights)
        return np.where(self.field_.is_labeled[:, None], own, merged)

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

    @property
    def _marker(self) -> Any:
        """What marks a gap among labels."""
        if is_auto(self._missing_label):  # after fit_pool, which has seen no y
            return None if -1 in self.classes_.tolist() else -1
        return self._missing_label

    def _require_classes(self) -> None:
        if not len(self.classes_):
            raise NotFittedError("There is no label to predict from yet. Teach some.")

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_option("balance", self.balance, ("auto", None))

    def _build_graph(self, X: Any) -> None:
        super()._build_graph(X)
        self._missing_label, self._has_warned = self.missing_label, False

    def _read_training_data(
        self, X: Any, y: Any, label_weight: Any
    ) -> tuple[np.ndarray, Ints, Floats]:
        """Build the graph, and return the arguments of `Field.set_labels`."""
        given, y = y, as_labels(y)
        marker = resolve_missing_label(y, self.missing_label)
        classes, row_codes = encode_labels(y, marker)
        self._build_graph(X)
        self._missing_label = marker
        nodes, known, known_weights = self._labels_by_node(
            X, given, label_weight, row_codes, row_codes >= 0, "-1 or None"
        )
        codes, weights = np.full(len(self.nodes_), -1), np.zeros(len(self.nodes_))
        weights[nodes] = known_weights
        # A class whose labels all have the weight 0 is no class.
        present, codes[nodes] = np.unique(known, return_inverse=True)
        return classes[present], codes, weights

    def _infer(self, classes: np.ndarray, codes: Ints, weights: Floats) -> None:
        self.field_.set_labels(classes, codes, weights)
        warn_of_unreached(self.unreached_, "nodes", self._unreached_outcome)
        self._has_warned = True

    def _predict_rows(
        self, X: Any, rows: Rows, reached: Rows, hinted: HintedRows | None
    ) -> Floats:
        """Return the probabilities of `rows`. `reached` lacks the unreached nodes."""
        field = self.field_
        shares = label_shares(field.class_sizes)
        result = reached.average(self._node_probabilities(), shares)
        if hinted is not None:  # delta pulls a new row as it does a typical node
            delta = field.prior.delta.mean()
            pulls = np.where(
                reached.is_isolated, 1, delta / (delta + field.prior.mean_degree)
            )
            result += (pulls * hinted.has_own)[:, None] * (hinted.prior_mean - result)
        return result

    def _node_probabilities(self) -> Floats:
        """Return the field's. Only the user's noise or weights overrule a label."""
        field = self._fitted()
        probabilities, labeled = field.probabilities, np.flatnonzero(field.is_labeled)
        if not (is_auto(self.label_noise) and len(labeled)):
            return probabilities
        nodes = labeled[probabilities[labeled].argmax(axis=1) != field.codes[labeled]]
        if len(nodes):  # moved just over half way to their labels, which then win
            probabilities = probabilities.copy()
            pulls = 1.01 * np.minimum(field.label_weights[nodes], 1)  # less if light
            probabilities[nodes, field.codes[nodes]] += pulls
            probabilities[nodes] /= 1 + pulls[:, None]
        return probabilities

    def _merged_unreached(self) -> Mask:
        field = self._fitted()
        if not field.unreached.any():
            return field.unreached
        unreached = field.unreached.astype(float)
        return merge_copies(unreached, self._inputs.copies, field.label_weights) > 0.5
