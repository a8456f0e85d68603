"""The Gaussian random field for rows with any number of tags."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import f1_score
from sklearn.utils import Bunch, Tags

from skgrf._frames import check_same_order
from skgrf._parameters import restored_on_error
from skgrf._typing import Floats
from skgrf.grf._estimator import enough_to_leave_out
from skgrf.grf._target_estimator import TargetEstimator
from skgrf.grf.fields._tags import TagField
from skgrf.labels import (
    as_indicators,
    as_labels,
    check_single_tags,
    encode_labels,
    holds_classes,
    resolve_missing_label,
    rows_to_score,
    score_labeled,
)
from skgrf.stack import TagCombiner

# A given label's distance from certainty, which keeps a log loss finite.
_EPSILON = 1e-9


class MultiLabelGRFClassifier(ClassifierMixin, TargetEstimator[TagField]):
    """Infer any number of tags for each row, from a few rows that have theirs.

    Each tag has a Gaussian random field, and all share one factorisation. The fields
    are combined with the members of `StackedGRFClassifier`. The weights and the
    threshold come from predictions of labels that were left out.

    Parameters
    ----------
    graph, n_neighbors, beta, delta, label_noise, solver, gamma
        As for `GRFClassifier`. They set the field, and no other member.
    node_features, random_state
        As for `StackedGRFClassifier`, except that a network gains no edges.
    estimators : list of classifier or of (str, classifier), default=None
        Further members: binary classifiers with `predict_proba` or `decision_function`.
        Each is cloned and fitted six times for each tag: once for each of five folds,
        and once to all the labelled rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_tags,)
        The tags, in the order of the columns: a DataFrame's names, or else numbers.
    threshold_ : float
        The probability above which a tag is predicted, for the best micro F1.
    weights_ : dict
        The weight of each member, by name.
    graph_, nodes_, solver_, n_features_in_, feature_names_in_
        As for `GRFClassifier`.
    field_ : TargetField
        The posterior behind the predictions.

    Examples
    --------
    >>> import numpy as np
    >>> from skgrf import MultiLabelGRFClassifier
    >>> X = np.random.RandomState(0).uniform(-1, 1, (300, 2))
    >>> y = (X > 0).astype(int)
    >>> y[40:] = -1
    >>> MultiLabelGRFClassifier().fit(X, y).predict([[0.5, 0.5], [-0.5, -0.5]])
    array([[1, 1],
           [0, 0]])
    """

    _field_class, _combiner_class = TagField, TagCombiner

    def fit(self, X: Any, y: Any, label_weight: Any = None) -> Self:
        """Build the graph and infer the tags of every node.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities, as `graph` says.
        y : array-like, sparse matrix or DataFrame of shape (n_samples, n_tags)
            1 where a row has a tag, and else 0. A row of zeros is an answer, and a row
            of -1 or NaN is unlabelled. Or a set of tags for each row, and None where
            unlabelled. A vector of classes means one tag for each row, and `predict`
            then gives such a vector too.
        label_weight : array-like of shape (n_samples,), default=None
            As for `GRFClassifier.fit`.

        Returns
        -------
        self : MultiLabelGRFClassifier
        """
        with restored_on_error(self):
            if holds_classes(y):
                labels = as_labels(y)
                self._missing_label = resolve_missing_label(labels, "auto")
                names, codes = encode_labels(labels, self._missing_label)
                check_single_tags(names)
                targets = 1.0 * (codes[:, None] == np.arange(max(len(names), 1)))
                targets[codes < 0] = np.nan
                self._fit_targets(X, y, label_weight, targets, names)
                self._is_exclusive = True
            else:
                self._fit_targets(X, y, label_weight, *as_indicators(y))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the tags of each row.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities to the training rows, as in `fit`.

        Returns
        -------
        y : ndarray of shape (n_samples, n_tags)
            1 or 0 for each of `classes_`.
        """
        return self._decide(self.predict_proba(X))

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each tag. A row's need not sum to 1.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities to the training rows, as in `fit`.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_tags)
        """
        return self._normalised(self._outputs(X))

    def leave_one_out(self) -> Bunch:
        """Predict each labelled node from the other labels.

        The trees and `estimators` leave out a fifth of the labels. The weights and the
        threshold are those of them all. Picked rows are not typical of the pool, so for
        those `f1` is rough, and can be far off either way.

        Returns
        -------
        result : sklearn.utils.Bunch
            `nodes`, `labels`, `predictions` and `probabilities` have an entry for each
            labelled node, in the graph's order. `f1` is the micro average.
        """
        field = self._fitted()
        nodes = enough_to_leave_out(field.labeled)
        probabilities = self._normalised(field.left_out())
        labels, predictions = self._decide(field.targets), self._decide(probabilities)
        return Bunch(
            nodes=self.nodes_[nodes],
            labels=labels,
            predictions=predictions,
            probabilities=probabilities,
            f1=f1_score(
                labels.ravel(),
                predictions.ravel(),
                labels=None if self._is_exclusive else [1],
                average="micro",
                zero_division=1.0,
            ),
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of the labelled rows whose tags are all right.

        That is scikit-learn's convention, and a harsh one. In a search, pass
        ``scoring="f1_micro"`` and ``cv=SemiSupervisedSplit()``.

        Parameters
        ----------
        X : array-like or sparse matrix
            As for `predict`.
        y : array-like, sparse matrix or DataFrame of shape (n_samples, n_tags)
            The true tags, as for `fit`. Columns with the tags' names may come in any
            order. Unlabelled rows are ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        accuracy : float
        """
        predicted = self.predict(X)
        check_same_order("y", y, X)
        if self._is_exclusive:
            return score_labeled(predicted, y, self._missing_label, sample_weight)
        if holds_classes(y):
            raise ValueError(
                "y must have one column for each of the tags, "
                f"{self.classes_.tolist()}."
            )
        truth = as_indicators(y, self.classes_)[0]
        known = ~np.isnan(truth[:, 0])
        truth, given, weights = rows_to_score(truth, predicted, sample_weight, known)
        # Sets may hold tags that the estimator has never seen.
        given = np.pad(given, [(0, 0), (0, truth.shape[1] - given.shape[1])])
        return float(np.average((given == truth).all(axis=1), weights=weights))

    @property
    def classes_(self) -> np.ndarray:
        """The tags, in the order of the columns."""
        return self._fitted().names

    @property
    def threshold_(self) -> float:
        """The probability above which a tag is predicted."""
        return self._labeled_field().threshold

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        tags.classifier_tags.poor_score = tags.input_tags.pairwise
        return tags

    def _build_graph(self, X: Any) -> None:
        super()._build_graph(X)
        self._is_exclusive = False

    def _normalised(self, probabilities: Floats) -> Floats:
        result = probabilities.clip(_EPSILON, 1 - _EPSILON)
        return result / result.sum(1, keepdims=True) if self._is_exclusive else result

    def _decide(self, probabilities: Floats) -> np.ndarray:
        if self._is_exclusive:
            return self.classes_[probabilities.argmax(axis=1)]
        return (probabilities > self.threshold_).astype(np.int64)
