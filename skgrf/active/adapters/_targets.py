"""Regression and several labels in the loop, where a label is a row of numbers."""

import inspect
from collections import Counter
from typing import Any, cast

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_consistent_length

from skgrf._frames import warn_of_other_order
from skgrf._typing import Floats, Ints
from skgrf.active._lessons import Lesson
from skgrf.active._numbers import read_values
from skgrf.active._tags import TagReader
from skgrf.active.adapters._adapter import Model
from skgrf.active.adapters._field import FieldAdapter
from skgrf.active.adapters._pipelines import last_step
from skgrf.active.adapters._refit import RefitModel
from skgrf.active.adapters._rows import count_rows
from skgrf.active.adapters._wrappers import is_frozen, task_of
from skgrf.active.ledger._answers import Answers, TargetAnswers
from skgrf.grf import GRFRegressor, MultiLabelGRFClassifier, TargetField


class TargetModel(Model):
    """Reading and scoring numbers or tags, whichever way the estimator is fitted."""

    def __init__(self, estimator: Any, X: Any) -> None:
        self.task = task_of(estimator)
        super().__init__(estimator, X)

    @property
    def targets(self) -> Floats:
        """A row for each label: its value, or an indicator for each tag."""
        assert isinstance(self.answers, TargetAnswers)
        return self.answers.targets

    @property
    def labels_differ(self) -> bool:
        return bool((self.targets != self.targets[:1]).any())

    def guesses(self, rows: Ints) -> Any:
        return self.as_labels(self.pool_predictions(rows))

    def pool_predictions(self, rows: Ints) -> np.ndarray:
        """Return what `predict` gives for rows of the pool."""
        return self.predict(self.items(rows))

    def as_labels(self, predictions: np.ndarray) -> Any:
        """Return values as they are, and a list of tags for each row of indicators."""
        if self.task == "regression":
            return predictions
        tags = self.answers.classes
        return [tags[marks > 0].tolist() for marks in predictions]

    @property
    def has_std(self) -> bool:
        parameters = inspect.signature(last_step(self.template).predict).parameters
        return "return_std" in parameters

    def score(self, X: Any, y: Any, sample_weight: Any) -> float:
        warn_of_other_order("y", y, X)
        warn_of_other_order("sample_weight", sample_weight, X)
        predicted = self.predict(X)
        check_consistent_length(predicted, sample_weight)
        rows, labels, _ = self._read(y, np.arange(len(predicted)))
        if not rows:
            raise ValueError("y has no labelled row to score.")
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        if self.task == "regression":
            return r2_score(labels, predicted[rows], sample_weight=weights)
        pairs = zip(labels, self.as_labels(predicted[rows]), strict=True)
        return float(np.average([set(a) == set(b) for a, b in pairs], weights=weights))

    def read_labels(self, labels: Any, rows: Ints) -> Lesson:
        if hasattr(labels, "iloc"):
            warn_of_other_order("labels", labels, None, self._names_of(rows))
        lesson = self._read(labels, rows)
        if len(lesson.rows) < len(rows):
            lacking = Counter(rows.tolist()) - Counter(lesson.rows)
            wanted = "a number" if self.task == "regression" else "its tags, or set()"
            raise ValueError(
                f"The label of row {next(iter(lacking))} means unlabelled. Give it "
                f"{wanted}, or leave the row out."
            )
        return lesson

    def read_y(self, y: Any) -> Lesson:
        warn_of_other_order("y", y, self.X, self.ids)
        return self._read(y, np.arange(self.n_rows))

    def _read(self, labels: Any, rows: Ints) -> Lesson:
        """Return those of `rows` that have a label."""
        if self.task == "multilabel":
            tally = self.tally
            return TagReader(tally.tags, tally.known, tally.fixed).read(labels, rows)
        values = read_values(labels, rows)
        is_given = ~np.isnan(values)
        return Lesson(rows[is_given].tolist(), values[is_given].tolist())


class TargetFieldModel(TargetModel, FieldAdapter):
    """A GRFRegressor or a MultiLabelGRFClassifier, which labels update."""

    def target_field(self) -> TargetField:
        """Return `field`, under its own type."""
        return cast(TargetField, self.field())

    def predict(self, X: Any) -> Any:
        if self._has_no_tag:
            return np.empty((count_rows(X), 0), int)
        return super().predict(X)

    def predict_proba(self, X: Any) -> Any:
        if self._has_no_tag:
            return np.empty((count_rows(X), 0))
        return super().predict_proba(X)

    @property
    def _has_no_tag(self) -> bool:
        """Whether there are labels, and all of them are empty."""
        return len(self.targets) > 0 and not self.targets.size

    def pool_predictions(self, rows: Ints) -> np.ndarray:
        if self._has_no_tag:
            return np.empty((len(rows), 0))
        predictions = self.target_field().predictions[self.nodes[rows]]
        return predictions[:, 0] if self.task == "regression" else predictions

    def _give(self, answers: Answers) -> None:
        assert isinstance(answers, TargetAnswers)
        names = None if self.task == "regression" else answers.classes
        field = cast(TargetField, self._last.field_)
        field.set_targets(self.nodes[answers.rows], answers.targets, names)


class TargetRefitModel(TargetModel, RefitModel):
    """Any other regressor, or a classifier for each tag.

    That is fitted to the tags that vary among the labels, since few accept one class.
    """

    def __init__(self, estimator: Any, X: Any) -> None:
        if is_frozen(estimator) and task_of(estimator) == "multilabel":
            raise TypeError(
                "A frozen estimator of several tags cannot be used, since it does not "
                "name them. Pass one that is not frozen, and its labels as y."
            )
        super().__init__(estimator, X)
        self.probabilities = None  # type: ignore[assignment]  # they are not of classes

    def predict(self, X: Any) -> Any:
        if self.task == "regression":
            return np.ravel(self._predictor().predict(self._columns(X)))
        return self._for_all_tags("predict", X).astype(int)

    def predict_std(self, X: Any) -> tuple[Floats, Floats]:
        return self._predictor().predict(self._columns(X), return_std=True)

    def predict_proba(self, X: Any) -> Any:
        has_own = hasattr(self.template, "predict_proba")
        return self._for_all_tags("predict_proba" if has_own else "predict", X)

    @property
    def _can_fit(self) -> bool:
        if self.task == "multilabel":
            return bool(self._varying.any())
        return len(self.targets) > 0 and not is_frozen(self.template)

    @property
    def _varying(self) -> Any:
        return self.targets.any(axis=0) & ~self.targets.all(axis=0)

    def _predictor(self) -> Any:
        if not len(self.targets) and not is_frozen(self.template):
            raise NotFittedError("There is no label to predict from yet. Teach some.")
        return self.estimator()

    def _for_all_tags(self, method: str, X: Any) -> Floats:
        estimator = self._predictor()
        result = np.tile(self.targets[0].astype(float), (count_rows(X), 1))
        if self._can_fit:
            output = getattr(estimator, method)(self._columns(X))
            if isinstance(output, list):  # both classes of each tag
                output = np.column_stack([each[:, 1] for each in output])
            result[:, self._varying] = output
        return result

    def _refit(self) -> tuple[Any, None]:
        order = np.argsort(self.answers.rows)
        X, y = self._columns(self.items(self.answers.rows[order])), self.answers.labels
        y = y[order] if self.task == "regression" else y[order][:, self._varying]
        return self._fresh().fit(X, y), None

    def _field_estimator(self) -> Any:
        is_regression = self.task == "regression"
        return GRFRegressor() if is_regression else MultiLabelGRFClassifier()

    _field_model = TargetFieldModel
