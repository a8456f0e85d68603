"""Learning from the labels how far to trust each source.

The model is a Bayesian linear regression of the labels' indicators on the hints. All
classes share one slope on a node's own hints, one on those nearby, and one for each
source. Besides, a source's vote for one class may count towards any other: those are
its confusions. With no label, the slopes have their prior means.

The constants are one setting for all data: benchmarks/hints/tuning.py chooses them.
"""

import numpy as np
from scipy.linalg import cholesky, inv, solve_triangular
from scipy.sparse import csr_array

from skgrf._runtime import one_blas_thread
from skgrf._typing import Floats, Ints
from skgrf.hints._opinions import Opinions, contrasts

# The slopes' prior means. The first is for hints that the graph knows nothing of.
_OWN_SLOPE, _NEARBY_SLOPE = 1.0, 1.2
# Prior variances, where a label's noise has 1: of those slopes, and of a source's.
_OWN_VARIANCE, _NEARBY_VARIANCE, _SOURCE_VARIANCE = 0.35, 0.15, 2.0
# The same for a confusion, and for a class's intercept.
_CONFUSION_VARIANCE, _INTERCEPT_VARIANCE = 0.3, 0.02
# From this many labels, doubted hints need a correlation with them of this much, or of
# two standard errors.
_MIN_LABELS, _USEFUL_CORRELATION = 10, 0.2
# The fit rests on a sample of the labels: at most this many, with this many entries.
_MAX_FITTED, _MAX_ENTRIES = 1000, 2**23


class Trust:
    """The hints' predictions, given `codes` and `weights` at some labelled `nodes`.

    A prediction is a least-squares fit to the indicators of the classes.

    Attributes
    ----------
    slopes : ndarray of shape (n_sources,)
        On each source's votes at a node itself.
    left_out : ndarray of shape (n_labeled, n_classes)
        The prediction at each labelled node, made without its label.
    is_useless : bool
        Whether the hints follow neither the graph nor the labels, as when their rows
        are out of order. They are then set aside, so as to cost nothing more.
    """

    @one_blas_thread
    def __init__(
        self, opinions: Opinions, nodes: Ints, codes: Ints, weights: Floats
    ) -> None:
        self.opinions, (n_sources, n_classes) = opinions, opinions.shape
        own = _OWN_SLOPE * (1 - opinions.autocorrelation)
        slopes = np.r_[own, _NEARBY_SLOPE, np.zeros(n_sources)]
        self._confusions = np.zeros((n_sources * n_classes, n_classes))
        self._intercepts = np.full(n_classes, 1 / n_classes)
        # Drawn by node, so that a new label changes the sample by one at most.
        ranks = np.random.default_rng(0).random(len(opinions.own))[nodes]
        size = min(_MAX_FITTED, _MAX_ENTRIES // (n_sources * n_classes) + 1)
        sample, left_out = np.argsort(ranks)[:size], np.empty((0, n_classes))
        if len(sample):
            targets = np.eye(n_classes)[codes[sample]]
            slopes, left_out = self._fit(
                nodes[sample], targets, weights[sample], slopes
            )
        self.slopes, self._nearby_slope = slopes[0] + slopes[2:], slopes[1]
        self.left_out = self.predict(opinions.votes[nodes], opinions.nearby[nodes])
        self.left_out[sample] = left_out
        self.is_useless = opinions.is_doubted and _is_chance(self.left_out, codes)

    @property
    def weights(self) -> Floats:
        """Each source's slope, on a node's hint and on those nearby together."""
        if self.is_useless:
            return np.zeros(len(self.slopes))
        return self.slopes + self._nearby_slope * self.opinions.autocorrelation

    def predict(
        self, votes: csr_array, nearby: Floats, confused: bool = True
    ) -> Floats:
        """Predict rows from their `votes`, and the `nearby` ones, as in `Opinions`."""
        identity = contrasts(np.eye(len(self._intercepts)))
        coefficients = np.kron(self.slopes[:, None], identity)
        if confused:
            coefficients += self._confusions
        level = self._intercepts - self.opinions.means @ coefficients
        return votes @ coefficients + self._nearby_slope * nearby + level

    def prior_mean(self, votes: csr_array, nearby: Floats) -> Floats:
        """Return `predict` as shares of 1, for the field to be pulled towards.

        It leaves out the confusions. They are many, so each label would be seen through
        them when the field leaves it out.
        """
        mean = np.maximum(self.predict(votes, nearby, confused=False), 0) + 1e-9
        return mean / mean.sum(axis=1, keepdims=True)

    def _fit(
        self, nodes: Ints, targets: Floats, weights: Floats, prior: Floats
    ) -> tuple[Floats, Floats]:
        """Set the confusions and intercepts. Return the slopes and `left_out`."""
        opinions, n = self.opinions, len(nodes)
        votes = opinions.votes[nodes].toarray() - opinions.means
        # Of shape (n_labeled, n_slopes, n_classes).
        shared = np.stack([opinions.own[nodes], opinions.nearby[nodes]], axis=1)
        terms = np.hstack([shared, contrasts(votes.reshape(n, *opinions.shape))])
        residuals = targets - self._intercepts - prior @ terms
        # A lone source has no other to differ from.
        each = np.full(opinions.shape[0], _SOURCE_VARIANCE * (opinions.shape[0] > 1))
        scales = np.sqrt(np.r_[_OWN_VARIANCE, _NEARBY_VARIANCE, each])
        # The confusions and intercepts are integrated out, as a Gaussian process.
        kernel = _CONFUSION_VARIANCE * votes @ votes.T + _INTERCEPT_VARIANCE
        precision = inv(kernel + np.diag(1 / weights))
        steps, dual, errors = _regress(terms * scales[:, None], residuals, precision)
        self._confusions = _CONFUSION_VARIANCE * votes.T @ dual
        self._intercepts += _INTERCEPT_VARIANCE * dual.sum(axis=0)
        return prior + scales * steps, targets - errors


def _is_chance(predictions: Floats, codes: Ints) -> bool:
    """Tell whether enough labels correlate with their predictions as by chance."""
    n, n_classes = predictions.shape
    if n < _MIN_LABELS or not np.ptp(codes):
        return False
    targets = np.eye(n_classes)[codes]
    one, other = (each - each.mean(axis=0) for each in (predictions, targets))
    least = min(_USEFUL_CORRELATION, 2 / np.sqrt(n * (len(np.unique(codes)) - 1)))
    return np.vdot(one, other) <= least * np.linalg.norm(one) * np.linalg.norm(other)


def _regress(terms: Floats, y: Floats, precision: Floats) -> tuple[Floats, ...]:
    """Fit standard normal slopes, where each column of y has noise of this `precision`.

    Return them, the precision times the residuals, and each row's error without itself.
    """
    n_slopes, n_classes = terms.shape[1:]
    weighted = np.tensordot(precision, terms, 1)
    gram = np.tensordot(terms, weighted, ([0, 2], [0, 2])) + np.eye(n_slopes)
    root = solve_triangular(cholesky(gram, lower=True), np.eye(n_slopes), lower=True)
    slopes = root.T @ root @ np.einsum("nsk,nk", weighted, y)
    dual = precision @ y - slopes @ weighted
    diagonal = precision.diagonal()[:, None, None]
    errors = dual[:, :, None] / diagonal
    # Leaving a row out moves the slopes too, which divides its error by I - FᵀF.
    F = root @ weighted / np.sqrt(diagonal)
    Ft = F.transpose(0, 2, 1)
    if n_classes <= n_slopes:
        errors = np.linalg.solve(np.eye(n_classes) - Ft @ F, errors)
    else:  # the same by Woodbury's identity, with the smaller matrix
        errors += Ft @ np.linalg.solve(np.eye(n_slopes) - F @ Ft, F @ errors)
    return slopes, dual, errors[:, :, 0]
