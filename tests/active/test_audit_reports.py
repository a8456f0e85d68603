"""An audit's predictions, its report by class, and its shares within groups."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support

from skgrf.sampling import UNKNOWN, FrozenSample
from tests.active.test_audit import IDS, X, Y, answered, start

REGIONS = np.where(X[:, 0] < 2, "west", "east")


def test_the_predictions_are_the_frozen_ones():
    learner = start()
    before, audit = learner.predict(X), answered(learner)
    assert audit.predictions.tolist() == [None] * 30 + before[30:].tolist()
    assert pd.Series(audit.predictions).isna().sum() == 30
    right = audit.predictions[audit.rows] == Y[audit.rows]
    assert right.mean() == audit.accuracy().estimate
    learner.rename_classes({"emu": "ostrich"})
    assert set(audit.predictions[30:]) == {"cat", "dog", "ostrich"}


def test_an_audit_of_every_row_reports_what_scikit_learn_does():
    audit = answered(start(), len(X))
    report = audit.report()
    precision, recall, _, support = precision_recall_fscore_support(
        Y[30:], audit.predictions[30:]
    )
    assert report.index.tolist() == ["cat", "dog", "emu"]
    assert report["support"].tolist() == support.tolist()
    for end in "", "_lower", "_upper":
        np.testing.assert_allclose(report[f"precision{end}"], precision)
        np.testing.assert_allclose(report[f"recall{end}"], recall)


@pytest.mark.parametrize("skips", [False, True])
def test_precision_and_recall_are_covered_over_all_samples(skips):
    predictions = np.array([0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1])
    truth = np.array([0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1])
    labels = np.where(skips & (np.arange(11) % 4 == 1), UNKNOWN, truth)
    covered = []
    for drawn in map(np.array, combinations(range(11), 7)):
        sample = FrozenSample(predictions, drawn, labels[drawn])
        _, lower, upper = sample.precision_and_recall(0, 0.6).T
        covered.append((lower <= 3 / 5) & (upper >= 3 / 5))
    assert np.min(np.mean(covered, axis=0)) >= 0.6


def test_a_class_that_was_never_predicted_has_no_precision():
    learner = start()
    audit = answered(learner)
    learner.teach(audit.rows[0], "yak")
    yak = audit.report().loc["yak"]
    assert np.isnan(yak["precision"])
    assert (yak["precision_lower"], yak["precision_upper"]) == (0, 1)
    assert (yak["recall"], yak["recall_upper"], yak["support"]) == (0, 0, 1)


def test_the_shares_within_groups_are_exact_when_all_is_audited():
    shares = pd.DataFrame(answered(start(), len(X)).class_shares(by=REGIONS))
    truth = pd.crosstab(REGIONS, Y, normalize="index")
    for column in "share", "lower", "upper":
        table = shares.pivot(index="group", columns="class", values=column)
        np.testing.assert_allclose(table, truth, atol=1e-12)


def test_one_group_is_the_whole_pool():
    audit = answered(start())
    grouped = audit.class_shares(by=["all"] * len(X))
    for name, column in audit.class_shares().items():
        np.testing.assert_array_equal(grouped[name], column)


def test_groups_with_no_audited_row_or_no_name_have_honest_bounds():
    learner = start()
    audit = answered(learner, 50)
    groups = np.full(len(X), None)
    groups[:5], groups[np.setdiff1d(range(30, 60), audit.rows)] = "taught", "unseen"
    shares = pd.DataFrame(audit.class_shares(by=groups))
    np.testing.assert_allclose(shares.groupby("group", dropna=False)["share"].sum(), 1)
    unseen, taught = (shares[shares["group"] == e] for e in ("unseen", "taught"))
    assert (unseen["lower"] == 0).all()
    assert (unseen["upper"] == 1).all()
    assert taught["upper"].tolist() == [np.mean(Y[:5] == e) for e in taught["class"]]


def test_groups_are_matched_by_id_or_refused():
    audit = answered(start(ids=IDS))
    shuffled = pd.Series(REGIONS, IDS).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(
        *(pd.DataFrame(audit.class_shares(by=e)) for e in (shuffled.to_dict(), REGIONS))
    )
    for groups, cause in [
        (shuffled, "not in the pool's order"),
        (REGIONS[:-1], "599 entries"),
        (X[:, 0], "600 groups"),
        (pd.DataFrame({"a": REGIONS, "b": REGIONS}), "one value for each row"),
    ]:
        with pytest.raises(ValueError, match=cause):
            audit.class_shares(by=groups)
