"""The kinds of label that a learner can collect."""

from typing import Literal

Task = Literal["classification", "regression", "multilabel"]

# For messages: what the labels of each task are, and an estimator that takes them.
LABELS: dict[Task, str] = {
    "classification": "classes",
    "regression": "the numbers of a regression",
    "multilabel": "sets of tags",
}
ESTIMATORS: dict[Task, str] = {
    "classification": "StackedGRFClassifier()",
    "regression": "GRFRegressor()",
    "multilabel": "MultiLabelGRFClassifier()",
}
