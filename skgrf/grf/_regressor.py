"""The Gaussian random field for measurements."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Bunch, Tags

from skgrf._frames import check_same_order
from skgrf._parameters import restored_on_error
from skgrf._typing import Floats
from skgrf.grf._estimator import enough_to_leave_out
from skgrf.grf._inputs import validate
from skgrf.grf._target_estimator import TargetEstimator
from skgrf.grf.fields._numbers import RegressionField
from skgrf.labels import as_numbers, rows_to_score
from skgrf.stack import NumberCombiner


class GRFRegressor(RegressorMixin, TargetEstimator[RegressionField]):
    """Infer a measurement for each row from a few, with a trend and a random field.

    The field spreads the residuals of a linear trend over the graph. That is averaged
    with Gaussian processes and extra trees on the features, each weighted by how well
    it predicts labels that it has not seen. With no features, the trend is the labels'
    mean and the result is the field's. Shifting or scaling y does the same to the
    predictions.

    Parameters
    ----------
    graph, n_neighbors, beta, delta, label_noise, solver, gamma
        As for `GRFClassifier`. They set the field, and no other member. Only the
        product of `beta` and `label_noise` matters, so neither has the unit of y.
    node_features, random_state
        As for `StackedGRFClassifier`, except that a network gains no edges.
    estimators : list of regressor or of (str, regressor), default=None
        Further members. They are cloned, and fitted six times to labelled rows of X or
        `node_features`, as a matrix of floats: once for each of five folds, and once to
        them all.

    Attributes
    ----------
    weights_ : dict
        The weight of each member, by name. They sum to 1.
    graph_, nodes_, solver_, n_features_in_, feature_names_in_
        As for `GRFClassifier`.
    field_ : TargetField
        The posterior behind the predictions.

    Examples
    --------
    >>> import numpy as np
    >>> from skgrf import GRFRegressor
    >>> X = np.linspace(0, 6, 121)[:, None]
    >>> y = np.where(np.arange(121) % 8 == 0, np.sin(X[:, 0]), np.nan)
    >>> mean, std = GRFRegressor().fit(X, y).predict([[1.57]], return_std=True)
    >>> mean.round(1), std < 0.1
    (array([1.]), array([ True]))
    """

    _field_class, _combiner_class = RegressionField, NumberCombiner

    def fit(self, X: Any, y: Any, label_weight: Any = None) -> Self:
        """Build the graph and fit the trend and the field.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities, as `graph` says.
        y : array-like of shape (n_samples,)
            Measurements. NaN, None and ``pd.NA`` mean unlabelled, and -1 is a value.
        label_weight : array-like of shape (n_samples,), default=None
            As for `GRFClassifier.fit`.

        Returns
        -------
        self : GRFRegressor
        """
        with restored_on_error(self):
            self._fit_targets(X, y, label_weight, as_numbers(y)[:, None])
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Return each row's value. That of a labelled row is its label.

        A row that equals several labelled rows gets the mean of their labels. A label
        whose weight is below 1 has only that share in its row's value.

        Parameters
        ----------
        X : array-like or sparse matrix
            Features, node ids or affinities to the training rows, as in `fit`.
        return_std : bool, default=False
            Whether to return standard deviations too.

        Returns
        -------
        y : ndarray of shape (n_samples,)
        std : ndarray of shape (n_samples,)
            Only with `return_std`. How far a new measurement of the row would be from
            `y`, noise included. Its scale comes from the left-out errors, so it is
            rough with few labels, and infinite until two differ. It grows outside the
            range of the training rows.
        """
        values, field = self._outputs(X)[:, 0], self.field_
        if not return_std:
            return values
        if not np.ptp(field.targets):  # nothing says how much labels vary
            return values, np.full(len(values), np.inf)
        features, outside = field.stack.features, np.zeros(len(values))
        if features is None:
            variances = self.predict_variance(X) + field.prior.noise
        elif self._inputs.are_features:
            X = validate(self, X, reset=False)
            variances = field.process_variances(lambda view: view.transform(X))
            # The prediction levels off outside the pool's range, and the truth may not.
            outside = features.outside(X)
        else:
            nodes = self._rows(X).weights.indices
            variances = field.process_variances(lambda view: view.pool[nodes])
        return values, np.hypot(field.deviations(variances), outside * field.unit)

    def leave_one_out(self) -> Bunch:
        """Predict each labelled node from the other labels.

        The trees and `estimators` leave out a fifth of the labels. The weights and the
        length scales are those of them all. Picked rows are not typical of the pool, so
        for those `r2` is rough, and can be far off either way.

        Returns
        -------
        result : sklearn.utils.Bunch
            `nodes`, `labels` and `predictions` have an entry for each labelled node, in
            the graph's order. `r2` is the coefficient of determination.
        """
        nodes = enough_to_leave_out(self._fitted().labeled)
        labels, predictions = self.field_.targets[:, 0], self.field_.left_out()[:, 0]
        return Bunch(
            nodes=self.nodes_[nodes],
            labels=labels.copy(),
            predictions=predictions,
            r2=r2_score(labels, predictions),
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² on the labelled rows.

        Parameters
        ----------
        X : array-like or sparse matrix
            As for `predict`.
        y : array-like of shape (n_samples,)
            The true values. Unlabelled rows are ignored.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.

        Returns
        -------
        r2 : float
        """
        predicted: Floats = self.predict(X)
        truth = as_numbers(y)
        check_same_order("y", y, X)
        known = ~np.isnan(truth)
        truth, values, weights = rows_to_score(truth, predicted, sample_weight, known)
        return r2_score(truth, values, sample_weight=weights)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = tags.input_tags.pairwise
        return tags
