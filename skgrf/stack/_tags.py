"""Pooling the field with the members, where a row may have any number of tags."""

from itertools import chain
from typing import Any

import numpy as np
from scipy.special import expit, logit

from skgrf._typing import Floats, Ints
from skgrf.stack._cross_validated import RegressionTrees
from skgrf.stack._features import Features
from skgrf.stack._pooling import RIDGES
from skgrf.stack._ridge import KernelRidge
from skgrf.stack._weights import fit_weights

# The logits that a member's step from 0 to 1 is worth, at a weight of 1.
_SCALE = 8.0
# The threshold is as if this many more tags had been predicted, and rightly.
_PSEUDO_HITS = 5.0
# A split costs the columns times the tags. Above this, trees would take seconds a step.
_MAX_TREE_WORK = 1000


class TagPooling:
    """A logistic model of the members' left-out predictions, shared by all the tags.

    A tag's logit is that of its share of the labels, plus each member's departure from
    that share. The members shrink a rare tag most, so each has a second weight, which
    fades as the tag's labels grow in number. Sharing the weights lets a tag with one
    example learn from the others how far to trust it.

    Parameters
    ----------
    features : Features or None
    nodes : ndarray of shape (n_labeled,)
    targets : ndarray of shape (n_labeled, n_tags)
    judged : ndarray of shape (n_judged,)
        The positions in `nodes` of the labels that decide the weights.
    left_out : ndarray of shape (n_judged, n_tags)
        The field's means there, each without its label.
    spread : float
        How far the field's means are from the tags' shares, over all the nodes.
    seed : int

    Attributes
    ----------
    threshold : float
        Half the best left-out F1. Of calibrated probabilities, those above it give the
        best F1 (Lipton, Elkan and Naryanaswamy, 2014).
    """

    def __init__(
        self,
        features: Features | None,
        nodes: Ints,
        targets: Floats,
        judged: Ints,
        left_out: Floats,
        spread: float,
        seed: int,
    ) -> None:
        self._targets, self._members = targets, {}
        if features is not None and len(nodes) > 1:
            pool = features.pool
            models: dict[str, Any] = {
                name: (view, KernelRidge(pool[view])) for name, view in RIDGES.items()
            }
            if features.n_features * targets.shape[1] <= _MAX_TREE_WORK:
                models["trees"] = "centred", RegressionTrees()
            for name, (view, model) in models.items():
                self._members[name] = view, model.fit(pool[view][nodes], targets, seed)
        # Far from the labels, a field's means differ little, and yet tell much.
        self._gain = np.sqrt(targets.var(axis=0).mean()) / 2 / max(spread, 1e-9)
        n_members = 1 + len(self._members)
        prior = np.r_[0, 0, 1, np.tile([1 / n_members, 0], n_members)]
        self._weights, truth = prior, targets[judged]
        if len(nodes) > 1:
            terms = np.array(list(self._left_out_terms(judged, left_out)))
            terms = terms.reshape(len(terms), -1)
            pairs = np.stack([np.zeros_like(terms), terms], axis=-1)
            self._weights = fit_weights(pairs, truth.ravel().astype(np.intp), prior)
        self.threshold = _best_f1(self.left_out(judged, left_out), truth) / 2

    @property
    def weights(self) -> dict[str, float]:
        """The weight of the field and of each member, for a tag of the usual size."""
        fading = 1 / np.sqrt(1 + np.median(self._targets.sum(axis=0)))
        totals = self._weights[3::2] + fading * self._weights[4::2]
        return dict(zip(["field", *self._members], totals.tolist(), strict=True))

    def probabilities(self, field: Floats, views: dict[str, Any] | None) -> Floats:
        """Pool the field's means at some rows with the members' predictions there."""
        scores = (
            model.predict(views[view]) if views and weight else field
            for (view, model), weight in zip(
                self._members.values(), list(self.weights.values())[1:], strict=True
            )
        )
        counts = self._targets.sum(axis=0)
        return self._pooled(self._terms(field, scores, counts, len(self._targets)))

    def left_out(self, places: Ints, field: Floats) -> Floats:
        """Do the same for labels, given the field's means without each."""
        return self._pooled(self._left_out_terms(places, field))

    def _left_out_terms(self, places: Ints, field: Floats) -> Any:
        scores = (model.left_out[places] for _, model in self._members.values())
        counts = self._targets.sum(axis=0) - self._targets[places]
        return self._terms(field, scores, counts, len(self._targets) - 1)

    def _terms(self, field: Floats, scores: Any, counts: Floats, n: int) -> Any:
        """Yield what the weights multiply. These cannot be negative, hence the ±1."""
        ones, shares = np.ones_like(field), counts / max(n, 1)
        yield from (-ones, ones, ones * logit((counts + 0.5) / (n + 1)))
        for score in chain([shares + self._gain * (field - shares)], scores):
            # The clip keeps a linear term from being sure of an outlier.
            departure = _SCALE * (score.clip(-0.5, 1.5) - shares)
            yield from (departure, departure / np.sqrt(1 + counts))

    def _pooled(self, terms: Any) -> Floats:
        logits = sum(w * term for w, term in zip(self._weights, terms, strict=True))
        return expit(np.clip(logits, -30, 30))


def _best_f1(probabilities: Floats, truth: Floats) -> float:
    hits = truth.ravel()[np.argsort(-probabilities, axis=None, kind="stable")].cumsum()
    totals = np.arange(1, len(hits) + 1) + truth.sum()
    return float(np.max(2 * (hits + _PSEUDO_HITS) / (totals + 2 * _PSEUDO_HITS)))
