"""A KernelCRF in the loop, where a row is a whole sequence or graph."""

from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.preprocessing import normalize
from sklearn.utils import Bunch

from skgrf._typing import Floats, Ints
from skgrf._values import as_values
from skgrf.active.adapters._classifier import ClassifierAdapter
from skgrf.active.adapters._rows import count_rows, take_rows
from skgrf.active.adapters._wrappers import innermost
from skgrf.crf import (
    KernelCRF,
    PerExample,
    check_tags,
    example_tables,
    holds_dicts,
    is_example_list,
    read_batch,
    stack,
)
from skgrf.inference import Structure
from skgrf.labels import Sequences, join_labels, marker_among, score_labeled
from skgrf.query import PerTokenQuery, QueryStrategy


class SequenceAdapter(ClassifierAdapter):
    """A table's sequences are numbered in order of first appearance."""

    kind: Sequences

    def __init__(self, estimator: Any, X: Any, seed: int, features: Any) -> None:
        batch = read_batch(features, innermost(estimator).sequence_column)[0]
        super().__init__(estimator, X, seed)
        marker, rules = self.kind.missing_label, self._inner.constraints
        scheme = rules if isinstance(rules, str) else None
        self.kind = Sequences(
            marker, batch.lengths, batch.rows, self._check_tags, scheme
        )
        self.lengths = batch.lengths
        self._offsets = np.concatenate([[0], self.lengths.cumsum()])
        self.nodes = np.arange(len(self.lengths))
        self._lines = batch.rows  # each position's line, if the pool is one table
        self._position_features = batch.features
        self.positions = self._positions

    def default_strategy(self) -> QueryStrategy:
        return PerTokenQuery()

    @property
    def _learnt(self) -> Ints:
        if self.trained_classes:
            return super()._learnt
        used = {each for label in self.answers.labels for each in label}
        return np.flatnonzero([each in used for each in self.answers.known.classes])

    def items(self, rows: Ints) -> Any:
        if self._lines is None:
            return [take_rows(self.X, int(row)) for row in rows]
        return [take_rows(self.X, self._lines_of([row])) for row in rows]

    def table(self, rows: Ints | None = None) -> Any:
        X = self.X if rows is None else self._subset(rows)
        if holds_dicts(self.X):
            return [token for sentence in X for token in sentence]
        return stack(example_tables(X)) if is_example_list(X) else X

    def guesses(self, rows: Ints) -> list[np.ndarray]:
        return self._split(self._flat(self.predict(self._subset(rows))), rows)

    def predict(self, X: Any) -> Any:
        if self._has_one_class():
            label = self.answers.classes[self._learnt]
            is_text = holds_dicts(X) and holds_dicts(self.X)
            return self._fill(X, label.tolist().__mul__ if is_text else label.repeat)
        return self.estimator().predict(X)

    def predict_proba(self, X: Any) -> Any:
        if self._has_one_class():
            return self._fill(X, lambda n: self._widened(np.ones((n, 1))))
        marginals = self.estimator().predict_proba(X)
        if self._lines is None:
            return PerExample(self._widened(each) for each in marginals)
        return self._widened(marginals)

    def score(self, X: Any, y: Any, sample_weight: Any) -> float:
        predicted = self.predict(X)
        if self._lines is None:
            lengths = [len(each) for each in predicted]
            predicted, y = self._flat(predicted), join_labels(y, lengths)
            if sample_weight is not None:
                sample_weight = np.repeat(sample_weight, lengths)
        marker = marker_among(self.answers.known.classes, self.kind.missing_label)
        return score_labeled(predicted, y, marker, sample_weight)

    def _check_tags(self, row: int, tags: list) -> None:
        """Refuse now what would make every later fit fail."""
        if (rules := self._inner.constraints) is not None:
            classes = [tag for tag in dict.fromkeys(tags) if tag is not None]
            codes = np.array(
                [-1 if tag is None else classes.index(tag) for tag in tags]
            )
            check_tags(
                rules, classes, Structure.chains(self.lengths[[row]]), codes, [row]
            )

    def _positions(self) -> Bunch:
        rows = self.nodes.repeat(self.lengths)
        probabilities = self._uniform(len(rows))
        if len(self._learnt):
            probabilities = self._flat(self.predict_proba(self._subset(self.nodes)))
        features = self._position_features
        return Bunch(rows=rows, features=features, probabilities=probabilities)

    def _refit(self) -> Any:
        last = self._fit[1] if self._fit else None
        if not isinstance(last, KernelCRF) or len(last.cliques_):
            return super()._refit()
        # With no cliques to select, the start changes the result only within `tol`.
        crf = copy(last).set_params(warm_start=True).fit(*self._training_data())
        return crf.set_params(warm_start=last.warm_start)

    def _row_probabilities(self, rows: Ints) -> Floats:
        """Average the ranked marginals, so that doubt is that of a typical position."""
        ranked = -np.sort(-self._flat(self.predict_proba(self._subset(rows))))
        return np.array([part.mean(axis=0) for part in self._split(ranked, rows)])

    def _training_data(self) -> tuple[Any, Any]:
        given = dict(zip(self.answers.rows, self.answers.labels, strict=True))
        rows = self.nodes if self._uses_unlabeled else np.sort(self.answers.rows)
        y = [as_values(given.get(row, [None] * self.lengths[row])) for row in rows]
        return self._subset(rows), y if self._lines is None else np.concatenate(y)

    def _features(self) -> Any:
        # Long sequences have means near the centre, and would draw all the queries
        # if more than the direction counted.
        shares = 1 / self.lengths.repeat(self.lengths)
        averaging = csr_array((shares, np.arange(len(shares)), self._offsets))
        means = averaging @ self._position_features
        return normalize(means if issparse(means) else means - means.mean(axis=0))

    def _describe_pool(self, X: Any) -> Any:
        if holds_dicts(X):
            return Bunch()
        return super()._describe_pool(example_tables(X)[0] if is_example_list(X) else X)

    def _subset(self, rows: Ints) -> Any:
        """Return the pool's `rows`, in the pool's form."""
        if self._lines is None:
            return self.items(rows)
        return take_rows(self.X, self._lines_of(rows))

    def _lines_of(self, rows: Any) -> Ints:
        assert self._lines is not None
        starts, ends = self._offsets[:-1], self._offsets[1:]
        return np.concatenate([self._lines[starts[k] : ends[k]] for k in rows])

    def _flat(self, output: Any) -> np.ndarray:
        if self._lines is not None:
            return output
        # An empty list would turn integers into floats.
        return np.concatenate([each for each in output if len(each)] or list(output))

    def _split(self, flat: np.ndarray, rows: Ints) -> list[np.ndarray]:
        return [flat[a:b] for a, b in pairwise([0, *np.cumsum(self.lengths[rows])])]

    def _fill(self, X: Any, make: Any) -> Any:
        """Return `make(n)` for each example of n positions, or for a whole table."""
        if self._lines is not None:
            return make(count_rows(X))
        return PerExample(make(count_rows(getattr(e, "features", e))) for e in X)
