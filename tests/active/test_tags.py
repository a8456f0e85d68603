"""Sets of tags as labels: in the learner, its journal and its sheets."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgrf import (
    ActiveLearner,
    MultiLabelGRFClassifier,
    RandomQuery,
    StablePredictionsStop,
    UncertaintyQuery,
    compare_strategies,
    estimate_class_shares,
    read_journal,
)
from skgrf.active import session_of

X = np.random.default_rng(0).normal(size=(80, 2))
# The columns are not sorted, and no row has the second tag.
NAMES = ["right", "never", "above"]
Y = np.c_[X[:, 0] > 0, np.zeros(80), X[:, 1] > 0].astype(int)
FRAME, ROWS = pd.DataFrame(Y, columns=NAMES), np.arange(30)
SETS = [{name for name, mark in zip(NAMES, y, strict=True) if mark} for y in Y]


def start(estimator=None, y=None, ids=None, **options):
    if estimator is None:
        estimator = MultiLabelGRFClassifier(random_state=0)
    return ActiveLearner(estimator, **options).fit(X, y, ids=ids)


def taught(learner):
    labels = session_of(learner).ledger.label_of
    return [labels(row) for row in learner.labeled_]


def test_the_learner_predicts_as_the_estimator_does():
    learner = start().run(FRAME.iloc.__getitem__, 30, batch_size=10, progress=False)
    partly = FRAME.where(pd.Series(FRAME.index.isin(learner.labeled_)), axis=0)
    direct = MultiLabelGRFClassifier(random_state=0).fit(X, partly)
    for each in learner, start(y=partly):
        assert each.classes_.tolist() == NAMES
        assert_allclose(each.predict_proba(X), direct.predict_proba(X), atol=1e-6)
        assert_array_equal(each.predict(X), direct.predict(X))
    expected = direct.score(X, FRAME)
    assert 0.8 < expected < 1
    for y in Y, SETS, FRAME[sorted(NAMES)]:
        assert learner.score(X, y) == pytest.approx(expected)
    guesses = session_of(learner).model.guesses(learner.labeled_)
    assert list(map(sorted, guesses)) == taught(learner)


@pytest.mark.parametrize(
    ("matrix", "tags"),
    [
        (Y, [0, 1, 2]),
        (Y == 1, [0, 1, 2]),
        (csr_array(Y), [0, 1, 2]),
        (csr_matrix(Y), [0, 1, 2]),
        (FRAME.iloc, NAMES),
        (FRAME.astype("boolean").iloc, NAMES),
    ],
)
@pytest.mark.parametrize("ids", [None, range(100, 180)])
def test_indicators_keep_their_columns_through_a_resume(path, matrix, tags, ids):
    learner = start(journal=path).teach([0], matrix[[0]]).teach([1, 2], matrix[[1, 2]])
    learner.teach(3, matrix[[3]] if isinstance(matrix, csr_array) else matrix[3])
    for each in learner, start(journal=path, ids=ids):
        assert each.classes_.tolist() == read_journal(path).classes.tolist() == tags
        assert_array_equal(each.labels_, Y[:4])
        assert_array_equal(each.predict(X)[:4], Y[:4])


@pytest.mark.parametrize("ids", [None, range(80)])
def test_the_columns_of_a_y_without_labels_are_kept(path, ids):
    start(y=FRAME * np.nan, journal=path)
    resumed = start(journal=path, ids=ids).teach(0, Y[0])
    resumed.undo()
    assert resumed.classes_.tolist() == NAMES


def test_classes_name_the_columns_and_fix_the_tags(path):
    learner = start(classes=NAMES, journal=path).teach(ROWS, Y[ROWS].tolist())
    assert list(map(set, taught(learner))) == SETS[:30]
    with pytest.raises(ValueError, match="The tag 'left' of row 40 is not in classes"):
        learner.teach([40], [{"left"}])
    with pytest.raises(ValueError, match="column 'left' is not in classes"):
        learner.teach([40], FRAME.iloc[[40]].assign(left=0))
    assert start(journal=path).classes_.tolist() == NAMES


def test_new_tags_follow_the_columns_and_undo_takes_both_back():
    learner = start().teach([0, 1], [{"b", "a"}, set()])
    assert [record["label"] for record in learner.history_] == [["a", "b"], []]
    learner.teach([2], FRAME.iloc[[2]]).teach([3], FRAME.iloc[[3], ::-1]).teach(4, Y[4])
    assert learner.classes_.tolist() == [*NAMES, "a", "b"]
    assert_array_equal(learner.labels_[2:, :3], Y[2:5])
    for _ in range(3):
        learner.undo()
    assert learner.predict(X)[:2].tolist() == [[1, 1], [0, 0]]


def test_no_tag_is_an_answer(path):
    learner = start(y=[set(), None, *[np.nan] * 78], journal=path).teach(1, [])
    assert taught(start(journal=path)) == [[], []]
    assert not {0, 1} & set(learner.query(80))
    assert learner.predict(X).shape == learner.predict_proba(X).shape == (80, 0)
    assert learner.results()["label"].tolist() == [[]] * 80


@pytest.mark.parametrize(
    ("rows", "labels", "expected"),
    [
        (0, {"a"}, [["a"]]),
        ([0], ["b", "a", "b"], [["a", "b"]]),
        ([0, 1], [("b", "a"), []], [["a", "b"], []]),
        ([0, 1], pd.Series([["a"], ["b"]]), [["a"], ["b"]]),
        ([0], pd.Series([["a"]]), [["a"]]),
        ([0, 1], np.array([["a"], ["b"]]), [["a"], ["b"]]),
        ([0, 1], [[1], [0, 2]], [[1], [0, 2]]),
        ([0, 1], [{1}, {0, 1}], [[1], [0, 1]]),
        ([0, 1], [[1, 1], [0, 1]], [[0, 1], [1]]),
        ([], [], []),
    ],
)
def test_tags_come_in_any_container(rows, labels, expected):
    assert taught(start().teach(rows, labels)) == expected


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a;b", "c"], "row 0 is 'a;b', where a set of tags is due"),
        ({"a", "b"}, "There are 2 rows"),
        ([{"a"}], "length 1"),
        ([{"a"}, None], "row 1 means unlabelled"),
        ([{"a"}, {1}], "mix text and numbers"),
        ([{"a"}, {" "}], "blank"),
        ([{"a": 1}, {"a": 0}], "a set of tags is due"),
        ([[0, 1], [1, 0]], "could be indicators, or tags"),
        (np.array([0, 1]), "a set of tags is due"),
        (np.array([[0, 1], [-1, -1]]), "row 1 means unlabelled"),
        (np.array([[0, 1], [1, -1]]), "Row 1 has a gap or -1 for the tag 1"),
        (np.array([[0, 1], [0.5, 0]]), "Row 1 has 0.5"),
        (pd.DataFrame({"a": ["yes", "no"]}), "Row 0 has 'yes'"),
        (pd.DataFrame([[0, 1]] * 2, columns=["a", "a"]), "twice"),
    ],
)
def test_bad_tags_are_refused_by_name(labels, message):
    learner = start()
    with pytest.raises(ValueError, match=message):
        learner.teach([0, 1], labels)
    assert (learner.history_, len(learner.classes_)) == ([], 0)


def test_indicators_that_do_not_fit_the_tags_are_refused():
    with pytest.raises(ValueError, match="cannot be matched"):
        start().teach(0, {"a", "b", "c"}).teach(1, Y[1])
    learner = start(y=FRAME)
    with pytest.raises(ValueError, match="cannot be matched"):
        learner.teach(1, Y[1, :2])
    with pytest.raises(ValueError, match="no column for the tag 'never'"):
        learner.teach([1], FRAME.drop(columns="never").iloc[[1]])


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), MultiLabelGRFClassifier()),
        make_pipeline(StandardScaler(), MultiOutputClassifier(LogisticRegression())),
        ClassifierChain(LogisticRegression()),
    ],
)
def test_any_estimator_of_tags_gives_results_and_suspects(estimator):
    learner = start(estimator, classes=NAMES, random_state=0).teach(0, Y[0])
    assert learner.predict(X)[0].tolist() == Y[0].tolist()
    learner.run(Y.__getitem__, 40, batch_size=20, progress=False)
    with pytest.raises(TypeError, match="needs one class for each row"):
        learner.set_params(strategy=UncertaintyQuery()).query()
    assert learner.score(X, Y) > 0.8
    table, rows = learner.results(), learner.labeled_
    assert list(table) == ["label", "source", *(f"probability_{n}" for n in NAMES)]
    assert list(map(set, table["label"][rows])) == [SETS[row] for row in rows]
    assert_array_equal(table.iloc[rows, 2:], Y[rows])
    rest = table[table["source"] == "predicted"]
    assert_allclose(rest.iloc[:, 2:], learner.predict_proba(X)[rest.index])
    clear = rows[np.abs(X[rows]).min(axis=1).argmax()]
    assert learner.teach(clear, (1 - Y[clear]) * [1, 0, 1]).suspects()[0] == clear


def test_rules_comparisons_and_what_cannot_apply():
    rule = StablePredictionsStop(tol=0.1)
    learner = start().run(Y.__getitem__, batch_size=5, stop=rule, progress=False)
    assert learner.stopped_by_ is rule
    assert 10 < len(learner.labeled_) < 70
    for call in lambda: learner.audit(5), lambda: estimate_class_shares(learner):
        with pytest.raises(TypeError, match="sets of tags"):
            call()
    options = {"n_labels": [30], "n_initial": 30, "n_trials": 1, "random_state": 0}
    scores = [
        compare_strategies(
            MultiLabelGRFClassifier(), [RandomQuery()], X, y, progress=False, **options
        )["f1"][0]
        for y in (FRAME, csr_array(Y))
    ]
    assert scores[0] == scores[1] > 0.8


def sheet(labels):
    return pd.DataFrame({"row": range(len(labels)), "label": labels})


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_sheet_tells_no_tag_from_no_answer(tmp_path, suffix):
    cells = ["B; a", "", "-", "a, b,", "None", "x, y; a", "a\nb", "['a']", "[]", "a;A"]
    file = tmp_path / f"batch{suffix}"
    table = sheet(cells)
    (table.to_csv if suffix == ".csv" else table.to_excel)(file, index=False)
    learner = start(classes=["a", "b", "x, y"]).teach_table(file)
    assert learner.labeled_.tolist() == [0, *range(2, 10)]
    both = ["a", "b"]
    assert taught(learner) == [
        both,
        [],
        both,
        [],
        ["a", "x, y"],
        both,
        ["a"],
        [],
        ["a"],
    ]
    assert len(learner.teach_table(file).history_) == 9
    with pytest.warns(UserWarning, match="keep the label.*: 0, 2"):
        learner.teach_table(sheet([[], None, ["a", "b"]]))


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("fees; refnud", "'refnud' of row 1.*Is it 'refund'"),
        ("fees refund", "'fees refund' of row 1"),
        ("-; fees", "neither tags nor"),
        (";", "neither tags nor"),
    ],
)
def test_a_sheets_unknown_tag_is_refused(cell, message):
    learner = start().teach(9, {"fees", "refund"})
    with pytest.raises(ValueError, match=message):
        learner.teach_table(sheet(["fees", cell]))
    assert learner.labeled_.tolist() == [9]


def test_a_sheet_brings_the_first_tags_and_those_that_are_named():
    learner = start().teach_table(sheet(["1,0", "-"]))
    learner.teach_table(sheet(["", "", "2; 1"]), new_classes=[2])
    assert taught(learner) == [[0, 1], [], [1, 2]]
    with pytest.raises(ValueError, match="decimal applies only"):
        learner.teach_table(sheet(["1"]), decimal=",")
