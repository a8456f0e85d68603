"""The merges of votes, against slow and obvious twins and on simulated people."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from skgrf.votes import (
    ClassConsensus,
    NumberConsensus,
    TagConsensus,
    Votes,
    _classes,
    _consensus,
)


def simulate(accuracies, n_rows, shares=(0.4, 0.3, 0.3), seed=0):
    rng, k = np.random.default_rng(seed), len(shares)
    y = rng.choice(k, n_rows, p=shares)
    rows, people = np.indices((n_rows, len(accuracies))).reshape(2, -1)
    is_wrong = rng.random(len(rows)) > np.array(accuracies)[people]
    said = (y[rows] + is_wrong * rng.integers(1, k, len(rows))) % k
    return Votes(rows, people, said), y


def slow_likelihood(crowd, q, strengths, vote, mean):
    """Count everything again without the vote's row."""
    (rows, people, said), k = (crowd.rows, crowd.people, crowd.said), q.shape[1]
    others = [v for v in np.flatnonzero(crowd.is_checked) if rows[v] != rows[vote]]
    own = [v for v in others if people[v] == people[vote]]

    def confusions(votes, pseudo):
        table = pseudo.copy()
        for v in votes:
            table[:, said[v]] += q[rows[v]]
        return table / table.sum(axis=1, keepdims=True)

    competence = _classes._competence(mean, crowd.shares)
    prior = _classes._CROWD_VOTES * _classes._guessing(competence, crowd.shares)
    usual = [
        q[rows[v]]
        @ np.diag(
            confusions(np.flatnonzero(crowd.is_checked * (rows != rows[v])), prior)
        )
        for v in own
    ]
    pseudo = 2**strengths.accuracy
    a, b = (
        (sum(hits) + pseudo * mean) / (len(own) + pseudo)
        for hits in ([q[rows[v], said[v]] for v in own], usual)
    )
    base = confusions(others, prior) * np.where(np.eye(k), a / (1 - a) * (1 - b) / b, 1)
    base /= base.sum(axis=1, keepdims=True)
    return confusions(own, 2**strengths.confusion * base)[:, said[vote]]


def test_a_vote_is_judged_by_confusions_that_leave_its_row_out():
    votes, _ = simulate([0.9, 0.7, 0.5], 8)
    votes = Votes(*(each[2:] for each in votes))  # the first row has a lone vote
    crowd = _classes._Crowd(votes, 3, None, None)
    q, strengths = crowd.start(), _classes._Strengths()
    mean = crowd.accuracies(q, strengths)[1]
    slow = [slow_likelihood(crowd, q, strengths, v, mean) for v in range(22)]
    assert_allclose(crowd._likelihoods(q, strengths), slow)


def test_one_careful_person_outweighs_two_careless_ones():
    accuracies = [0.97, 0.9, 0.5, 0.5, 0.5]
    votes, y = simulate(accuracies, 400)
    consensus = ClassConsensus(votes, 3)
    assert_allclose(consensus.reliability, accuracies, atol=0.06)
    assert np.mean(consensus.values == y) > 0.95  # the majority has 0.88


def test_a_persons_own_confusion_is_learnt():
    votes, y = simulate([0.85, 0.85, 1], 600)
    votes.values[(votes.people == 2) & (votes.values == 1)] = 0
    consensus = ClassConsensus(votes, 3)
    said = votes.values.reshape(-1, 3)
    # Her 0 is no evidence against a 1, and her 2 can be trusted.
    assert (consensus.values[(said == [1, 2, 0]).all(axis=1)] == 1).all()
    assert (consensus.values == y)[said[:, 2] == 2].mean() > 0.97


def test_second_opinions_on_one_answer_alone_do_not_discredit_it():
    votes, _ = simulate([0.95, 0.85, 0.65], 300, shares=(0.7, 0.3))
    first = votes.values[votes.people == 0][votes.rows]
    is_kept = (votes.people == 0) | ((first == 0) & (votes.rows < 100))
    consensus = ClassConsensus(Votes(*(each[is_kept] for each in votes)), 2)
    assert consensus.reliability.argsort().tolist() == [2, 1, 0]


def test_a_lone_vote_for_a_rare_class_keeps_its_weight():
    rows = np.arange(200)
    for said in 1 * (rows < 4), rows % 50:
        consensus = ClassConsensus(Votes(rows, rows % 3, said), said.max() + 1)
        assert consensus.certainty.min() > 0.75


def test_decisions_show_who_is_right():
    rows, people = np.indices((40, 2)).reshape(2, -1)
    votes = Votes(rows, people, (rows + people) % 2)  # they never agree
    for right in 0, 1:
        truth = (np.arange(40) + right) % 2
        decided = np.where(np.arange(40) < 10, truth, np.nan)
        consensus = ClassConsensus(votes, 2, decided)
        assert_array_equal(consensus.values, truth)
        assert (consensus.certainty[:10] == 1).all()


def test_a_model_is_heard_as_far_as_it_predicts():
    votes, y = simulate([0.75, 0.75], 400)
    alone, noise = ClassConsensus(votes, 3), np.random.default_rng(1).permutation(y)
    good, bad = (
        ClassConsensus(votes, 3, None, 0.1 + 0.7 * np.eye(3)[each])
        for each in (y, noise)
    )
    assert np.mean(good.values == y) > np.mean(alone.values == y) + 0.1
    assert np.abs(bad.spread - alone.spread).mean() < 0.03


def test_the_gain_of_a_vote_is_the_expected_fall_in_squared_error():
    consensus = ClassConsensus(simulate([0.9, 0.6], 50)[0], 3)
    p, shares = np.array([0.6, 0.3, 0.1]), consensus._shares
    competence = _classes._competence(consensus.reliability[1], shares)
    joint, errors = p[:, None] * _classes._guessing(competence, shares), 0
    for truth, vote in product(range(3), repeat=2):
        after = joint[:, vote] / joint[:, vote].sum()
        errors += joint[truth, vote] * np.sum((after - np.eye(3)[truth]) ** 2)
    assert consensus.gains(p[None], 1) == pytest.approx(1 - p @ p - errors)


def test_tags_share_what_is_known_of_a_person():
    rng = np.random.default_rng(0)
    truth = rng.random((100, 6)) < 0.2
    rows, people = np.indices((100, 3)).reshape(2, -1)
    # Two of them overlook half of the tags, and no one invents any.
    marks = truth[rows] & ((people[:, None] == 0) | (rng.random((300, 6)) < 0.5))
    consensus = TagConsensus(Votes(rows, people, marks))
    assert consensus.reliability.argmax() == 0
    assert consensus.values[truth].mean() > 0.7
    assert not consensus.values[~truth].any()


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_numbers_are_weighted_by_precision_in_any_unit(unit):
    rng, stds = np.random.default_rng(0), np.array([0.2, 0.4, 1])
    rows, people = np.indices((500, 3)).reshape(2, -1)
    values = unit * (3 * rng.normal(size=500)[rows] + rng.normal(0, stds[people]))
    consensus = NumberConsensus(Votes(rows, people, values))
    assert_allclose(consensus.reliability / unit, stds, atol=0.08)
    precisions = consensus.reliability**-2
    assert_allclose(consensus.values, np.average(values.reshape(-1, 3), 1, precisions))
    assert_allclose(consensus.spread, precisions.sum() ** -0.5)


CAST = st.dictionaries(
    st.tuples(st.integers(0, 7), st.integers(0, 3)), st.integers(0, 2), min_size=1
)


@given(CAST, st.randoms(use_true_random=False))
def test_any_votes_settle_on_what_someone_said_in_any_order(cast, random):
    rows, people = (
        np.unique(each, return_inverse=True)[1] for each in zip(*cast, strict=True)
    )
    said = np.array(list(cast.values()))
    order = random.sample(range(len(said)), len(said))
    for merge, values in (
        (lambda votes: ClassConsensus(votes, 3), said),
        (TagConsensus, np.c_[said > 0, said == 1]),
        (NumberConsensus, said / 10),
    ):
        consensus = merge(Votes(rows, people, values))
        shuffled = merge(Votes(rows[order], people[order], values[order]))
        assert_array_equal(shuffled.spread, consensus.spread)
        assert ((consensus.weights > 0) & (consensus.weights <= 1)).all()
        assert (consensus.gains(consensus.spread, None) > -1e-12).all()
        for row, label in enumerate(consensus.values):
            given_here = values[rows == row]
            assert np.all((given_here.min(0) <= label) & (label <= given_here.max(0)))


def test_a_merge_that_has_not_settled_says_so(monkeypatch):
    monkeypatch.setattr(_consensus, "_MAX_ITER", 1)
    with pytest.warns(ConvergenceWarning, match="not settled"):
        ClassConsensus(simulate([0.9, 0.6, 0.6], 50)[0], 3)
