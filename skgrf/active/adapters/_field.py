"""A FieldEstimator in the loop, alone or at the end of a Pipeline."""

import warnings
from typing import Any

import numpy as np

from skgrf._typing import Ints
from skgrf._values import show
from skgrf.active.adapters._adapter import Model
from skgrf.active.adapters._graph_check import GraphCheck
from skgrf.active.adapters._pipelines import fit_transformers, last_step
from skgrf.active.adapters._rows import take_rows
from skgrf.active.ledger._answers import Answers
from skgrf.active.ledger._cache import Tally
from skgrf.exceptions import PoorGraphWarning
from skgrf.grf import Field, FieldEstimator, warm_up

_OF_FEATURES = "knn", "approximate_knn", "rbf"


class FieldAdapter(Model):
    """The estimator and the strategies share one field, which labels update."""

    _is_prepared = False

    def __init__(self, estimator: Any, X: Any) -> None:
        super().__init__(estimator, X)
        self._last: FieldEstimator = last_step(estimator)
        inputs = fit_transformers(estimator, X)
        self._last.fit_pool(inputs)
        self._given = self.answers  # those that the field has
        self._is_lent = False
        self.nodes, self.network = self.field().nodes, self.field().network
        counts = np.bincount(self.nodes)
        if self.network is not None and counts.max(initial=0) > 1:
            raise ValueError(
                f"Node {show(self.network.nodes[counts.argmax()])} is in the pool "
                "more than once. List each node once."
            )
        self._check = None
        # Without balancing, few labels predict badly on a good graph too.
        if self.field().is_graph_only and self.field().is_balanced:
            graph = getattr(self._last, "graph", None)
            has_features = isinstance(graph, str) and graph in _OF_FEATURES
            self._check = GraphCheck(inputs if has_features else None)

    def prepare(self) -> None:
        if not self._is_prepared:
            warm_up(self.field())
            self._is_prepared = True

    def warn_if_unsuited(self) -> None:
        labeled = self.nodes[self.answers.rows]
        if self._check and (message := self._check.complaint(self.field(), labeled)):
            warnings.warn(message, PoorGraphWarning, stacklevel=3)

    def estimator(self) -> Any:
        self._catch_up()
        return self.template

    def field(self) -> Field:
        self._catch_up()
        return self._last.field_

    def guesses(self, rows: Ints) -> np.ndarray:
        best = self.field().probabilities[self.nodes[rows]].argmax(axis=1)
        return self.answers.classes[best]

    def items(self, rows: Ints) -> Any:
        return take_rows(self.X, rows) if self.ids is None else self.ids[rows]

    def follow(self, tally: Tally) -> None:
        super().follow(tally)
        if self._is_lent:
            self._catch_up()

    def lend(self) -> Any:
        self._is_lent = True
        return self.estimator()

    def _catch_up(self) -> None:
        if self._given is not (answers := self.answers):
            self._give(answers)
            self._given = answers

    def _give(self, answers: Answers) -> None:
        field = self._last.field_
        codes = np.full(len(field.codes), -1)
        codes[self.nodes[answers.rows]] = answers.codes
        field.set_labels(answers.classes, codes)
