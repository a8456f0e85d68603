"""Estimating each class's share of the graph."""

from typing import Any

import numpy as np
from scipy.stats import norm
from sklearn.utils.validation import check_is_fitted

from skgrf._parameters import check_confidence
from skgrf._typing import Floats
from skgrf.active._base import session_of
from skgrf.active._learner import ActiveLearner
from skgrf.active.adapters import kind_of, last_step
from skgrf.active.evaluation import Audit
from skgrf.grf import Field

# Labels that happen to agree perfectly with the graph would claim to be worth any
# number of random ones.
_MAX_EFFICIENCY = 5


def estimate_class_shares(model: Any, *, confidence: float = 0.95) -> dict[str, Any]:
    """Estimate each class's share of a pool, or of a network's nodes.

    On features, shares and bounds are those of the learner's latest audit of this pool
    that has no row pending, as from `Audit.class_shares`. Without one, the shares are
    the field's rough estimate, and the bounds are NaN.

    On a network, this is the survey whose error `SigmaOptimalQuery` minimises. Its
    bounds are Wilson's, for the number of random labels that the field's posterior
    variance says the given ones are worth. They hold as far as the model does, so they
    are rough too: only those of an audit have a guarantee.

    A class with no label has no row unless the learner's `classes` lists it.

    Parameters
    ----------
    model : GRFClassifier, GRFClassifierCV, or a Pipeline or ActiveLearner of one
        Fitted, with at least one label.
    confidence : float, default=0.95
        The coverage of each interval.

    Returns
    -------
    shares : dict of ndarray of shape (n_classes,)
        The columns "class", "share", "lower" and "upper", for ``pandas.DataFrame``.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skgrf import ActiveLearner, estimate_class_shares
    >>> X, y = make_moons((700, 300), noise=0.05, random_state=0)
    >>> learner = ActiveLearner().fit(X).run(lambda rows: y[rows], 20, progress=False)
    >>> estimate_class_shares(learner)["share"].round(1)
    array([0.7, 0.3])
    >>> audit = learner.audit(100, random_state=0)
    >>> shares = estimate_class_shares(learner.teach(audit.rows, y[audit.rows]))
    >>> bool(shares["lower"][0] <= 0.7 <= shares["upper"][0])
    True
    """
    check_confidence(confidence)
    check_is_fitted(model)
    if audit := _finished_audit(last_step(model)):
        return audit.class_shares(confidence)
    field = _field_of(model)
    counts, unlabeled = field.counts, field.codes < 0
    rest = np.zeros((3, len(counts)))
    if unlabeled.any():
        shares, n_effective = _krige(field)
        if field.is_balanced:
            # Kriging leans to the classes of labelled hubs, and balanced predictions
            # to the rare classes.
            predicted = field.probabilities[unlabeled].argmax(axis=1)
            shares = (
                shares + np.bincount(predicted, None, len(counts)) / len(predicted)
            ) / 2
        rest[:] = shares, *_wilson(shares, n_effective, confidence)
    share, lower, upper = (counts + unlabeled.sum() * rest) / len(unlabeled)
    if field.network is None and unlabeled.any():
        # A graph of features can be far from the classes, and no variance shows that.
        lower[:] = upper[:] = np.nan
    classes = field.classes.copy()
    return {"class": classes, "share": share, "lower": lower, "upper": upper}


def _finished_audit(learner: Any) -> Audit | None:
    """Return the latest audit that describes a learner's pool of features."""
    if not isinstance(learner, ActiveLearner):
        return None
    session = session_of(learner)
    if session.model.network is not None:
        return None
    pool = np.arange(session.model.n_rows)
    for draw in session.ledger.draws[::-1]:
        audit = Audit(learner._fitted, draw)
        is_answered = np.isin(audit.rows, learner.labeled_).any()
        is_current = np.array_equal(np.sort(draw.rows), pool)
        if is_answered and is_current and not len(audit.pending):
            return audit
    return None


def _field_of(model: Any) -> Field:
    classifier = last_step(getattr(last_step(model), "estimator_", last_step(model)))
    if not (kind := kind_of(classifier)).one_class_a_row:
        raise TypeError(
            f"Class shares need one class for each row, and these labels are "
            f"{kind.description}. The mean of predict over the pool is a rough "
            "estimate."
        )
    if not hasattr(classifier, "field_"):
        raise TypeError(
            f"Class shares come from the field of a GRFClassifier, not {classifier!r}. "
            "Fit one on the same labels, or complete an audit."
        )
    if not classifier.field_.counts.any():
        raise ValueError("There is no label to estimate from yet. Teach some.")
    return classifier.field_


def _krige(field: Field) -> tuple[Floats, float]:
    """Return the unlabelled nodes' shares, and how many random labels they are worth.

    This is ordinary kriging: the field's overall level is estimated, not taken as 0.
    """
    prior, mean, covariance = (
        field.prior,
        field.posterior.mean_of_labels,
        field.covariance,
    )
    target = (field.codes < 0) / np.sum(field.codes < 0)
    # deltaᵀ mean is 1ᵀK⁻¹Y, for the prior covariance K of the labels.
    level = prior.delta @ mean if prior.delta.any() else mean.sum(axis=0)
    level_precision, level = prior.beta * level.sum(), level / level.sum()
    unexplained = max(1 - (target @ mean).sum(), 0)
    shares = target @ mean + unexplained * level

    anchored = np.where(covariance.unanchored, 0, target)
    variance = anchored @ covariance.dot(anchored)
    if prior.delta.any():
        variance += unexplained**2 / level_precision
    n_labels, impurity = np.sum(field.codes >= 0), 1 - shares @ shares
    inverse = 1 / n_labels
    if n_labels > 1 and impurity > 1e-9:
        relative = _misfit(field, level) / (n_labels - 1) * variance / impurity
        inverse = max(relative, inverse / _MAX_EFFICIENCY)
    # An unanchored component may be wholly of any class.
    inverse += np.sum(np.bincount(prior.components, target - anchored) ** 2)
    return shares, 1 / inverse


def _misfit(field: Field, level: Floats) -> float:
    """Return ``tr YᵀK⁻¹Y`` for the centred labels Y: the field's scale."""
    prior, mean = field.prior, field.posterior.mean_of_labels
    labeled = np.flatnonzero(field.codes >= 0)
    edges = prior.weights[labeled]
    # K⁻¹Y is the prior precision times the mean, which is zero off the labels.
    flux = (edges.sum(axis=1) + prior.delta[labeled])[:, None] * mean[
        labeled
    ] - edges @ mean
    flux -= flux.sum(axis=1, keepdims=True) * level
    centred = np.eye(len(level))[field.codes[labeled]] - level
    return prior.beta * float(np.sum(centred * flux))


def _wilson(shares: Floats, n: float, confidence: float) -> tuple[Floats, Floats]:
    extra = norm.ppf((1 + confidence) / 2) ** 2 / n
    centre = (shares + extra / 2) / (1 + extra)
    half = np.sqrt(extra * np.abs(shares * (1 - shares)) + extra**2 / 4) / (1 + extra)
    return np.clip(centre - half, 0, shares), np.clip(centre + half, shares, 1)
