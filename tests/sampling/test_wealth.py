"""The bet behind a certification, checked exactly on tiny populations."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from skgrf.sampling import UNKNOWN, Calibration, Wealth, cheapest_plan, log_factors

N_ITEMS, N_ROUNDS = 5, 3
SEEDS = st.integers(0, 2**32)


def paths(labels, seed):
    """Yield each way that the rounds can go, as its probability and its states.

    The stakes, the probabilities and the predictions follow all that has been seen.
    """

    def follow(probability, states, stakes, drawn_in, inclusion, predictions):
        if len(stakes) == N_ROUNDS:
            yield probability, states
            return
        left = np.flatnonzero(drawn_in == N_ROUNDS)
        seen = np.where(drawn_in < N_ROUNDS, labels + 1, 0)
        rng = np.random.default_rng([seed, len(stakes), *seen])
        chances = rng.uniform(0.3, 0.8, N_ITEMS)
        stakes = [*stakes, -np.log1p(-chances.min()) * rng.uniform(0.7, 0.99)]
        predictions = [*predictions, 1 * (rng.random(N_ITEMS) < 0.1)]
        for tosses in product([False, True], repeat=len(left)):
            is_new = np.isin(range(N_ITEMS), left[np.array(tosses, bool)])
            now = np.where(is_new, len(stakes) - 1, drawn_in)
            given = np.where(is_new, chances, inclusion)
            won = [
                log_factors(stakes * each, np.minimum(now, len(stakes)), given)
                for each in np.eye(len(stakes))
            ]
            weight = np.where(tosses, chances[left], 1 - chances[left]).prod()
            more = [*states, (now < N_ROUNDS, predictions, won)]
            yield from follow(
                probability * weight, more, stakes, now, given, predictions
            )

    return follow(1.0, [], [], np.full(N_ITEMS, N_ROUNDS), np.ones(N_ITEMS), [])


@pytest.mark.parametrize("n_errors", [1, 3, 5])
def test_the_wealth_has_mean_one_and_the_bound_holds_at_all_steps(n_errors):
    labels, alpha = 1 * (np.arange(N_ITEMS) < n_errors), 0.3
    mean = broken = 0.0
    for probability, states in paths(labels, seed=n_errors):
        mean += probability * np.exp(Wealth.of(labels, *states[-1][1:]).least)
        is_broken = False
        for is_drawn, predictions, won in states:
            is_known = is_drawn & (np.arange(N_ITEMS) != 1)  # one item is skipped
            wealth = Wealth.of(np.where(is_known, labels, UNKNOWN), predictions, won)
            n_left = np.sum(~is_known & (predictions[-1] != labels))
            is_broken |= n_left > wealth.most_errors(~is_known, alpha)
        broken += probability * is_broken
    assert mean == pytest.approx(1)
    assert 0 < broken <= alpha


@given(SEEDS)
def test_the_floors_are_the_worst_of_all_labels(seed):
    rng = np.random.default_rng(seed)
    predictions, won = rng.integers(3, size=(2, 6)), rng.normal(size=(2, 6))
    labels = rng.integers(3, size=6)
    unknown = np.arange(6) < 3
    floors = Wealth.of(np.where(unknown, UNKNOWN, labels), predictions, won).floors(
        unknown
    )
    worst = np.full(4, np.inf)
    for labels[:3] in product(range(4), repeat=3):
        n_errors = np.sum(predictions[-1, :3] != labels[:3])
        total = won[predictions != labels].sum()
        worst[: n_errors + 1] = np.minimum(worst[: n_errors + 1], total)
    assert (floors <= worst + 1e-12).all()
    if (predictions[0, :3] == predictions[1, :3]).all():
        assert floors == pytest.approx(worst)


def test_with_no_bet_every_unknown_item_may_be_an_error():
    wealth = Wealth.of(np.array([0, UNKNOWN, UNKNOWN]), [np.zeros(3)], [np.zeros(3)])
    assert wealth.most_errors(np.array([False, True, True]), 0.5) == 2


@pytest.mark.parametrize("staked", [0.0, 0.02])
def test_a_plan_brings_in_what_it_was_asked_for(staked):
    rng = np.random.default_rng(0)
    chances = expit(rng.normal(-4, 1.5, 1000))
    stake, hazards, cost = cheapest_plan(chances, 60, 2.0, staked)
    assert (np.diff(hazards[chances.argsort()].clip(max=1e9)) >= 0).all()
    is_error = rng.random((2000, 1000)) < chances
    times = rng.exponential(size=is_error.shape) / hazards
    found = staked + stake * times + np.log1p(-stake / hazards)
    # Each error that is not found is one of the 60, which have the whole stake.
    growth = 60 * stake + (found * is_error * (times < 1)).sum(axis=1)
    assert growth.mean() == pytest.approx(2.0, abs=0.25)
    assert (times < 1).sum(axis=1).mean() == pytest.approx(cost, rel=0.01)


def test_a_plan_asks_for_the_doubtful_items_if_no_sample_is_cheaper():
    plan = cheapest_plan(np.array([0.5, 0.9, 0.6, 0.8]), 3, 10.0, 0.0)
    assert (plan.stake, plan.cost) == (0, 2)
    assert np.isinf(plan.hazards).tolist() == [False, True, False, True]


def test_calibration_starts_at_its_prior_and_ends_at_the_truth():
    prior, rng = Calibration(0.0, 1.3, (0.4, 0.3)), np.random.default_rng(0)
    assert prior.fit(np.empty(0), np.empty(0, bool)) == prior
    scores = rng.normal(-1, 2, 20_000)
    fitted = prior.fit(expit(scores), rng.random(20_000) < expit(1 + scores / 2))
    assert fitted[:2] == pytest.approx((1, 0.5), abs=0.05)
