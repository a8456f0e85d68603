"""A GRFClassifier in the loop, alone or at the end of a Pipeline."""

from typing import Any

import numpy as np

from skgrf._typing import Ints
from skgrf._values import show
from skgrf.active._answers import Answers
from skgrf.active._models._model import Model
from skgrf.active._models._pipelines import fit_transformers, last_step
from skgrf.active._models._rows import take_rows
from skgrf.grf import Predictor

# About how many solves a session of labelling takes, for the choice of solver.
_N_SOLVES = 1000


class FieldModel(Model):
    """The classifier and the strategies share one field, which labels update."""

    def __init__(self, estimator: Any, X: Any) -> None:
        super().__init__(estimator, X)
        self.classifier = last_step(estimator)
        self.classifier._fit_unlabeled(fit_transformers(estimator, X), _N_SOLVES)
        self.nodes = self.classifier._inputs.nodes
        self.network = getattr(self.classifier._inputs, "_network", None)
        counts = np.bincount(self.nodes)
        if counts.max(initial=0) > 1:
            raise ValueError(
                f"Node {show(self.classifier.nodes_[counts.argmax()])} is in the pool "
                "more than once. List each node once."
            )

    def estimator(self) -> Any:
        return self.template

    def predictor(self) -> Predictor:
        return self.classifier._predictor

    def guesses(self, rows: Ints) -> np.ndarray:
        best = self.predictor().probabilities[self.nodes[rows]].argmax(axis=1)
        return self.answers.classes[best]

    def items(self, rows: Ints) -> Any:
        return take_rows(self.X, rows) if self.ids is None else self.ids[rows]

    def set_answers(self, answers: Answers) -> None:
        codes = np.full(len(self.classifier.nodes_), -1)
        codes[self.nodes[answers.rows]] = answers.codes
        self.answers = answers
        self.predictor().set_labels(answers.classes, codes)
        self.classifier._missing_label = self.marker
