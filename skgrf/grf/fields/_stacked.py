"""The field whose probabilities are combined with models of the features."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from skgrf._runtime import in_blocks, sample_of
from skgrf._typing import Floats, Ints, Mask
from skgrf.grf.fields._classes import Field
from skgrf.stack import (
    ClassCombiner,
    FittedStack,
    HintedCombiner,
    HintMember,
    Labels,
    Member,
    Stack,
    View,
    allow_for_unseen,
)

HINTS = "hints"  # the name of their member
# Below this total weight, a network's picks turn random, up to this share of them.
_ENOUGH_WEIGHT, _MAX_RANDOM = 0.6, 0.8
# The share while all labels are alike. The hubs may all be of one class.
_RANDOM_IF_ALIKE = 0.5


class StackedField(Field):
    """The means and the covariance are the field's; only the probabilities differ."""

    is_graph_only = False
    reads_class_names = True  # the folds depend on their order

    def __init__(self, graph: Any, pool: Any, stack: Stack, **settings: Any) -> None:
        super().__init__(graph, pool, **settings)
        self.stack = stack

    @property
    def fitted(self) -> FittedStack:
        """The stack as fitted to the labels."""
        return self._cached("stack", self._fit_stack)

    @property
    def graph_weight(self) -> float:
        weights = self.fitted.weights
        total = sum(weights.values())
        return weights["field"] / total if total else float(len(weights) == 1)

    @property
    def features(self) -> Any:
        features = self.stack.features
        return None if features is None else features.centred.pool

    @property
    def unstacked(self) -> Floats:
        """The field's own probabilities."""
        return super().compute_probabilities()

    def compute_probabilities(self) -> Floats:
        predict, own, counts = self.fitted.node_predictor(), self.unstacked, self.counts
        result = self._posterior.buffers.empty(*own.shape[::-1]).T

        def combine(block: slice) -> None:
            result[block] = self._combine(predict, own[block], block, counts)

        in_blocks(combine, len(own), len(counts), least=1)
        if not self.prior.noise:
            result[self.is_labeled] = own[self.is_labeled]
        return result

    def predict_rows(
        self, own: Floats, in_view: Callable[[View], Any], hinted: Floats | None
    ) -> Floats:
        """Return the probabilities of new rows, given the field's `own` for them.

        `in_view` gives the rows in any view, and `hinted` is what their hints predict.
        """
        counts = self.counts

        def rows(member: Member) -> Any:
            if hinted is not None and isinstance(member, HintMember):
                return hinted[:, self._modelled(counts)]
            return in_view(member.view)

        return self._combine(self.fitted.predict_in_views, own, rows, counts)

    def logit_parts(self, node: int) -> dict[str, Floats]:
        fitted, columns = self.fitted, self._modelled(self.counts)
        parts = fitted.parts_at(self.unstacked[node, columns], node)
        offsets = cast(ClassCombiner, fitted.combiner).offsets
        wide = np.full((len(parts) + 1, len(columns)), np.nan)
        wide[:-1, columns], wide[-1, columns] = list(parts.values()), offsets
        return dict(zip([*parts, "class sizes"], wide, strict=True))

    def random_share(self, is_exploring: bool) -> float:
        # A network's hubs are not typical. Unless they tell of their neighbours, their
        # labels only distort the classes' shares.
        if is_exploring or self.network is None:
            return float(self.stack.doubts_links)
        if np.count_nonzero(self.class_sizes) == 1:
            return _RANDOM_IF_ALIKE
        total = sum(self.fitted.weights.values())
        return min(max(2 - 2 * total / _ENOUGH_WEIGHT, 0.0), _MAX_RANDOM)

    def distances(self, nodes: Ints) -> Floats | None:
        features = self.stack.features
        return None if features is None else features.distances(nodes)

    def assume(self, node: int) -> None:
        # A guess is no evidence for the members, or for their weights.
        fitted = self.fitted
        super().assume(node)
        self._cache["stack"] = fitted

    def left_out(self, nodes: Ints) -> Floats:
        return self._with_members(super().left_out(nodes), nodes)

    def held_out(self, nodes: Ints, folds: Ints) -> Floats:
        return self._with_members(super().held_out(nodes, folds), nodes)

    def _with_members(self, own: Floats, nodes: Ints) -> Floats:
        """Combine the field's `own` left-out probabilities with the members'."""
        counts, codes = self.counts, self.codes[nodes]
        if not self.fitted.combiner.labels.differ and not self.uses_hints:
            return own
        positions = np.flatnonzero(self.is_labeled).searchsorted(nodes)
        result = self._combine(self.fitted.predict_left_out, own, positions, counts)
        if self.stack.needs_labels:  # without its only label, a class is unknown
            alone = np.flatnonzero(((counts == 1) & (self._hint_counts == 0))[codes])
            result[alone, codes[alone]] = 0
        return result / result.sum(axis=1, keepdims=True)

    def _modelled(self, counts: Ints) -> Mask:
        """Mark the classes that the stack can predict."""
        is_known = counts + self._hint_counts > 0
        return is_known | (not (self.stack.needs_labels and is_known.any()))

    def _combine(
        self, predict: Callable, own: Floats, rows: Any, counts: Ints
    ) -> Floats:
        """Apply a method of `fitted` to the field's `own` probabilities at `rows`."""
        columns = self._modelled(counts)
        if columns.all():
            result = predict(own, rows)
        else:
            result = own.copy("K")
            result[:, columns] = predict(own[:, columns], rows)
        # A class that hints name is no sign of unseen ones, as a lone label would be.
        return allow_for_unseen(result, counts + 2 * (self._hint_counts > 0), ~columns)

    def _fit_stack(self) -> FittedStack:
        self._require_arrays(2 if "harmonic" in self._cache else 5)  # before any solve
        nodes, counts = np.flatnonzero(self.is_labeled), self.counts
        codes, columns = self.codes[nodes], self._modelled(counts)
        targets = 1.0 * (codes[:, None] == np.flatnonzero(columns))
        y, names = self.classes[codes], self.classes[columns]
        labels = Labels(nodes, targets, y, names, self.label_weights[nodes])
        # Only hints can predict the only label of a class.
        is_predictable = ((counts > 1) & labels.differ) | (self._hint_counts > 0)
        sample = np.flatnonzero(is_predictable[codes])
        sample = sample[self.stack.validation_sample(nodes[sample])]
        left_out = np.empty((0, len(counts)))
        if len(sample):
            left_out = self._left_out(nodes[sample], is_rough=True)
        stack, combiner = self.stack, ClassCombiner(labels)
        if (trust := self.trust) and self.uses_hints:
            opinions = trust.opinions
            hinted = trust.predict(opinions.votes, opinions.nearby)[:, columns]
            stack = stack.joined(HINTS, HintMember(hinted, trust.left_out[:, columns]))
            combiner = HintedCombiner(
                labels, opinions.autocorrelation, opinions.shares[columns]
            )
        fitted = stack.fit(combiner, sample, left_out[:, columns])
        if fitted.members:  # the field alone is balanced already, if that is wanted
            some = sample_of(len(self.codes), len(labels.names))
            own = self.unstacked[some][:, columns]
            combiner.fit_offsets(fitted.node_predictor()(own, some))
        return fitted
