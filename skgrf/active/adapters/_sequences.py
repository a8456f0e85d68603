"""A KernelCRF in the loop, where a row is a whole sequence or graph."""

import warnings
from copy import copy
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.preprocessing import normalize
from sklearn.utils import Bunch

from skgrf._frames import warn_of_other_order
from skgrf._typing import Floats, Ints, Mask
from skgrf._values import as_values, is_gap
from skgrf.active._lessons import Lesson
from skgrf.active.adapters._adapter import flat_y
from skgrf.active.adapters._refit import RefitModel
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
from skgrf.labels import find_missing, join_labels, score_labeled


class SequenceModel(RefitModel):
    """A label is a list with None for unknown positions.

    A table's sequences are numbered in order of first appearance.
    """

    lengths: Ints

    def __init__(self, estimator: Any, X: Any, features: Any) -> None:
        batch = read_batch(features, innermost(estimator).sequence_column)[0]
        super().__init__(estimator, X)
        self.lengths = batch.lengths
        self._offsets = np.concatenate([[0], self.lengths.cumsum()])
        self.nodes = np.arange(len(self.lengths))
        self._lines = batch.rows  # each position's line, if the pool is one table
        self._position_features = batch.features
        self.positions = self._positions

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
        if holds_dicts(self.X):
            return [token for sentence in X for token in sentence]
        return stack(example_tables(X)) if is_example_list(X) else X

    def guesses(self, rows: Ints) -> list[np.ndarray]:
        return self._split(self._flat(self.predict(self._subset(rows))), rows)

    def predict(self, X: Any) -> Any:
        if self._has_one_class():
            label = self.answers.classes[self.seen]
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
        return score_labeled(predicted, y, self.marker, sample_weight)

    def read_labels(self, labels: Any, rows: Ints) -> Lesson:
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
        return Lesson(rows.tolist(), [self._read_sequence(*pair) for pair in pairs])

    def read_y(self, y: Any) -> Lesson:
        if self._lines is None:
            flat = join_labels(y, self.lengths)
        else:
            warn_of_other_order("y", y, self.X)
            flat = flat_y(y, len(self._lines))[self._lines]
        flat = _with_none(flat, find_missing(flat, self.marker))
        parts = [part.tolist() for part in self._split(flat, self.nodes)]
        rows = [k for k, part in enumerate(parts) if part.count(None) < len(part)]
        for row in rows:
            self._check_tags(row, parts[row])
        return Lesson(rows, [parts[row] for row in rows])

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
        met = {*labels[~missing].tolist(), *self.tally.met}
        if is_guess and met == {1} and (missing & ~is_gap(labels)).any():
            warnings.warn(
                f"Row {row} holds only -1 and 1, and -1 is read as unknown. If it is a "
                "class, give the learner classes=[-1, 1] and teach the row again. If "
                "not, give the KernelCRF missing_label=-1 to silence this warning.",
                stacklevel=5,
            )
        tags = _with_none(labels, missing).tolist()
        self._check_tags(row, tags)
        return tags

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
        if self.n_classes_seen:
            probabilities = self._flat(self.predict_proba(self._subset(self.nodes)))
        else:
            n_classes = len(self.answers.classes) or 1
            probabilities = np.full((len(rows), n_classes), 1 / n_classes)
        features = self._position_features
        return Bunch(rows=rows, features=features, probabilities=probabilities)

    def _refit(self) -> tuple[Any, np.ndarray | None]:
        last = self._fit[1] if self._fit else None
        if not isinstance(last, KernelCRF) or len(last.cliques_):
            return super()._refit()
        # With no cliques to select, the start changes the result only within `tol`.
        crf = copy(last).set_params(warm_start=True).fit(*self._training_data())
        return crf.set_params(warm_start=last.warm_start), None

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


def _with_none(labels: np.ndarray, missing: Mask) -> np.ndarray:
    result = labels.astype(object)
    result[missing] = None
    return result
