"""Numbers as labels: in the learner, its journal and its sheets."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    GRFRegressor,
    MultiLabelGRFClassifier,
    RandomQuery,
    RiskReductionStop,
    StablePredictionsStop,
    VOptimalQuery,
    compare_strategies,
    estimate_class_shares,
    read_journal,
)
from skgrf.active import session_of
from skgrf.active.journal._lines import sealed, unsealed
from skgrf.exceptions import JournalError
from skgrf.labels import read_number
from tests.active.pools import GRAPH, POOL

X = np.random.default_rng(0).normal(size=(80, 2))
Y = 3 * X[:, 0] + np.sin(X[:, 1])
ROWS = np.arange(20)


def start(estimator=None, y=None, ids=None, **options):
    estimator = GRFRegressor(random_state=0) if estimator is None else estimator
    return ActiveLearner(estimator, **options).fit(X, y, ids=ids)


def test_the_learner_predicts_as_the_estimator_does():
    learner = start().run(Y.__getitem__, 20, batch_size=10, progress=False)
    y = np.full(len(Y), np.nan)
    y[learner.labeled_] = learner.labels_
    direct = GRFRegressor(random_state=0).fit(X, y)
    for each in learner, start(y=y):
        assert_allclose(
            each.predict(X + 0.1, return_std=True), direct.predict(X + 0.1, True), 1e-6
        )
    assert learner.score(X, Y) == pytest.approx(direct.score(X, Y))
    assert learner.score(X, Y) > 0.9
    rest = np.flatnonzero(np.isnan(y))
    assert_allclose(session_of(learner).model.guesses(rest), learner.predict(X[rest]))
    assert not hasattr(learner, "classes_")
    assert not hasattr(learner, "predict_proba")


def test_minus_one_and_zero_are_values():
    learner = start(y=[-1, None, 0, *[np.nan] * 77]).teach(5, -1).teach(6, "3,5")
    assert learner.labeled_.tolist() == [0, 2, 5, 6]
    assert [record["label"] for record in learner.history_] == [-1, 0, -1, 3.5]
    assert {type(record["label"]) for record in learner.history_} == {float}


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (np.inf, "row 4: inf is infinite"),
        (10**400, "row 4"),
        (np.nan, "row 4 means unlabelled"),
        ("", "row 4 means unlabelled"),
        ("tall", "row 4: 'tall' is not a number"),
        (1j, "not a number"),
        ([1, 2], "not a number"),
    ],
)
def test_a_bad_value_is_refused_by_name(label, message):
    learner = start()
    with pytest.raises(ValueError, match=message):
        learner.teach([3, 4], [1.0, label])
    assert not learner.history_


@pytest.mark.parametrize("ids", [None, [f"r{k}" for k in range(80)]])
def test_a_journal_gives_back_the_same_floats(path, ids):
    values = [0.1 + 0.2, 5e-324, -0.0, np.float32(0.1), 3, 1 / 3]
    learner = start(journal=path).teach(range(6), values).skip(7).teach(0, 9).forget(1)
    learner.undo(), learner.undo()
    resumed = start(journal=path, ids=ids)
    assert resumed.labels_.tobytes() == np.array(values, float).tobytes()
    assert read_journal(path).labels.tobytes() == resumed.labels_.tobytes()
    assert read_journal(path).task == "regression"
    assert_array_equal(resumed.query(3), learner.query(3))
    assert json.loads(path.read_text().splitlines()[0])["version"] == 3


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (GRFRegressor(), GRFClassifier(), "holds the numbers of a regression"),
        (GRFClassifier(), GRFRegressor(), "holds classes.*StackedGRFClassifier"),
        (MultiLabelGRFClassifier(), GRFRegressor(), "holds sets of tags"),
    ],
)
def test_a_journal_of_another_task_is_refused(path, first, second, message):
    start(first, journal=path).skip(0)
    before = path.read_bytes()
    with pytest.raises(JournalError, match=message):
        start(second, journal=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("label", ["cat", np.inf, None])
def test_a_journal_with_another_kind_of_label_is_damaged(path, label):
    start(journal=path).teach(0, 1.5)
    header, line = path.read_bytes().splitlines()
    path.write_bytes(header + b"\n" + sealed(unsealed(line) | {"labels": [label]}))
    with pytest.raises(JournalError, match="Line 2"):
        start(journal=path)


@pytest.mark.parametrize(
    ("estimator", "has_std"),
    [
        (make_pipeline(StandardScaler(), GRFRegressor()), True),
        (make_pipeline(StandardScaler(), BayesianRidge()), True),
        (Ridge(), False),
        (GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2), False),
        (FrozenEstimator(Ridge().fit(X, Y)), False),
    ],
)
def test_any_regressor_gives_results_and_suspects(estimator, has_std):
    learner = start(estimator).run(Y.__getitem__, 30, batch_size=30, progress=False)
    assert learner.score(X, Y) > 0.9
    table, taught = learner.results(), learner.labeled_
    assert list(table) == ["label", "source", "std"]
    assert_array_equal(table.loc[taught, ["label", "std"]], np.c_[Y, 0 * Y][taught])
    rest = table[table["source"] == "predicted"]
    assert_allclose(rest["label"], learner.predict(X)[rest.index])
    assert (rest["std"] > 0).all() if has_std else rest["std"].isna().all()
    if not has_std:
        with pytest.raises(TypeError, match="return_std needs"):
            learner.predict(X, return_std=True)
    assert learner.teach(taught[5], Y[taught[5]] + 20).suspects()[0] == taught[5]


def test_a_search_around_the_regressor_picks_on_its_graph():
    search = GridSearchCV(GRFRegressor(GRAPH), {"beta": [1, 2]}, cv=2)
    learner = ActiveLearner(search).fit(POOL).teach(POOL[:8], Y[:8])
    direct = ActiveLearner(GRFRegressor(GRAPH)).fit(POOL).teach(POOL[:8], Y[:8])
    assert_array_equal(learner.query(3), direct.query(3))
    assert_allclose(learner.predict(POOL[:8]), Y[:8])


def test_what_cannot_apply_says_so():
    learner = start().teach(ROWS, Y[ROWS])
    for call in lambda: learner.audit(5), lambda: estimate_class_shares(learner):
        with pytest.raises(TypeError, match="the numbers of a regression"):
            call()
    with pytest.raises(ValueError, match="classes does not apply"):
        start(classes=[1, 2])
    with pytest.raises(ValueError, match="new_classes does not apply"):
        learner.teach_table(learner.query_table(1), new_classes=[1])


@pytest.mark.parametrize("rule", [StablePredictionsStop(), RiskReductionStop(0.5)])
def test_rules_stop_whatever_the_unit(rule):
    runs = [
        start(Ridge()).run(y.__getitem__, batch_size=5, stop=rule, progress=False)
        for y in (Y, 1000 * Y + 5)
    ]
    assert runs[0].stopped_by_ is rule
    assert 10 < len(runs[0].labeled_) == len(runs[1].labeled_) < 70


def test_strategies_are_compared_by_r2():
    y = np.where(np.arange(80) < 70, Y, np.nan)
    table = compare_strategies(
        GRFRegressor(),
        [VOptimalQuery(), RandomQuery()],
        X,
        y,
        n_labels=[15],
        n_trials=1,
        batch_size=15,
        random_state=0,
        progress=False,
    )
    assert list(table) == ["strategy", "n_labels", "r2", "r2_se"]
    assert (table["r2"] > 0.8).all()


@pytest.mark.parametrize(
    ("texts", "number"),
    [
        (
            ["3.5", "3,5", " +3,50 ", "３．５", "35e-1", "3,5E+0", "'3.5", "\u200e3.5"],
            3.5,
        ),
        (["(2.50)", "2,5-"], -2.5),
        (["1,234.5", "1.234,5", "1 234,5", "1\u202f234.5", "1’234.5"], 1234.5),
        (["-1234567", "−1,234,567", "-1.234.567", "-12,34,567"], -1234567),
        (["0,125", ".125", ",125"], 0.125),
        (["1.234"], 1.234),
    ],
)
def test_numbers_are_read_as_people_type_them(texts, number):
    assert [read_number(text) for text in texts] == [number] * len(texts)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["1,234", "-12,500"], "could be"),
        (["inf", "-Infinity", "∞", "1e999"], "infinite"),
        (
            ["", "-", ".", "nan", "3 kg", "5%", "1 2", "1_0", "10²", "1.2.3", "1,2,3"],
            "not a number",
        ),
        (["1,234 567.8", "01.02.2024", "3-4", "e5"], "not a number"),
    ],
)
def test_what_is_not_one_number_is_refused(texts, message):
    for text in texts:
        with pytest.raises(ValueError, match=message):
            read_number(text)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_float_is_read_back_exactly_with_either_mark(number):
    assert read_number(repr(number)) == number
    assert read_number(repr(number).replace(".", ","), ",") == number


def sheet(labels):
    return pd.DataFrame({"row": range(len(labels)), "label": labels})


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        (["2,5", "1,234", "", "-1"], None, [2.5, 1.234, -1]),
        (["2.5", "1.234", "3,5e0"], ".", "row 2: '3,5e0' is not a number with"),
        (["2.5", "1.234"], None, [2.5, 1.234]),
        (["1,000.5", "1,234"], None, [1000.5, 1234]),
        (["1,234", "1.234"], ",", [1.234, 1234]),
        (["1,234", "1.234"], ".", [1234, 1.234]),
        (["850", "1.234"], None, "row 1: '1.234' could be 1.234 or 1234.*decimal="),
        (["2.5", "1,234"], None, "decimal="),
        (["2,5", "2.5", "1.234"], None, "decimal="),
        (["1", "inf"], None, "row 1: 'inf' is infinite"),
        (["1", "=1+1"], None, "row 1: '=1.1' is not a number"),
    ],
)
def test_a_sheets_numbers_are_read_right_or_refused(tmp_path, cells, decimal, values):
    learner, file = start(), tmp_path / "batch.csv"
    sheet(cells).to_csv(file, index=False)
    if isinstance(values, str):
        with pytest.raises(ValueError, match=values):
            learner.teach_table(file, decimal=decimal)
        values = []
    else:
        learner.teach_table(file, decimal=decimal)
    assert learner.labels_.tolist() == values


def test_a_workbooks_numbers_need_no_decimal_mark(tmp_path):
    learner, file = start(), tmp_path / "batch.xlsx"
    sheet([1.234, None, 0]).to_excel(file, index=False)
    assert learner.teach_table(file, decimal=",").labels_.tolist() == [1.234, 0]
    sheet([pd.Timestamp("2024-05-03")]).to_excel(file, index=False)
    with pytest.raises(ValueError, match=r"row 0: .*2024.* is not a number"):
        learner.teach_table(file)


@pytest.mark.parametrize("lines", ["0,3,5\n1,2,5", "0,3\n1,2,5"])
def test_a_decimal_comma_without_quotes_is_refused(tmp_path, lines):
    (tmp_path / "batch.csv").write_text(f"row,label\n{lines}\n")
    with pytest.raises(ValueError, match="needs quotes"):
        start().teach_table(tmp_path / "batch.csv")


def test_a_file_with_semicolons_and_decimal_commas_is_read(tmp_path):
    path = tmp_path / "batch.csv"
    path.write_text("row;Größe;label\r\n3;x;1,5\r\n4;y;-1.234,5\r\n", encoding="cp1252")
    learner = start().teach_table(path, sep=";", encoding="cp1252")
    assert learner.labels_.tolist() == [1.5, -1234.5]


def test_the_table_of_results_is_refused():
    learner = start().teach(ROWS, Y[ROWS])
    with pytest.raises(ValueError, match="accept_predictions"):
        learner.teach_table(learner.results())
