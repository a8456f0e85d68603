"""Figures that could mislead: shares, stopping rules, scores, text and plots."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_equal
from scipy.sparse import csr_array
from sklearn.datasets import make_blobs
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgrf import (
    ActiveLearner,
    ActiveSearchQuery,
    GRFClassifier,
    MultiLabelGRFClassifier,
    RandomQuery,
    RiskReductionStop,
    StablePredictionsStop,
    StackedGRFClassifier,
    estimate_class_shares,
    probability_scorer,
)
from skgrf.exceptions import PoorGraphWarning
from skgrf.model_selection import SemiSupervisedSplit
from skgrf.notebook import SearchDisplay

README = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
X = np.random.default_rng(0).normal(size=(800, 10))
RADII = np.linalg.norm(X, axis=1)
Y = (np.median(RADII) < RADII).astype(int)


def labelled(estimator=None):
    learner = ActiveLearner(estimator or GRFClassifier()).fit(X)
    return learner.run(Y.__getitem__, 50, batch_size=50, progress=False)


def has_no_bounds(shares):
    return np.isnan([shares["lower"], shares["upper"]]).all()


def test_shares_of_features_have_no_bounds_until_an_audit_is_complete():
    learner = labelled()
    assert has_no_bounds(estimate_class_shares(learner))
    assert has_no_bounds(estimate_class_shares(learner.estimator_))
    assert estimate_class_shares(learner)["share"].sum() == pytest.approx(1)
    audit = learner.audit(60, random_state=0)
    learner.teach(audit.rows[:59], Y[audit.rows[:59]])
    assert has_no_bounds(estimate_class_shares(learner))
    learner.teach(audit.rows[59], Y[audit.rows[59]])
    with pytest.warns(UserWarning, match="audit number 2"):
        learner.audit(10, random_state=1)  # an open one does not hide it
    assert_equal(
        estimate_class_shares(learner, confidence=0.8), audit.class_shares(0.8)
    )


def test_the_bounds_hold_where_the_graph_misleads():
    covered = []
    for seed in range(20):
        learner = labelled(GRFClassifier() if seed % 2 else LogisticRegression())
        rows = learner.audit(60, random_state=seed).rows
        shares = estimate_class_shares(learner.teach(rows, Y[rows]))
        covered.append(shares["lower"][0] <= 0.5 <= shares["upper"][0])
    assert np.mean(covered) >= 0.9


def test_an_audit_of_another_pool_gives_no_bounds(tmp_path):
    learner = ActiveLearner(GRFClassifier(), journal=tmp_path / "labels.jsonl")
    learner.fit(X[:100], ids=range(100)).teach(range(20), Y[:20])
    rows = learner.audit(20, random_state=0).rows
    assert not has_no_bounds(estimate_class_shares(learner.teach(rows, Y[rows])))
    assert has_no_bounds(estimate_class_shares(learner.fit(X, ids=range(800))))


@pytest.mark.parametrize("rule", [StablePredictionsStop(), RiskReductionStop()])
def test_a_search_refuses_the_stopping_rules(rule):
    learner = ActiveLearner(GRFClassifier(), ActiveSearchQuery(1)).fit(X)
    with pytest.raises(ValueError, match=r"cannot end a search.*budget"):
        learner.run(Y.__getitem__, 30, stop=rule, progress=False)
    assert not len(learner.labeled_)


def test_a_stopping_rule_does_not_hide_the_estimators_error():
    learner = ActiveLearner(LogisticRegression(C=-1), RandomQuery(), random_state=0)
    with pytest.raises(ValueError, match="'C' parameter"):
        learner.fit(X).run(Y.__getitem__, stop=StablePredictionsStop(), progress=False)


@pytest.mark.parametrize("is_text", [False, True])
def test_a_search_over_77_classes_with_150_labels_has_real_scores(is_text):
    assert "SemiSupervisedSplit(), scoring=probability_scorer" in README
    X, y = make_blobs(770, 20, centers=77, cluster_std=4, random_state=0)
    y = np.char.add("class ", y.astype(str)).astype(object) if is_text else y
    y[150:] = None if is_text else -1
    model = make_pipeline(StandardScaler(), GRFClassifier())
    grid = {"grfclassifier__delta": [1e4, "auto"]}
    search = GridSearchCV(
        model, grid, cv=SemiSupervisedSplit(), scoring=probability_scorer
    ).fit(X, y)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert search.best_index_ == 1
    assert search.best_score_ > -0.8


@given(st.lists(st.integers(-1, 12), min_size=1), st.integers(2, 5))
def test_rare_classes_are_spread_over_the_folds(y, n_splits):
    y = np.r_[y, np.arange(n_splits) + 2]
    tests = [test for _, test in SemiSupervisedSplit(n_splits).split(y, y)]
    assert sorted(np.concatenate(tests)) == np.flatnonzero(y >= 0).tolist()
    counts = np.array([np.bincount(y[test], minlength=13) for test in tests])
    assert len(counts) == n_splits
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@given(
    st.lists(st.sampled_from("abcd"), min_size=1, max_size=9),
    st.lists(st.sampled_from([*"abcd", None]), max_size=9),
)
def test_the_scorer_equals_the_brier_score_over_all_classes(train, test):
    test = [*test, "a"]
    weights = np.arange(len(test)) + 1.0
    model = DummyClassifier().fit(train, train)
    losses = {
        k: sum((train.count(c) / len(train) - (c == label)) ** 2 for c in "abcd")
        for k, label in enumerate(test)
        if label
    }
    expected = np.average(list(losses.values()), weights=weights[list(losses)])
    assert probability_scorer(model, test, test, weights) == pytest.approx(-expected)


@pytest.mark.parametrize(
    ("names", "marker"), [([0, 1, 9], 9), ([-1, 1, None], None), (["a", "b", "?"], "?")]
)
def test_the_scorer_reads_gaps_as_the_estimator_does(names, marker):
    def score(names, marker):
        y = np.array(names, object)[np.where(np.arange(100) % 3, 2, Y[:100])]
        model = make_pipeline(GRFClassifier(missing_label=marker))
        return probability_scorer(model.fit(X[:100], y), X[100:200], y)

    assert score(names, marker) == pytest.approx(score([0, 1, -1], "auto"))


def test_what_the_scorer_refuses():
    model = DummyClassifier().fit(X, Y)
    with pytest.raises(ValueError, match="only numbers or only text"):
        probability_scorer(model, X, Y.astype(str))
    with pytest.raises(ValueError, match="SemiSupervisedSplit"):
        probability_scorer(model, X, np.full(800, -1))


@pytest.mark.parametrize("n_tags", [1, 2, 3])
def test_the_scorer_takes_any_number_of_tags(n_tags):
    pool = X[:120, :3]
    truth = pd.DataFrame(1 * (pool > 0), columns=list("cab")).iloc[:, :n_tags]
    y = truth.mask(truth.index.to_series() >= 60, -1, axis=0)
    model = MultiLabelGRFClassifier(random_state=0).fit(pool, y)
    errors = (model.predict_proba(pool) - truth.to_numpy()) ** 2
    for given_as in truth, truth.iloc[:, ::-1], csr_array(truth.to_numpy()):
        score = probability_scorer(model, pool, given_as)
        assert score == pytest.approx(-errors.sum(axis=1).mean())
    assert probability_scorer(model, pool, y) > -1e-6
    with pytest.raises(ValueError, match="one column for each of the tags"):
        probability_scorer(model, pool, truth.add_prefix("other "))

    options = {"cv": SemiSupervisedSplit(2), "scoring": probability_scorer}
    assert cross_val_score(model, pool, y, **options).min() > -0.15 * n_tags
    stock = MultiOutputClassifier(DummyClassifier()).fit(pool, truth)
    assert_allclose(probability_scorer(stock, pool, truth), -truth.var(ddof=0).sum())


TOPICS = {
    "Chinese": [
        "银行 账户 转账 利息 贷款 余额 存款 密码",
        "天气 下雨 气温 台风 晴朗 多云 寒冷 预报",
        "今天 我们 请问 可以 已经 为什么 这个 还是",
    ],
    "Japanese": [
        "銀行 口座 振込 利息 ローン 残高 預金 カード",
        "天気 大雨 気温 台風 晴れ くもり 寒さ 予報",
        "今日は 私の について ですか します これは まだ から",
    ],
}


@pytest.mark.parametrize("language", TOPICS)
def test_the_recipe_for_text_needs_no_spaces(language):
    *topics, common = (each.split() for each in TOPICS[language])
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    texts = [
        "".join(rng.permutation([*rng.choice(topics[k], 3), *rng.choice(common, 3)]))
        for k in y
    ]
    recipe = re.search(r"make_pipeline\(TfidfVectorizer.*?Classifier\(\)\)", README)[0]
    names = {"StackedGRFClassifier": StackedGRFClassifier}
    learner = ActiveLearner(eval(recipe, globals() | names)).fit(texts)
    learner.run(y.__getitem__, 20, batch_size=10, progress=False)
    assert learner.score(texts, y) > 0.9

    by_words = ActiveLearner(make_pipeline(TfidfVectorizer(), GRFClassifier()))
    for pool in texts, 2 * texts:  # a row's own copy tells nothing about it
        with pytest.warns(PoorGraphWarning, match=r"share no feature.*char_wb"):
            by_words.fit(pool)


def test_a_one_hot_column_gets_no_warning():
    categories = np.arange(300) % 30
    model = GRFClassifier().fit(np.eye(30)[categories], categories % 2)
    assert model.score(np.eye(30), np.arange(30) % 2) == 1


@pytest.mark.parametrize("labels", [[], ["ham"], ["ham", "eggs", "ham"]])
@pytest.mark.parametrize("strategy", [ActiveSearchQuery("spam"), RandomQuery()])
def test_a_search_that_found_nothing_is_a_flat_line(labels, strategy):
    learner = ActiveLearner(GRFClassifier(), strategy).fit(X[:30])
    learner.teach(np.arange(len(labels)), labels)
    target = "spam" if isinstance(strategy, RandomQuery) else None
    display = SearchDisplay.from_learner(learner, target=target, ax=Figure().subplots())
    assert display.line_.get_ydata().tolist() == [0] * (len(labels) + 1)
    ticks = np.r_[display.ax_.get_xticks(), display.ax_.get_yticks()]
    assert (ticks == ticks.round()).all()
