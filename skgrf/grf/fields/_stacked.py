"""The field whose probabilities are pooled with models of the features."""

from typing import Any

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.grf.fields._classes import Field
from skgrf.grf.fields._validation import choose_judged
from skgrf.linalg import in_blocks, is_large
from skgrf.stack import Pooling, Stack, allow_for_unseen


class StackedField(Field):
    """The means and the covariance are the field's; only the probabilities differ."""

    stack: Stack
    is_graph_only = False
    reads_class_names = True  # the folds depend on their order

    @property
    def pooling(self) -> Pooling | None:
        """The members as fitted to the labels, once two classes have one."""
        return self._cached("pooling", self._fit_pooling)

    @property
    def weights(self) -> dict[str, float]:
        """The weight of the field and of each member."""
        return self.stack.prior if self.pooling is None else self.pooling.weights

    @property
    def graph_weight(self) -> float:
        weights = self.weights
        total = sum(weights.values())
        return weights["field"] / total if total else float(len(weights) == 1)

    @property
    def unpooled(self) -> Floats:
        """The field's own probabilities."""
        return super().compute_probabilities()

    def compute_probabilities(self) -> Floats:
        pooling, own, counts = self.pooling, self.unpooled, self.counts
        result = self._posterior.buffers.empty(*own.shape[::-1]).T

        def pool(block: slice) -> None:
            logits = pooling and pooling.at_nodes[block]
            result[block] = _pool(pooling, own[block], logits, counts)

        in_blocks(pool, *own.shape)
        if not self.prior.noise:
            result[self.codes >= 0] = self.unpooled[self.codes >= 0]
        return result

    def pool_rows(self, own: Floats, X: Any) -> Floats:
        """Return the probabilities of new rows, given the field's `own` for them."""
        pooling, features = self.pooling, self.stack.features
        assert features is not None
        logits = pooling and pooling.member_logits(features.views(X))
        return _pool(pooling, own, logits, self.counts)

    def distances(self, nodes: Ints) -> Floats | None:
        features = self.stack.features
        return None if features is None else features.distances(nodes)

    def assume(self, node: int) -> None:
        # A guess is no evidence for the members, or for their weights.
        pooling = self.pooling
        super().assume(node)
        self._cache["pooling"] = pooling

    def left_out(self, nodes: Ints) -> Floats:
        own = super().left_out(nodes)
        if self.pooling is None:
            return own
        places = np.searchsorted(np.flatnonzero(self.codes >= 0), nodes)
        result = _pool(self.pooling, own, self.pooling.left_out[places], self.counts)
        codes = self.codes[nodes]
        # Without its only label, a class is unknown.
        alone = np.flatnonzero(self.counts[codes] == 1)
        result[alone, codes[alone]] = 0
        return result / result.sum(axis=1, keepdims=True)

    def _fit_pooling(self) -> Pooling | None:
        seen = self.counts > 0
        if seen.sum() < 2:
            return None
        nodes = np.flatnonzero(self.codes >= 0)
        codes = (seen.cumsum() - 1)[self.codes[nodes]]
        # No model can predict the only label of a class.
        judged = np.flatnonzero(np.bincount(codes)[codes] > 1)
        judged = judged[choose_judged(nodes[judged], len(self.codes), self.stack.seed)]
        left_out = np.empty((0, len(seen)))
        if len(judged):
            is_exact = not is_large(len(self.codes))
            leave_out = super().left_out if is_exact else self._estimate_left_out
            left_out = leave_out(nodes[judged])
        return self.stack.fit(
            self.classes[seen],
            nodes,
            codes,
            self.unpooled if seen.all() else self.unpooled[:, seen],
            judged,
            left_out[:, seen],
        )


def _pool(pooling: Pooling | None, own: Floats, logits: Any, counts: Ints) -> Floats:
    """Pool the field's `own` probabilities with the members' `logits`."""
    if pooling is not None and counts.all():
        own = pooling.probabilities(own, logits)
    elif pooling is not None:
        own, seen = own.copy("K"), counts > 0
        own[:, seen] = pooling.probabilities(own[:, seen], logits)
    return allow_for_unseen(own, counts)
