"""The methods of a fitted `KernelCRF`."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from skgrf._labels import find_missing
from skgrf._parameters import check_count, check_option
from skgrf._typing import Floats, Ints, Mask
from skgrf._values import show
from skgrf.crf._inputs import Batch, read_batch, warn_of_other_orders
from skgrf.crf._model import Model
from skgrf.crf._settings import DECODERS, read_propagation
from skgrf.inference import (
    Marginals,
    best_labels,
    clamp,
    marginals,
    n_best,
)


class PredictionMixin:
    """Predicts and scores with the model that `KernelCRF.fit` leaves."""

    decode: str
    sequence_column: Any
    classes_: np.ndarray
    _model: Model
    _missing_label: Any

    def predict(self, X: Any, known: Any = None) -> Any:
        """Predict the labels, in the way that `decode` names.

        Parameters
        ----------
        X : list of examples, or table of shape (n_rows, n_columns)
            In the form that `fit` had.
        known : same form as y, default=None
            Labels to hold fixed, with the others marked as unknown.

        Returns
        -------
        labels : list of ndarray of shape (n_positions,), or ndarray of shape (n_rows,)
        """
        batch, unary, pairwise = self._potentials(X, known)
        return batch.restore(self.classes_[self._decode(batch, unary, pairwise)])

    def predict_proba(self, X: Any, known: Any = None) -> Any:
        """Return each position's marginal probabilities, in the order of `classes_`.

        Parameters
        ----------
        X, known
            As for `predict`.

        Returns
        -------
        probabilities : list of ndarray of shape (n_positions, n_classes), or ndarray
            For a table, of shape (n_rows, n_classes).
        """
        batch, unary, pairwise = self._potentials(X, known)
        return batch.restore(self._marginals(batch, unary, pairwise).vertex)

    def predict_n_best(
        self, X: Any, n: int = 5, known: Any = None
    ) -> tuple[list[np.ndarray], list[Floats]]:
        """List the `n` most probable labellings of each chain, the best first.

        Parameters
        ----------
        X, known
            As for `predict`. X must not hold graphs.
        n : int, default=5
            How many labellings to list. A chain that has fewer lists them all.

        Returns
        -------
        labellings : list of ndarray of shape (n, n_positions)
            One array for each chain; a table's in order of first appearance.
        log_probabilities : list of ndarray of shape (n,)
            Of each labelling, given the known labels.
        """
        check_count("n", n, 1)
        batch, unary, pairwise = self._potentials(X, known)
        if not batch.structure.is_chains:
            raise ValueError(
                "predict_n_best needs chains. For a graph's best labelling, use "
                'predict with decode="viterbi".'
            )
        labels, scores = n_best(batch.structure, unary, pairwise, int(n))
        scores -= self._marginals(batch, unary, pairwise).log_partition[:, None]
        chains = np.split(labels, batch.structure.offsets[1:-1], axis=1)
        exists = np.isfinite(scores)
        return (
            [self.classes_[chain[exists[i]]] for i, chain in enumerate(chains)],
            [np.minimum(each[exists[i]], 0.0) for i, each in enumerate(scores)],
        )

    def log_probability(self, X: Any, y: Any) -> Floats:
        """Return the log-probability of each example's labelling.

        Unknown labels are summed out. On graphs with loops this is Bethe's estimate.

        Parameters
        ----------
        X, y
            As for `fit`.

        Returns
        -------
        log_probabilities : ndarray of shape (n_examples,)
            A table's sequences come in order of first appearance.
        """
        batch, unary, pairwise = self._potentials(X)
        held = clamp(unary, self._known_labels(batch, y, "y"))
        warn_of_other_orders("y", y, X)
        agreeing = self._marginals(batch, held, pairwise).log_partition
        total = self._marginals(batch, unary, pairwise).log_partition
        return np.minimum(agreeing - total, 0.0)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of labelled positions that are predicted correctly.

        Parameters
        ----------
        X, y
            As for `fit`.
        sample_weight : array-like of shape (len(X),), default=None
            A weight for each example of a list, or each row of a table.

        Returns
        -------
        accuracy : float
        """
        batch, unary, pairwise = self._potentials(X)
        labels = batch.flatten(y)
        warn_of_other_orders("y", y, X)
        known = ~find_missing(labels, self._missing_label)
        if not known.any():
            raise ValueError(
                "y has no label to score against. In cross-validation, SequenceKFold "
                "keeps unlabelled examples out of the test sets."
            )
        if sample_weight is not None:
            check_consistent_length(y, sample_weight)
            owner = batch.structure.vertex_example if batch.rows is None else batch.rows
            sample_weight = np.asarray(sample_weight)[owner[known]]
        truth = class_numbers(self.classes_, labels[known])
        if isinstance(labels[known][0], str) != isinstance(self.classes_[0], str):
            raise ValueError(
                f"y has labels such as {show(labels[known][0])}, but the classes are "
                f"{self.classes_.tolist()}. Pass labels of the type that fit got."
            )
        correct = self._decode(batch, unary, pairwise)[known] == truth
        return float(np.average(correct, weights=sample_weight))

    def _read(self, X: Any, reset: bool) -> Batch:
        batch, table = read_batch(X, self.sequence_column)
        validate_data(self, table, reset=reset, skip_check_array=True)
        return batch

    def _potentials(self, X: Any, known: Any = None) -> tuple[Batch, Floats, Floats]:
        check_is_fitted(self)
        batch = self._read(X, reset=False)
        unary, pairwise = self._model.potentials(batch)
        if known is not None:
            unary = clamp(unary, self._known_labels(batch, known, "known"))
            warn_of_other_orders("known", known, X)
        return batch, unary, pairwise

    def _known_labels(self, batch: Batch, y: Any, name: str) -> Ints:
        values = batch.flatten(y, name)
        known = ~find_missing(values, self._missing_label)
        labels = np.full(len(values), -1)
        labels[known] = class_numbers(self.classes_, values[known])
        strange = np.flatnonzero(known & (labels < 0))
        if len(strange):
            raise ValueError(
                f"Example {batch.structure.vertex_example[strange[0]]} has the label "
                f"{show(values[strange[0]])} in {name}, which fit did not see. Use "
                f"one of {self.classes_.tolist()}, or None for an unknown label."
            )
        return labels

    def _marginals(self, batch: Batch, unary: Floats, pairwise: Floats) -> Marginals:
        result = marginals(batch.structure, unary, pairwise, read_propagation(self))
        check_propagation(result.converged)
        return result

    def _decode(self, batch: Batch, unary: Floats, pairwise: Floats) -> Ints:
        check_option("decode", self.decode, DECODERS)
        if self.decode == "marginal":
            return self._marginals(batch, unary, pairwise).vertex.argmax(axis=1)
        settings = read_propagation(self)
        labels, converged = best_labels(batch.structure, unary, pairwise, settings)
        check_propagation(converged)
        return labels


def class_numbers(classes: np.ndarray, labels: np.ndarray) -> Ints:
    """Return each label's position in `classes`, or -1."""
    numbers = {label: i for i, label in enumerate(classes.tolist())}
    return np.array([numbers.get(label, -1) for label in labels.tolist()], dtype=int)


def check_propagation(converged: Mask, stacklevel: int = 4) -> None:
    """Warn of the examples on which belief propagation did not converge."""
    if not converged.all():
        warnings.warn(
            f"Belief propagation did not converge on {np.sum(~converged)} of "
            f"{len(converged)} examples, so their results are rough. Raise bp_max_iter "
            "or bp_damping, or raise alpha to weaken the edges.",
            ConvergenceWarning,
            stacklevel=stacklevel,
        )
