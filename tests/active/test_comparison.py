import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.datasets import make_moons

from skgrf import ActiveLearner, RandomQuery, SigmaOptimalQuery, compare_strategies

X, Y = make_moons(120, noise=0.2, random_state=0)
BOTH = [SigmaOptimalQuery(), RandomQuery()]


def compare(strategies=BOTH, y=Y, **options):
    options = {"n_labels": [6, 3], "n_trials": 4, "random_state": 0, **options}
    table = compare_strategies(None, strategies, X, y, progress=False, **options)
    return pd.DataFrame(table)


def test_the_table_equals_runs_made_by_hand():
    table = compare(n_initial=0, y=np.array(["a", "b"])[Y].tolist())
    assert table["strategy"].tolist() == [repr(s) for s in BOTH for _ in range(2)]
    assert table["n_labels"].tolist() == [3, 6, 3, 6]
    learner = (
        ActiveLearner(strategy=BOTH[0]).fit(X).run(Y.__getitem__, 6, progress=False)
    )
    rest = np.delete(np.arange(120), learner.labeled_)
    assert table["accuracy"][1] == pytest.approx(learner.score(X[rest], Y[rest]))
    assert (table["accuracy_se"] > 1e-12).tolist() == [False, False, True, True]


def test_trials_share_their_first_labels_and_give_standard_errors():
    firsts = []

    def first(learner, X, y):
        firsts.append(learner.labeled_[0])
        return firsts[-1]

    table = compare(
        dict(zip("sr", BOTH, strict=True)), n_labels=[2], metrics={"first": first}
    )
    assert firsts[:4] == firsts[4:]
    assert table["first"].tolist() == [np.mean(firsts)] * 2
    assert table["first_se"][0] == pytest.approx(pd.Series(firsts[:4]).sem())


def test_parallel_trials_give_the_same_table():
    with parallel_config(backend="threading"):
        pd.testing.assert_frame_equal(compare(n_jobs=2), compare())


@pytest.mark.parametrize(("gap", "names"), [(-1, [0, 1]), (None, [3, 7]), (-1, "ab")])
def test_unlabelled_rows_are_neither_asked_for_nor_scored(gap, names):
    y = [names[label] if row % 2 else gap for row, label in enumerate(Y)]

    def by_hand(learner, X, _):
        assert (learner.labeled_ % 2).all()
        rest = np.setdiff1d(np.arange(1, 120, 2), learner.labeled_)
        return np.mean(learner.predict(X[rest]) == [y[row] for row in rest])

    table = compare(y=y, n_trials=2, metrics={"by hand": by_hand})
    assert table["accuracy"].tolist() == table["by hand"].tolist()


def test_minus_one_can_be_a_class():
    expected = compare(n_trials=2)
    with pytest.warns(UserWarning, match="only -1 and 1.*missing_label"):
        pd.testing.assert_frame_equal(compare(y=2 * Y - 1, n_trials=2), expected)
    table = compare(y=Y - 1, n_trials=2, missing_label=None)
    pd.testing.assert_frame_equal(table, expected)


def test_one_trial_has_no_standard_error():
    assert compare(n_trials=1)["accuracy_se"].isna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_labels": [120]}, "below the 120 rows"),
        ({"n_initial": 5}, "n_labels must be an integer of at least 5"),
        ({"strategies": RandomQuery()}, "list or a dict"),
        ({"y": [None] * 114 + [0, 1] * 3}, "below the 6 rows that y labels"),
        ({"y": Y[:50]}, "X has 120 rows and y has 50"),
    ],
)
def test_a_comparison_that_cannot_run(options, message):
    with pytest.raises(ValueError, match=message):
        compare(**options)
