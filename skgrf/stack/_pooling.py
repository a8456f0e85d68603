"""Pooling the field with the members: ``p ∝ exp(Σ_m w_m z_m + b)``."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from sklearn.exceptions import FitFailedWarning

from skgrf._typing import Floats, Ints
from skgrf.linalg import Buffers, in_blocks, is_large, sample_of
from skgrf.stack._cross_validated import CrossValidated, Trees
from skgrf.stack._features import Features
from skgrf.stack._ridge import RidgeClassifier
from skgrf.stack._weights import fit_offsets, fit_weights

# The weights before any label. A field with no member beside it starts at 1.
_FIELD_PRIOR, _MEMBER_PRIOR = 0.6, 0.15
# Shared among the classes, and added to the field's probabilities before the logarithm.
_FLOOR = 0.05
# The view of each kernel ridge regression.
RIDGES = {"ridge": "centred", "leading_ridge": "leading", "whitened_ridge": "whitened"}
_TREES = ("trees",)
BUILT_IN = ("field", *RIDGES, *_TREES)


class Model(Protocol):
    """A model of the features, which can predict its own labels unseen."""

    left_out: Floats

    def fit(self, rows: Any, codes: Ints, seed: int) -> Self:
        """Fit to `rows`, among which each class from 0 up has a label."""

    def logits(self, rows: Any) -> Floats:
        """Return an array of shape (n_rows, n_classes)."""


class Member(NamedTuple):
    """A model, and the view of the rows that it takes."""

    view: str
    model: Model


@dataclass(frozen=True)
class Pooling:
    """The members and their weights, for one set of labels.

    Its methods add the members' weighted logits to the field's probabilities.
    """

    weights: dict[str, float]
    members: dict[str, Member]
    offsets: Floats
    at_nodes: Floats  # the members' sum
    left_out: Floats  # the same at the labelled nodes, each without its label

    def member_logits(self, views: dict[str, Any]) -> Floats:
        """Return the members' sum for other rows."""
        return _weighted_sum(self.weights, self.members, views)

    def probabilities(self, field: Floats, member_logits: Floats) -> Floats:
        """Pool the field's probabilities with the members' sum for the same rows."""
        odds = _as_logits(field)
        odds *= self.weights["field"]
        odds += member_logits
        odds += self.offsets
        odds -= odds.max(axis=1, keepdims=True)
        np.exp(odds, out=odds)
        odds *= 1 / odds.sum(axis=1, keepdims=True)
        return odds


class Stack:
    """The members for a pool, which every set of labels is fitted with.

    Parameters
    ----------
    features : Features or None
        With None there is no member.
    estimators : dict
        The user's classifiers by name.
    seed : int
    """

    def __init__(self, features: Features | None, estimators: dict, seed: int) -> None:
        self.features, self.seed, self._buffers = features, seed, Buffers()
        self._members: dict[str, Member] = {}
        self._pool = {} if features is None else features.pool
        if features is not None:
            for name, view in RIDGES.items():
                self._members[name] = Member(view, RidgeClassifier(self._pool[view]))
            trees = Trees(few=is_large(self._pool["centred"].shape[0]))
            self._members |= {name: Member("centred", trees) for name in _TREES}
        for name, estimator in estimators.items():
            self._members[name] = Member("given", CrossValidated(estimator))

    @property
    def prior(self) -> dict[str, float]:
        """The weights before any label."""
        field = {"field": _FIELD_PRIOR if self._members else 1.0}
        return field | dict.fromkeys(self._members, _MEMBER_PRIOR)

    def fit(
        self,
        classes: np.ndarray,
        nodes: Ints,
        codes: Ints,
        field: Floats,
        judged: Ints,
        left_out: Floats,
    ) -> Pooling:
        """Fit the members to the labels, and weigh them by their left-out predictions.

        Parameters
        ----------
        classes : ndarray of shape (n_classes,)
            What the codes stand for.
        nodes, codes : ndarray of shape (n_labeled,)
            The labels, among which each class from 0 up occurs.
        field : ndarray of shape (n_nodes, n_classes)
            The field's probabilities.
        judged : ndarray of shape (n_judged,)
            The positions in `nodes` of the labels that decide the weights.
        left_out : ndarray of shape (n_judged, n_classes)
            The field's probabilities there, each without its label.
        """
        members, prior = self._fit_members(classes, nodes, codes), self.prior
        names = ["field", *members]
        unseen = [each.model.left_out[judged] for each in members.values()]
        fitted = fit_weights(
            np.array([_as_logits(left_out), *unseen]),
            codes[judged],
            np.array([prior[name] for name in names]),
        )
        weights = dict.fromkeys(prior, 0.0) | dict(
            zip(names, fitted.tolist(), strict=True)
        )
        at_nodes = self._sum_on_pool(weights, members, nodes, field.shape)
        at_labels = np.zeros((len(nodes), field.shape[1]))
        for name, member in members.items():
            at_labels += weights[name] * member.model.left_out
        offsets = np.zeros(field.shape[1])
        if members:  # the field alone is balanced already, if the user wants that
            some = sample_of(*field.shape)
            logits = weights["field"] * _as_logits(field[some]) + at_nodes[some]
            offsets = fit_offsets(logits, np.bincount(codes))
        return Pooling(weights, members, offsets, at_nodes, at_labels)

    def compile(self) -> None:
        """Compile or load the members' kernels."""
        if self.features is not None:
            Trees.compile(self._pool["centred"])

    def _sum_on_pool(
        self,
        weights: dict[str, float],
        members: dict[str, Member],
        nodes: Ints,
        shape: tuple[int, ...],
    ) -> Floats:
        terms = [
            (weights[name], _on_pool(model, self._pool[view], nodes))
            for name, (view, model) in members.items()
            if weights[name]
        ]
        result = self._buffers.empty(*shape[::-1]).T

        def add(block: slice) -> None:
            total = np.zeros_like(result[block])
            for weight, logits in terms:
                total += weight * logits(block)
            result[block] = total

        in_blocks(add, *shape)
        return result

    def _fit_members(
        self, classes: np.ndarray, nodes: Ints, codes: Ints
    ) -> dict[str, Member]:
        fitted = {}
        for name, (view, template) in self._members.items():
            model = copy.copy(template)
            if isinstance(model, CrossValidated):
                model.classes = classes
            try:
                model = model.fit(self._pool[view][nodes], codes, self.seed)
            except TypeError as error:  # scikit-learn's for a bad parameter too
                error.add_note(f"This came from the stack's member {name!r}.")
                raise
            except ValueError as error:  # such as fewer labels than neighbours
                if name in BUILT_IN:
                    raise
                warnings.warn(
                    f"The member {name} of estimators cannot be fitted to the labels "
                    f"so far, so it has the weight 0. It said: {error}",
                    FitFailedWarning,
                    stacklevel=2,
                )
            else:
                fitted[name] = Member(view, model)
        return fitted


def _on_pool(model: Model, rows: Any, nodes: Ints) -> Callable[[slice], Floats]:
    """Return what gives the logits of a block of the pool's `rows`."""
    if isinstance(model, RidgeClassifier):
        return model.on_pool(nodes)
    if isinstance(model, CrossValidated):  # a user's code may not expect threads
        return model.logits(rows).__getitem__
    return lambda block: model.logits(rows[block])


def _weighted_sum(
    weights: dict[str, float], members: dict[str, Member], views: dict[str, Any]
) -> Any:
    return sum(
        weights[name] * model.logits(views[view])
        for name, (view, model) in members.items()
        if weights[name]
    )


def _as_logits(probabilities: Floats) -> Floats:
    floored = probabilities + _FLOOR / probabilities.shape[1]
    return np.log(floored, out=floored)
