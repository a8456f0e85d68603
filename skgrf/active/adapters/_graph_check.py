"""Testing whether the labels show a graph to be the wrong model for them."""

from typing import Any

import numpy as np
from scipy.stats import binom
from sklearn.utils import check_array

from skgrf._typing import Ints
from skgrf.active.adapters._rows import take_rows
from skgrf.graph import Origin
from skgrf.grf import Field
from skgrf.stack import KernelRidge, Labels, View

# The numbers of labels at which to test, and the level of each one-sided test.
_STAGES, _LEVEL = (50, 100, 150, 200), 0.025
# A useful graph has this Cohen's kappa. Many classes take long to learn, so it is also
# enough to be right _MIN_LIFT times as often as chance.
_MIN_KAPPA, _MIN_LIFT = 1 / 3, 3
# Without its label, a row of a smaller class is hard to predict on any graph.
_MIN_CLASS_SIZE = 3
_MIN_ROWS = 25
# The lead in accuracy on the pool that is worth a warning, and the sample to find it.
_MIN_LEAD, _N_SAMPLED = 0.05, 500
# A test leaves out fewer labels if they would read more entries than this in all.
_MAX_WORK = 10**8

_REMEDY = "Use StackedGRFClassifier, the default of ActiveLearner(), "
_FOR_FEATURES = _REMEDY + "which also learns from the features directly."
_FOR_NETWORK = _REMEDY + "and give it the nodes' features as node_features."


class GraphCheck:
    """Tests of the left-out predictions, at a few stages, until one is conclusive.

    `features` has a row for each node, or is None.
    """

    def __init__(self, features: Any) -> None:
        self._features = features
        self._stages: tuple[int, ...] = _STAGES

    def complaint(self, field: Field, labeled: Ints) -> str | None:
        """Return what is wrong, once at most, given the labelled nodes in order."""
        if not self._stages or len(labeled) < self._stages[0]:
            return None
        size = field.prior.weights.nnz + len(field.codes) * len(field.classes)
        nodes = labeled[field.counts[field.codes[labeled]] >= _MIN_CLASS_SIZE]
        nodes = _spaced(nodes, min(_STAGES[-1], _MAX_WORK // size))
        message, is_good = None, False
        if len(nodes) >= _MIN_ROWS:
            # On a copy, or the field would go on updating means that no strategy reads.
            message, is_good = self._test(field.copy(), labeled, nodes)
        later = tuple(stage for stage in self._stages if stage > len(labeled))
        self._stages = () if message or is_good else later
        return message

    def _test(
        self, field: Field, labeled: Ints, nodes: Ints
    ) -> tuple[str | None, bool]:
        """Return a complaint if there is one, and whether the graph has proved good."""
        codes, guesses = field.codes[nodes], field.left_out(nodes).argmax(axis=1)
        is_right, n = guesses == codes, len(nodes)
        opening = (
            "The graph looks like the wrong model for these labels. Of "
            f"{n} labels, each left out in turn, it predicts {is_right.mean():.0%}"
        )
        chance = np.mean(codes[:, None] == guesses)
        useful = binom(n, min(chance + _MIN_KAPPA * (1 - chance), _MIN_LIFT * chance))
        if useful.cdf(is_right.sum()) < _LEVEL:
            remedy = _FOR_NETWORK if self._features is None else _FOR_FEATURES
            return f"{opening}, and chance {chance:.0%}. {remedy}", False
        is_useful = useful.sf(is_right.sum() - 1) < _LEVEL
        if self._features is None:
            return None, is_useful

        # Picked rows can flatter the graph: hubs are easy for it, and the rest are not.
        # McNemar's test on the same rows shows that the features hold more.
        known = np.union1d(nodes, _spaced(labeled, _STAGES[-1]))
        sample = _spaced(np.arange(len(field.codes)), _N_SAMPLED)
        left_out, sampled = _ridge(self._features, known, field.codes[known], sample)
        rival = left_out[np.searchsorted(known, nodes)] == codes
        wins, losses = np.sum(is_right & ~rival), np.sum(rival & ~is_right)
        level = binom(wins + losses, 0.5)
        # The two differ in accuracy only where they differ in their predictions.
        differing = np.mean(sampled != field.probabilities[sample].argmax(axis=1))
        lead = differing * (losses - wins) / max(wins + losses, 1)
        if level.cdf(wins) < _LEVEL and lead >= _MIN_LEAD:
            linear = f"a linear model of the features {rival.mean():.0%}"
            return f"{opening}, and {linear}. {_FOR_FEATURES}", False
        return None, is_useful and level.cdf(losses) < _LEVEL


def _spaced(values: Ints, most: int) -> Ints:
    """Return up to `most` of the values, evenly spaced."""
    n = min(most, len(values))
    return values[np.arange(n) * len(values) // max(n, 1)]


class _LinearKernelRidge(KernelRidge):
    rbf, ridge = 0.0, 1.0


def _ridge(features: Any, known: Ints, codes: Ints, others: Ints) -> tuple[Ints, Ints]:
    """Return ridge regression's left-out classes at `known` and classes at `others`."""
    rows = take_rows(features, np.r_[known, others])
    rows = check_array(rows, accept_sparse="csr", dtype=np.float64)
    rows = Origin(rows).centre(rows)
    rows, classes = rows / (abs(rows).max() or 1), np.arange(codes.max() + 1)
    ridge, targets = _LinearKernelRidge(View(rows)), 1.0 * (codes[:, None] == classes)
    ridge.fit(Labels(np.arange(len(known)), targets, codes, classes), seed=0)
    return ridge.left_out.argmax(axis=1), ridge.predict(rows[len(known) :]).argmax(1)
