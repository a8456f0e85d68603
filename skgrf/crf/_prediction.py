"""The methods of a fitted `KernelCRF`, some under sklearn-crfsuite's names."""

from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from skgrf._parameters import check_count, check_option
from skgrf._typing import Floats, Ints
from skgrf._values import show
from skgrf.crf._model import Model, class_numbers
from skgrf.crf._settings import DECODERS, check_propagation, read_propagation
from skgrf.crf.inputs._batch import Batch, check_same_orders, read_batch, read_sentences
from skgrf.crf.inputs._dicts import Vocabulary, holds_dicts
from skgrf.crf.inputs._lists import PerExample, unstack
from skgrf.crf.kernels._gram import LinearScores
from skgrf.inference import Marginals, best_labels, clamp, marginals, n_best
from skgrf.labels import column_index, find_missing


class PredictionMixin:
    """Predicts with the model that `KernelCRF.fit` leaves, and shows its weights."""

    decode: str
    sequence_column: Any
    classes_: np.ndarray
    n_features_in_: int
    vocabulary_: Vocabulary | None
    transitions_: Floats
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
            For feature dicts, a list of lists.
        """
        tagger = getattr(self, "_tagger", None)
        is_viterbi = known is None and self.decode in ("auto", "viterbi")
        if tagger is not None and is_viterbi and holds_dicts(X):
            return tagger(X)
        batch, unary, pairwise = self._potentials(X, known)
        labels = batch.restore(self.classes_[self._decode(batch, unary, pairwise)])
        if batch.vocabulary is not None:
            return PerExample(each.tolist() for each in labels)
        return labels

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
        chains = [each.T for each in unstack(labels.T, batch.lengths)]
        of_empty = np.where(np.arange(len(labels)), -np.inf, 0)  # it has one labelling
        scores = _by_example(batch, scores, of_empty)
        exists = np.isfinite(scores)
        return (
            [self.classes_[chain[exists[i]]] for i, chain in enumerate(chains)],
            [np.minimum(each[exists[i]], 0.0) for i, each in enumerate(scores)],
        )

    def log_probability(self, X: Any, y: Any) -> Floats:
        """Return the log-probability of each example's labelling.

        Unknown labels are summed out. On graphs with loops this is Bethe's estimate.
        A labelling that breaks the constraints gets -inf.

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
        clamped = clamp(unary, self._known_labels(batch, X, y, "y"))
        agreeing = self._marginals(batch, clamped, pairwise).log_partition
        total = self._marginals(batch, unary, pairwise).log_partition
        return _by_example(batch, np.minimum(agreeing - total, 0.0), 0.0)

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
        check_same_orders("y", y, X)
        known = ~find_missing(labels, self._missing_label)
        if not known.any():
            raise ValueError(
                "y has no label to score against. In cross-validation, SequenceKFold "
                "keeps unlabelled examples out of the test sets."
            )
        if sample_weight is not None:
            check_consistent_length(y, sample_weight)
            owner = batch.rows
            if owner is None:
                owner = batch.numbers[batch.structure.vertex_example]
            sample_weight = np.asarray(sample_weight)[owner[known]]
        truth = class_numbers(self.classes_, labels[known])
        if isinstance(labels[known][0], str) != isinstance(self.classes_[0], str):
            raise ValueError(
                f"y has labels such as {show(labels[known][0])}, but the classes are "
                f"{self.classes_.tolist()}. Pass labels of the type that fit got."
            )
        correct = self._decode(batch, unary, pairwise)[known] == truth
        return float(np.average(correct, weights=sample_weight))

    @property
    def coef_(self) -> Floats:
        """The weight of each feature for each label, under the linear kernel."""
        check_is_fitted(self)
        scores = self._model.vertex.expansion
        if not isinstance(scores, LinearScores):
            raise AttributeError(
                'Features have weights only under kernel="linear". Fit with that.'
            )
        return scores.weights.T

    @property
    def state_features_(self) -> dict[tuple[str, Any], float]:
        """The entries of `coef_` that are not 0, by feature and label."""
        coef, names, classes = self.coef_, self._names(), self.classes_.tolist()
        return {(names[j], classes[i]): float(coef[i, j]) for i, j in np.argwhere(coef)}

    @property
    def transition_features_(self) -> dict[tuple[Any, Any], float]:
        """The entries of `transitions_` that are not 0, by pair of labels."""
        check_is_fitted(self)
        classes = self.classes_.tolist()
        return {
            (classes[i], classes[j]): float(self.transitions_[i, j])
            for i, j in np.argwhere(self.transitions_)
        }

    def strongest_features(self, n: int = 10) -> dict[Any, list[tuple[str, float]]]:
        """List the features with the largest weights for each label.

        It needs the linear kernel.

        Parameters
        ----------
        n : int, default=10
            The most features for a label. Only positive weights are listed.

        Returns
        -------
        features : dict
            For each label, pairs of a name and a weight, the largest first.
        """
        check_count("n", n, 1)
        coef, names = self.coef_, self._names()
        return {
            label: [
                (names[j], float(row[j]))
                for j in np.argsort(-row, kind="stable")[:n]
                if row[j] > 0
            ]
            for label, row in zip(self.classes_.tolist(), coef, strict=True)
        }

    def predict_single(self, example: Any) -> Any:
        """Return ``predict([example])[0]``."""
        return self.predict([example])[0]

    def predict_marginals(self, X: Any) -> list[list[dict[Any, float]]]:
        """Return `predict_proba` of a list, with a dict by label for each position."""
        marginals, classes = self.predict_proba(X), self.classes_.tolist()
        if not isinstance(marginals, list):
            raise ValueError("X is a table, not a list of examples. Use predict_proba.")
        return [
            [dict(zip(classes, row, strict=True)) for row in each.tolist()]
            for each in marginals
        ]

    def predict_marginals_single(self, example: Any) -> list[dict[Any, float]]:
        """Return ``predict_marginals([example])[0]``."""
        return self.predict_marginals([example])[0]

    def _names(self) -> list[str]:
        if self.vocabulary_ is not None:
            return list(self.vocabulary_)
        numbered = [f"x{j}" for j in range(self.n_features_in_)]
        names = list(getattr(self, "feature_names_in_", numbered))
        if self.sequence_column is not None:
            columns = list(getattr(self, "feature_names_in_", range(len(names))))
            del names[column_index(self.sequence_column, columns)]
        return names

    def _read(self, X: Any) -> Batch:
        if self.vocabulary_ is not None:
            if holds_dicts(X) or (
                isinstance(X, list | tuple)
                and not any(x if isinstance(x, list | tuple) else np.size(x) for x in X)
            ):
                return read_sentences(X, self.vocabulary_)
            raise ValueError(
                "This model was fitted on feature dicts. Pass a list of sentences, "
                "each a list of dicts; a single sentence goes in a list of one."
            )
        if holds_dicts(X):
            raise ValueError(
                "X holds feature dicts, but this model was fitted on numbers. Pass X "
                "in the form that fit had."
            )
        batch, table = read_batch(X, self.sequence_column)
        validate_data(self, table, reset=False, skip_check_array=True)
        return batch

    def _potentials(self, X: Any, known: Any = None) -> tuple[Batch, Floats, Floats]:
        check_is_fitted(self)
        batch, labels = self._read(X), None
        unary, pairwise = self._model.potentials(batch)
        if known is not None:
            labels = self._known_labels(batch, X, known, "known")
            unary = clamp(unary, labels)
        if (constraints := self._model.constraints) is not None:
            if labels is not None or not constraints.fits_any_length:
                labels = np.full(len(unary), -1) if labels is None else labels
                constraints.require(batch.structure, labels, batch.numbers)
            unary, pairwise = constraints.apply(batch.structure, unary, pairwise)
        return batch, unary, pairwise

    def _known_labels(self, batch: Batch, X: Any, y: Any, name: str) -> Ints:
        values = batch.flatten(y, name)
        check_same_orders(name, y, X)
        known = ~find_missing(values, self._missing_label)
        labels = np.full(len(values), -1)
        labels[known] = class_numbers(self.classes_, values[known])
        unseen = np.flatnonzero(known & (labels < 0))
        if len(unseen):
            example = batch.numbers[batch.structure.vertex_example[unseen[0]]]
            raise ValueError(
                f"Example {example} has the label "
                f"{show(values[unseen[0]])} in {name}, which fit did not see. Use "
                f"one of {self.classes_.tolist()}, or None for an unknown label."
            )
        return labels

    def _marginals(self, batch: Batch, unary: Floats, pairwise: Floats) -> Marginals:
        result = marginals(batch.structure, unary, pairwise, read_propagation(self))
        check_propagation(result.converged)
        return result

    def _decode(self, batch: Batch, unary: Floats, pairwise: Floats) -> Ints:
        check_option("decode", self.decode, DECODERS)
        is_text = batch.vocabulary is not None or self._model.constraints is not None
        if self.decode == "marginal" or (self.decode == "auto" and not is_text):
            probabilities = self._marginals(batch, unary, pairwise).vertex
            if self._model.constraints is None:
                return probabilities.argmax(axis=1)
            # The legal labelling with the fewest expected errors.
            unary = np.where(unary > -np.inf, probabilities, -np.inf)
            pairwise = self._model.constraints.pairs[None]
        settings = read_propagation(self)
        labels, converged = best_labels(batch.structure, unary, pairwise, settings)
        check_propagation(converged)
        return labels


def _by_example(batch: Batch, values: Floats, empty: Any) -> Floats:
    """Insert the value `empty` for each empty sentence."""
    result = np.full((len(batch.lengths), *values.shape[1:]), empty, dtype=np.float64)
    result[batch.numbers] = values
    return result
