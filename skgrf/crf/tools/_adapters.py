"""Adapters that let stock transformers and scorers work on lists of examples."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted

from skgrf._parameters import is_auto
from skgrf._values import narrow
from skgrf.crf.inputs._dicts import holds_dicts
from skgrf.crf.inputs._example import GraphExample
from skgrf.crf.inputs._lists import (
    example_lengths,
    example_tables,
    is_example_list,
    stack,
    unstack,
)
from skgrf.labels import as_labels, find_missing, join_labels


class PositionTransformer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Apply a scikit-learn transformer to the positions of a list of examples.

    The transformer is fitted to all positions together. Graphs keep their edges.

    Parameters
    ----------
    transformer : estimator
        Any transformer that returns one row for each row.
    missing_label : object, default="auto"
        As for `KernelCRF`. A transformer that requires y sees only labelled rows.

    Attributes
    ----------
    transformer_ : estimator
        The fitted clone.

    Examples
    --------
    >>> from sklearn.preprocessing import MinMaxScaler
    >>> from skgrf import PositionTransformer
    >>> chains = [[[0.0], [1.0]], [[4.0]]]
    >>> PositionTransformer(MinMaxScaler()).fit_transform(chains)
    [array([[0.  ],
           [0.25]]), array([[1.]])]
    """

    def __init__(self, transformer: Any, *, missing_label: Any = "auto") -> None:
        self.transformer = transformer
        self.missing_label = missing_label

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the transformer to all positions.

        Parameters
        ----------
        X : list of array-like of shape (n_positions, n_features), or of GraphExample
        y : list of array-like of shape (n_positions,), default=None

        Returns
        -------
        self : PositionTransformer
        """
        rows, lengths = _positions(X)
        labels = None if y is None else join_labels(y, lengths)
        if labels is not None and _is_supervised(self.transformer):
            known = ~find_missing(labels, self.missing_label)
            rows, labels = _safe_indexing(rows, known), narrow(labels[known])
        self.transformer_ = clone(self.transformer).fit(rows, labels)
        return self

    def transform(self, X: Any) -> list[Any]:
        """Transform each example's features.

        Parameters
        ----------
        X : list of array-like of shape (n_positions, n_features), or of GraphExample

        Returns
        -------
        examples : list
            Of the same kind as X.
        """
        check_is_fitted(self)
        rows, lengths = _positions(X)
        parts = unstack(self.transformer_.transform(rows), lengths)
        return [
            replace(old, features=new) if isinstance(old, GraphExample) else new
            for old, new in zip(X, parts, strict=True)
        ]


def _is_supervised(transformer: Any) -> bool:
    # Univariate selectors, and pipelines, do not declare that they need y.
    if isinstance(transformer, Pipeline):
        steps = [step for _, step in transformer.steps if hasattr(step, "fit")]
        return any(map(_is_supervised, steps))
    is_selector = hasattr(transformer, "score_func")
    return is_selector or get_tags(transformer).target_tags.required


def _positions(X: Any) -> tuple[Any, list[int]]:
    if not is_example_list(X):
        raise ValueError(
            "X is not a list of examples. On a table, use the transformer itself, in "
            "a ColumnTransformer that passes any id column through."
        )
    if holds_dicts(X):
        return [token for sentence in X for token in sentence], example_lengths(X)
    tables = example_tables(X)
    return stack(tables), [table.shape[0] for table in tables]


def position_scorer(scoring: Any, *, missing_label: Any = "auto") -> Any:
    """Make a scikit-learn scorer work on the labelled positions of a CRF's input.

    Parameters
    ----------
    scoring : str or scorer
        A name such as "f1_macro" or "neg_log_loss", or the result of `make_scorer`.
    missing_label : object, default="auto"
        The value that marks an unknown label. "auto" means -1 unless it is a class.

    Returns
    -------
    scorer : callable
        For ``scoring=``, on lists of examples and on partly labelled tables.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> from skgrf import KernelCRF, position_scorer
    >>> from skgrf.datasets import make_mixture_hmm
    >>> X, y = make_mixture_hmm(20, random_state=0)
    >>> crf, f1 = KernelCRF(max_cliques=10), position_scorer("f1_macro")
    >>> cross_val_score(crf, X, y, scoring=f1, cv=2).shape
    (2,)
    """
    return partial(_score_positions, get_scorer(scoring), missing_label)


def _score_positions(scorer: Any, marker: Any, estimator: Any, X: Any, y: Any) -> float:
    labels = as_labels(join_labels(y, example_lengths(X)) if is_example_list(X) else y)
    if is_auto(marker):
        marker = None if -1 in estimator.classes_.tolist() else -1
    known = np.flatnonzero(~find_missing(labels, marker))
    return scorer(_Flattened(estimator, X), known, narrow(labels[known]))


class _Flattened(ClassifierMixin, BaseEstimator):
    """A classifier whose inputs are position numbers, and which looks up X's output."""

    def __init__(self, estimator: Any, X: Any) -> None:
        self.estimator, self.X = estimator, X
        self.classes_ = estimator.classes_

    def predict(self, positions: Any) -> np.ndarray:
        return self._pick(self.estimator.predict(self.X), positions)

    def predict_proba(self, positions: Any) -> np.ndarray:
        return self._pick(self.estimator.predict_proba(self.X), positions)

    def _pick(self, output: Any, positions: Any) -> np.ndarray:
        if isinstance(output, list):
            output = np.concatenate([each for each in output if len(each)])
        return output[positions]
