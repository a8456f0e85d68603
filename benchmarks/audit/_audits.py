"""Many audits of one fit, on arrays, through the functions that `Audit` calls."""

from collections import defaultdict

import numpy as np
from ppi_py import ppi_mean_ci
from scipy.stats import binom, norm
from sklearn.decomposition import PCA
from sklearn.metrics import precision_recall_fscore_support

from skgrf import ActiveLearner, estimate_class_shares
from skgrf.sampling import FrozenSample, Sample, count_interval

N_LABELS, N_AUDITED, N_AUDITS, N_REPORTS = 100, 200, 200, 40
CONFIDENCE, PRECISION, ACCEPT_CONFIDENCE = 0.95, 0.95, 0.9
RARE = 0.02


def audits(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Label a pool, and measure what its audits say against the truth."""
    learner, rows, samples = _draw(X, y, N_AUDITS)
    predictions, truth = samples[0].predictions, y[rows]
    probabilities = learner.predict_proba(X)[rows]
    return (
        _accuracy(samples, truth)
        | _shares(samples, y, learner.labels_, probabilities)
        | _acceptance(samples, truth)
        | _without_an_audit(learner, y, np.mean(predictions == truth))
    )


def reports(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Measure the intervals of each class's precision and recall, and within groups."""
    learner, rows, samples = _draw(X, y, N_REPORTS)
    predictions, n_classes = samples[0].predictions, y.max() + 1
    codes, is_rare = range(n_classes), np.bincount(y) < RARE * len(y)
    truth = precision_recall_fscore_support(
        y[rows], predictions, labels=codes, zero_division=np.nan
    )
    bounds = np.array(
        [[e.precision_and_recall(k, CONFIDENCE)[:, 1:] for k in codes] for e in samples]
    )
    results = _coverage("precision", bounds[:, :, 0], truth[0], is_rare)
    results |= _coverage("recall", bounds[:, :, 1], truth[1], is_rare)
    # Groups of 10%, 30% and 60% along the first principal axis differ in their classes.
    axis = PCA(1, random_state=0).fit_transform(X)[:, 0]
    groups = np.digitize(axis.argsort().argsort() / len(y), [0.1, 0.4])
    masks = [groups == k for k in range(3)]
    shares = np.ravel([np.bincount(y[e], minlength=n_classes) / e.sum() for e in masks])
    known = [learner.labels_[each[learner.labeled_]] for each in masks]
    bounds = [
        np.hstack(
            [
                sample.within(mask[rows]).class_shares(own, n_classes, CONFIDENCE)[1:]
                for mask, own in zip(masks, known, strict=True)
            ]
        ).T
        for sample in samples
    ]
    return results | _coverage("groups", np.array(bounds), shares, np.tile(is_rare, 3))


def _draw(
    X: np.ndarray, y: np.ndarray, n_audits: int
) -> tuple[ActiveLearner, np.ndarray, list[FrozenSample]]:
    """Return a learner, its predicted rows with the surest first, and their audits."""
    learner = ActiveLearner(classes=np.unique(y), random_state=0).fit(X)
    learner.run(y.__getitem__, N_LABELS, batch_size=10, progress=False)
    table = learner.results().query("source == 'predicted'")
    table = table.sort_values("probability", ascending=False, kind="stable")
    predictions, truth = table["label"].to_numpy(), y[table.index]
    rng = np.random.default_rng(0)
    draws = [rng.choice(len(truth), N_AUDITED, replace=False) for _ in range(n_audits)]
    samples = [FrozenSample(predictions, drawn, truth[drawn]) for drawn in draws]
    return learner, table.index.to_numpy(), samples


def _coverage(
    name: str, bounds: np.ndarray, truth: np.ndarray, is_rare: np.ndarray
) -> dict[str, float]:
    """Judge bounds of shape (n_audits, n_figures, 2), where the truth is defined."""
    lower, upper = np.moveaxis(bounds, 2, 0)
    covered = np.mean((lower <= truth + 1e-12) & (truth <= upper + 1e-12), axis=0)
    is_defined = ~np.isnan(truth)
    rare = covered[is_defined & is_rare]
    return {
        f"{name}: coverage": covered[is_defined].mean(),
        f"{name}: coverage, rare classes": rare.mean() if len(rare) else np.nan,
        f"{name}: width": np.mean((upper - lower)[:, is_defined]),
    }


def _accuracy(samples: list[FrozenSample], truth: np.ndarray) -> dict[str, float]:
    accuracy = np.mean(samples[0].predictions == truth)
    _, lower, upper = np.transpose([each.accuracy(CONFIDENCE) for each in samples])
    return {
        "accuracy": accuracy,
        "accuracy: coverage": np.mean((lower <= accuracy) & (accuracy <= upper)),
        "accuracy: width": np.mean(upper - lower),
    }


def _shares(
    samples: list[FrozenSample],
    y: np.ndarray,
    known: np.ndarray,
    probabilities: np.ndarray,
) -> dict[str, float]:
    """Every method is given the labelled rows, and estimates the rest."""
    size, n_classes = probabilities.shape
    bounds, counts = defaultdict(list), np.bincount(known, minlength=n_classes)
    for sample in samples:
        bounds["audit"].append(sample.class_shares(known, n_classes, CONFIDENCE)[1:])
        hits = np.eye(n_classes)[sample.labels]
        peers = {
            "labels alone, exact": _exact(hits, size),
            "labels alone, Wilson": _wilson(hits, size),
            "ppi-python": _ppi(hits, probabilities, sample.drawn),
        }
        for name, shares in peers.items():
            bounds[name].append((counts + size * np.clip(shares, 0, 1)) / len(y))
    truth, results = np.bincount(y) / len(y), {}
    for name, each in bounds.items():
        lower, upper = np.moveaxis(each, 1, 0)
        coverage = np.mean((lower <= truth + 1e-12) & (truth <= upper + 1e-12), axis=0)
        rare = coverage[truth < RARE]
        results |= {
            f"{name}: coverage": coverage.mean(),
            f"{name}: coverage, rare classes": rare.mean() if len(rare) else np.nan,
            f"{name}: coverage, worst class": coverage.min(),
            f"{name}: width": np.mean(upper - lower),
        }
    return results


def _exact(hits: np.ndarray, size: int) -> np.ndarray:
    samples = [Sample(size, len(hits), int(count)) for count in hits.sum(axis=0)]
    return (
        np.transpose([count_interval(each, 1 - CONFIDENCE) for each in samples]) / size
    )


def _wilson(hits: np.ndarray, size: int) -> np.ndarray:
    """Return Wilson's intervals, with the correction for a finite population."""
    shares, n = hits.mean(axis=0), len(hits)
    extra = norm.ppf((1 + CONFIDENCE) / 2) ** 2 / n * (size - n) / (size - 1)
    half = np.sqrt(extra * shares * (1 - shares) + extra**2 / 4)
    return (shares + extra / 2 + [-half, half]) / (1 + extra)


def _ppi(hits: np.ndarray, probabilities: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """Return PPI++'s intervals, with the weight of the predictions tuned by class."""
    rest, intervals = np.delete(probabilities, drawn, axis=0), []
    for columns in zip(hits.T, probabilities[drawn].T, rest.T, strict=True):
        with np.errstate(all="ignore"):
            interval = ppi_mean_ci(*columns, alpha=1 - CONFIDENCE)
        if np.isnan(interval).any():  # it cannot tune for a constant prediction
            interval = ppi_mean_ci(*columns, alpha=1 - CONFIDENCE, lam=0)
        intervals.append(interval)
    return np.reshape(intervals, (-1, 2)).T


def _acceptance(samples: list[FrozenSample], truth: np.ndarray) -> dict[str, float]:
    is_right, wanted = samples[0].predictions == truth, np.ones(len(truth), bool)
    methods = {
        "accept": lambda each: each.accept(wanted, PRECISION, ACCEPT_CONFIDENCE),
        "Learn-then-Test": _learn_then_test,
    }
    results = {}
    for name, method in methods.items():
        taken = [is_right[method(sample)] for sample in samples]
        broken = [each.sum() < PRECISION * len(each) - 1e-9 for each in taken]
        results[f"{name}: broken"] = np.mean(broken)
        mean = np.mean([len(each) for each in taken])
        results[f"{name}: of the pool"] = mean / (len(truth) + N_LABELS)
        results[f"{name}: of the unlabelled"] = mean / (len(truth) - N_AUDITED)
    return results


def _learn_then_test(sample: FrozenSample) -> np.ndarray:
    """Test heads in a fixed order, with a binomial tail each, until one fails.

    They are the shortest that can bear 0, 1, 2, … errors, and then the whole.
    """
    order, sizes = np.argsort(sample.drawn), np.arange(1, len(sample.drawn) + 1)
    errors = np.cumsum((sample.predictions[sample.drawn] != sample.labels)[order])
    bearable = binom.ppf(1 - ACCEPT_CONFIDENCE, sizes, 1 - PRECISION) - 1
    ends, head = [*sample.drawn[order][1:], len(sample.predictions)], 0
    for k in [*np.flatnonzero(np.diff(bearable, prepend=-1)), len(sizes) - 1]:
        if errors[k] > bearable[k]:
            break
        head = ends[k]
    return np.setdiff1d(np.arange(head), sample.drawn)


def _without_an_audit(
    learner: ActiveLearner, y: np.ndarray, accuracy: float
) -> dict[str, float]:
    shares, truth = estimate_class_shares(learner), np.bincount(y) / len(y)
    left_out = learner.estimator_.leave_one_out().accuracy
    return {
        "leave-one-out less the accuracy": left_out - accuracy,
        "estimate_class_shares: error": np.abs(shares["share"] - truth).mean(),
    }
