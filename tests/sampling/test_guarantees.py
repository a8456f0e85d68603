"""Each guarantee, summed over every sample of small populations."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

from skgrf.sampling import (
    UNKNOWN,
    FrozenSample,
    Sample,
    count_acceptable,
    count_interval,
    total_interval,
)
from skgrf.sampling._acceptance import envelope

quick = settings(max_examples=40, deadline=None, derandomize=True)


@st.composite
def samples(draw, largest=5000):
    size = draw(st.integers(0, largest))
    n_drawn = draw(st.integers(0, min(size, 60)))
    n_hits = draw(st.integers(0, n_drawn))
    return Sample(size, n_drawn, n_hits, draw(st.integers(0, n_drawn - n_hits)))


@quick
@given(samples(200).filter(lambda sample: sample.n_drawn))
def test_a_count_s_interval_inverts_scipy_s_test(sample):
    size, n_drawn, n_hits, n_unknown = sample
    law = hypergeom(size, np.arange(size + 1), n_drawn)
    plausible = (law.sf(n_hits - 1) > 0.0237) & (law.cdf(n_hits + n_unknown) > 0.0237)
    assert count_interval(sample, 0.0474) == tuple(np.flatnonzero(plausible)[[0, -1]])


@pytest.mark.parametrize(
    ("sizes", "drawn"),
    [
        ((12, 60), (3, 14)),
        ((5, 90), (0, 12)),
        ((30, 30), (29, 2)),
        ((700, 900), (6, 9)),
    ],
)
@pytest.mark.parametrize("alpha", [0.05, 0.3])
def test_two_strata_are_covered_whatever_they_hold(sizes, drawn, alpha):
    pmfs = [
        hypergeom.pmf(np.arange(n + 1), size, np.arange(size + 1)[:, None], n)
        for size, n in zip(sizes, drawn, strict=True)
    ]
    totals = np.add.outer(np.arange(sizes[0] + 1), np.arange(sizes[1] + 1))
    coverage = np.zeros(totals.shape)
    for hits in product(range(drawn[0] + 1), range(drawn[1] + 1)):
        lower, upper = total_interval(*map(Sample, sizes, drawn, hits), alpha)
        chance = np.outer(pmfs[0][:, hits[0]], pmfs[1][:, hits[1]])
        coverage += chance * ((lower <= totals) & (totals <= upper))
    # Where counts are small, only one end can miss.
    assert 1 - alpha <= coverage.min() < 1 - 0.4 * alpha


@quick
@given(samples(250), samples(250), st.floats(0, 1), st.floats(0, 1))
def test_unknown_items_allow_for_whatever_they_are(first, second, one, other):
    def revealed(sample, share):
        n_hits = sample.n_hits + round(share * sample.n_unknown)
        return Sample(sample.size, sample.n_drawn, n_hits)

    lower, upper = total_interval(first, second, 0.05)
    inner = total_interval(revealed(first, one), revealed(second, other), 0.05)
    assert lower <= inner[0] <= inner[1] <= upper


def test_good_predictions_narrow_the_interval_and_useless_ones_cost_little():
    def width(interval):
        return interval[1] - interval[0]

    alone = width(count_interval(Sample(10**6, 200, 60), 0.05))
    good = total_interval(Sample(300_000, 60, 57), Sample(700_000, 140, 3), 0.05)
    useless = total_interval(Sample(300_000, 60, 18), Sample(700_000, 140, 42), 0.05)
    assert width(good) < 0.55 * alone
    assert width(useless) < 1.03 * alone


def test_the_envelope_holds_as_often_as_promised_and_not_much_more():
    samples = np.array(list(combinations(range(22), 7)))
    bounds = envelope(22, 7, 11, 0.2)
    undrawn_before = (samples - np.arange(7))[:, : len(bounds)]
    assert len(bounds) > 2
    assert 0.8 <= (undrawn_before <= bounds).all(axis=1).mean() < 0.85


@pytest.mark.parametrize(
    "errors",
    [range(0, 16, 2), range(5), range(2, 16, 3), range(9, 16), [0, 1, 6, 7, 12, 13]],
    ids=str,
)
def test_accepting_keeps_its_promise_wherever_the_errors_lie(errors):
    wrong, broken, heads = np.isin(np.arange(16), errors), [], []
    for sample in combinations(range(16), 5):
        drawn = np.isin(np.arange(16), sample)
        heads.append(count_acceptable(drawn, wrong & drawn, ~drawn, 0.6, 0.2))
        taken = wrong[: heads[-1]][~drawn[: heads[-1]]]
        broken.append(taken.sum() > 0.4 * len(taken) + 1e-9)
    assert any(heads)
    assert np.mean(broken) <= 0.2


@pytest.mark.parametrize(("n_drawn", "head"), [(44, 0), (45, 10**5)])
def test_45_right_answers_vouch_for_95_percent(n_drawn, head):
    drawn = np.arange(10**5) < n_drawn
    assert count_acceptable(drawn, np.zeros_like(drawn), ~drawn, 0.95, 0.1) == head


def test_one_early_error_does_not_end_the_search():
    drawn, wrong = np.arange(3000) % 15 == 0, np.arange(3000) == 0
    assert count_acceptable(drawn, wrong, ~drawn, 0.95, 0.1) == 3000


@quick
@given(st.integers(0, 2**31), st.integers(1, 40), st.integers(1, 4))
def test_shares_sum_to_one_within_their_bounds(seed, size, n_classes):
    rng = np.random.default_rng(seed)
    predictions, truth = rng.integers(n_classes, size=(2, size))
    drawn = rng.permutation(size)[: rng.integers(1, size + 1)]
    labels = np.where(rng.random(len(drawn)) < 0.2, UNKNOWN, truth[drawn])
    labels[0] = truth[drawn[0]]
    others = rng.integers(UNKNOWN, n_classes, rng.integers(4))
    sample = FrozenSample(predictions, drawn, labels)
    share, lower, upper = sample.class_shares(others, n_classes, 0.9)
    assert share.sum() == pytest.approx(1)
    assert (lower >= 0).all()
    assert ((lower <= share) & (share <= upper) & (upper <= 1 + 1e-12)).all()
