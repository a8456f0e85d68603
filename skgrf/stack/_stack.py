"""Fitting the members, and combining their predictions with the field's."""

import copy
from collections.abc import Callable
from functools import reduce
from operator import iadd
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning

from skgrf._runtime import Buffers, in_blocks
from skgrf._typing import Floats, Ints
from skgrf._warnings import warn
from skgrf.stack._weights import fit_weights
from skgrf.stack.combiners._combiner import Combiner
from skgrf.stack.features._features import Features
from skgrf.stack.members._estimators import UserMember
from skgrf.stack.members._member import Labels, Member

# The field's left-out prediction costs a solve. So the weights rest on a sample of the
# labels: _WORK / n_nodes of them, within these limits.
_WORK, _MIN_VALIDATED, _MAX_VALIDATED = 2_000_000, 50, 400
# Each block of nodes costs the members some setting up.
_LEAST_BLOCK = 500


class Stack:
    """The unfitted `members` by name, for a graph of `n_nodes` nodes.

    If the features are doubted, the members have no weight until labels give them some.
    If the links are, the first picks do not follow them.

    Attributes
    ----------
    n_validated : int
        The most labels that decide the weights.
    """

    def __init__(
        self,
        members: dict[str, Member],
        features: Features | None,
        n_nodes: int,
        seed: int,
        is_doubted: bool = False,
        doubts_links: bool = False,
    ) -> None:
        self.is_doubted, self.doubts_links = is_doubted, doubts_links
        self.members, self.features, self.seed = members, features, seed
        self.n_nodes, self.buffers = n_nodes, Buffers()
        self.n_validated = min(max(_WORK // n_nodes, _MIN_VALIDATED), _MAX_VALIDATED)

    @property
    def needs_labels(self) -> bool:
        """Whether only labels can tell it of a class."""
        return all(member.needs_labels for member in self.members.values())

    def joined(self, name: str, member: Member) -> "Stack":
        """Return a stack with one more member."""
        if name in self.members:
            raise ValueError(
                f"Two members are named {name!r}. Rename it in estimators."
            )
        twin = copy.copy(self)
        twin.members = {name: member, **self.members}
        return twin

    def validation_sample(self, nodes: Ints) -> Ints:
        """Return the positions in `nodes` of the labels that decide the weights."""
        # Drawn by node, so that a new label changes the sample by one at most.
        ranks = np.random.default_rng(self.seed).random(self.n_nodes)
        return np.sort(np.argsort(ranks[nodes])[: self.n_validated])

    def fit(self, combiner: Combiner, sample: Ints, left_out: Floats) -> "FittedStack":
        """Fit the members to the combiner's labels, and weigh them.

        `left_out` holds the field's predictions at the labels in the validation
        `sample`, each made without its own label.
        """
        labels = combiner.labels
        members = self._fit_members(labels)
        of_field, of_member = combiner.prior(len(members))
        if self.is_doubted:
            of_member = [0.0] * len(of_member)
        priors = [each.prior or of_member for each in members.values()]
        weights = np.concatenate([of_field, *priors], dtype=float)
        if len(sample) and len(labels.nodes) > 1:
            terms = combiner.terms(left_out, None, sample)
            for member in members.values():
                terms += combiner.terms(member.left_out[sample], member, sample)
            alike = np.array(np.broadcast_arrays(*terms))
            weights = fit_weights(combiner, alike, sample, weights)
        ends = len(of_field) + len(of_member) * np.arange(len(members))
        by_name = zip(["field", *members], np.split(weights, ends), strict=True)
        return FittedStack(self, combiner, members, dict(by_name))

    def _fit_members(self, labels: Labels) -> dict[str, Member]:
        fitted = {}
        for name, template in self.members.items():
            if not template.can_fit(labels):
                continue
            member = copy.copy(template)
            try:
                member.fit(labels, self.seed)
            except TypeError as error:  # scikit-learn's for a bad parameter too
                error.add_note(f"This came from the stack's member {name!r}.")
                raise
            except ValueError as error:  # such as fewer labels than neighbours
                if not isinstance(member, UserMember):
                    raise
                warn(
                    f"The member {name} of estimators cannot be fitted to the labels "
                    f"so far, so it has the weight 0. It said: {error}",
                    FitFailedWarning,
                )
            else:
                fitted[name] = member
        return fitted


class FittedStack:
    """The members that could be fitted to one set of labels, and their weights.

    Each method takes the field's predictions for some rows, and returns the outputs.
    """

    def __init__(
        self,
        stack: Stack,
        combiner: Combiner,
        members: dict[str, Member],
        term_weights: dict[str, Floats],
    ) -> None:
        self.combiner, self.members, self.term_weights = combiner, members, term_weights
        self._stack, self._node_scores = stack, None
        self._used = {n: each for n, each in members.items() if term_weights[n].any()}

    @property
    def weights(self) -> dict[str, float]:
        """The weight of the field and of every member, by name."""
        total, by_name = self.combiner.total_weight, self.term_weights
        names = "field", *self._stack.members
        return {
            name: total(by_name[name]) if name in by_name else 0.0 for name in names
        }

    def node_predictor(self) -> Callable[[Floats, Ints | slice], Floats]:
        """Return a thread-safe function of the field's predictions and their nodes."""
        if self._node_scores is None:
            self._node_scores = self._sum_at_nodes()
        scores = self._node_scores
        return lambda field, nodes: self._output(field, scores[nodes])

    def predict_rows(self, field: Floats, X: Any) -> Floats:
        """Predict new rows of features."""
        return self.predict_in_views(field, lambda each: each.view.transform(X))

    def predict_in_views(self, field: Floats, rows: Callable[[Member], Any]) -> Floats:
        """Predict some `rows`, which a function gives in each member's view."""
        scores = sum(
            self._score(name, member.predict(rows(member)))
            for name, member in self._used.items()
        )
        return self._output(field, scores)

    def predict_left_out(self, field: Floats, positions: Ints) -> Floats:
        """Predict the labels at some `positions`, each without itself."""
        scores = sum(
            self._score(name, member.left_out[positions], positions)
            for name, member in self._used.items()
        )
        return self._output(field, scores, positions)

    def parts_at(self, field: Floats, node: int) -> dict[str, Floats]:
        """Return the scores that are summed at a node, given the `field`'s row."""
        parts = {"field": self._score("field", field[None])[0]}
        for name, member in self._used.items():
            predictions = member.predict(member.view.pool[node : node + 1])
            parts[name] = self._score(name, predictions)[0]
        return parts

    def _output(
        self, field: Floats, scores: Any, left_out: Ints | None = None
    ) -> Floats:
        total = self._score("field", field, left_out)
        total += scores
        return self.combiner.link(total)

    def _score(self, name: str, predictions: Floats, left_out: Any = None) -> Floats:
        """Return the weighted sum of the terms of the field's or a member's."""
        terms = self.combiner.terms(predictions, self.members.get(name), left_out)
        return reduce(iadd, map(np.multiply, terms, self.term_weights[name]))

    def _sum_at_nodes(self) -> Any:
        predictors = {name: each.node_predictor() for name, each in self._used.items()}
        shape = self._stack.n_nodes, len(self.combiner.labels.names)
        if not predictors:
            return np.zeros((shape[0], 1))
        result = self._stack.buffers.empty(*shape[::-1]).T

        def add(block: slice) -> None:
            parts = (self._score(name, f(block)) for name, f in predictors.items())
            result[block] = reduce(iadd, parts)

        in_blocks(add, *shape, least=_LEAST_BLOCK)
        return result
