"""A KernelCRF in the loop, where a row is a whole sequence or graph."""

import warnings
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.preprocessing import normalize

from skgrf._frames import warn_of_other_order
from skgrf._labels import find_missing, score_labeled
from skgrf._sequences import join_labels
from skgrf._typing import Floats, Ints, Mask
from skgrf._values import as_values, is_gap
from skgrf.active._models._model import flat_y
from skgrf.active._models._refit import RefitModel
from skgrf.active._models._rows import count_rows, take_rows
from skgrf.active._models._wrappers import innermost
from skgrf.crf import PerExample, example_tables, is_example_list, read_batch, stack


class SequenceModel(RefitModel):
    """A label is a list with None for unknown positions.

    A table's sequences are numbered in order of first appearance.
    """

    lengths: Ints

    def __init__(self, estimator: Any, X: Any, features: Any) -> None:
        batch = read_batch(features, innermost(estimator).sequence_column)[0]
        super().__init__(estimator, X)
        self._offsets = offsets = batch.structure.offsets
        self.lengths = np.diff(offsets)
        self.nodes = np.arange(len(self.lengths))
        self._lines = batch.rows  # each position's line, if the pool is one table
        shares = np.repeat(1 / self.lengths, self.lengths)
        averaging = csr_array((shares, np.arange(offsets[-1]), offsets))
        self._means = averaging @ batch.features

    @property
    def seen(self) -> Ints:
        if self.trained_classes:
            return super().seen
        met = {label for labels in self.answers.sequences for label in labels}
        return np.flatnonzero([each in met for each in self.answers.classes])

    def items(self, rows: Ints) -> Any:
        if self._lines is None:
            return [take_rows(self.X, int(row)) for row in rows]
        return [take_rows(self.X, self._lines_of([row])) for row in rows]

    def table(self, rows: Ints | None = None) -> Any:
        X = self.X if rows is None else self._subset(rows)
        return stack(example_tables(X)) if is_example_list(X) else X

    def guesses(self, rows: Ints) -> list[np.ndarray]:
        return self._split(self._flat(self.predict(self._subset(rows))), rows)

    def predict(self, X: Any) -> Any:
        if self._has_one_class():
            label = self.answers.classes[self.seen]
            return self._fill(X, label.repeat)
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
        return score_labeled(predicted, y, self.marker, sample_weight)

    def read_labels(self, labels: Any, rows: Ints) -> list:
        is_sized = hasattr(labels, "__len__") and not isinstance(labels, str)
        labels = list(labels) if is_sized else [labels]
        if len(rows) == 1 and labels and not np.ndim(labels[0]):
            labels = [labels]  # one sequence's labels, not wrapped in a list
        if len(labels) != len(rows):
            raise ValueError(
                f"There are {len(rows)} rows, but labels has length {len(labels)}. "
                "Give one array of labels for each sequence."
            )
        pairs = zip(rows.tolist(), labels, strict=True)
        return [self._read_sequence(row, each) for row, each in pairs]

    def read_y(self, y: Any) -> tuple[list[int], list]:
        if self._lines is None:
            flat = join_labels(y, self.lengths)
        else:
            warn_of_other_order("y", y, self.X)
            flat = flat_y(y, len(self._lines))[self._lines]
        flat = _with_none(flat, find_missing(flat, self.marker))
        parts = [part.tolist() for part in self._split(flat, self.nodes)]
        rows = [k for k, part in enumerate(parts) if part.count(None) < len(part)]
        return rows, [parts[row] for row in rows]

    def _read_sequence(self, row: int, labels: Any) -> list:
        labels = as_values(labels)
        if labels.shape != (self.lengths[row],):
            raise ValueError(
                f"Row {row} has {self.lengths[row]} positions, but its labels have "
                f"shape {labels.shape}. Give one for each, with None where unknown."
            )
        missing = find_missing(labels, self.marker)
        if missing.all():
            raise ValueError(
                f"Row {row} has no label at any position. Label one, or skip the row."
            )
        is_guess = self.marker != self._own_marker
        met = {*labels[~missing].tolist(), *self.answers.classes.tolist()}
        if is_guess and met == {1} and (missing & ~is_gap(labels)).any():
            warnings.warn(
                f"Row {row} holds only -1 and 1, and -1 is read as unknown. If it is a "
                "class, give the learner classes=[-1, 1] and teach the row again. If "
                "not, give the KernelCRF missing_label=-1 to silence this warning.",
                stacklevel=4,
            )
        return _with_none(labels, missing).tolist()

    def _row_probabilities(self, rows: Ints) -> Floats:
        """Average the ranked marginals, so that doubt is that of a typical position."""
        ranked = -np.sort(-self._flat(self.predict_proba(self._subset(rows))))
        return np.array([part.mean(axis=0) for part in self._split(ranked, rows)])

    def _training_data(self) -> tuple[Any, Any]:
        given = dict(zip(self.answers.rows, self.answers.sequences, strict=True))
        rows = self.nodes if self._uses_unlabeled else np.sort(self.answers.rows)
        y = [as_values(given.get(row, [None] * self.lengths[row])) for row in rows]
        return self._subset(rows), y if self._lines is None else np.concatenate(y)

    def _features(self) -> Any:
        # Long sequences have means near the centre, and would draw all the queries
        # if more than the direction counted.
        means = self._means
        return normalize(means if issparse(means) else means - means.mean(axis=0))

    def _describe_pool(self, X: Any) -> Any:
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
        return np.concatenate(list(output)) if self._lines is None else output

    def _split(self, flat: np.ndarray, rows: Ints) -> list[np.ndarray]:
        return [flat[a:b] for a, b in pairwise([0, *np.cumsum(self.lengths[rows])])]

    def _fill(self, X: Any, make: Any) -> Any:
        """Return `make(n)` for each example of n positions, or for a whole table."""
        if self._lines is not None:
            return make(count_rows(X))
        return PerExample(make(count_rows(getattr(e, "features", e))) for e in X)


def _with_none(labels: np.ndarray, missing: Mask) -> np.ndarray:
    result = labels.astype(object)
    result[missing] = None
    return result
