"""KernelCRF in the loop."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skgrf
from skgrf import (
    ActiveLearner,
    GraphExample,
    GraphKernel,
    KernelCRF,
    PositionTransformer,
    StablePredictionsStop,
    UncertaintyQuery,
)
from skgrf.datasets import make_mixture_hmm
from skgrf.exceptions import JournalError

_X, _Y = make_mixture_hmm(16, random_state=0)
X = [x[: 12 + k % 5] for k, x in enumerate(_X)]
Y = [np.array(list("abc"))[y[: len(x)]] for x, y in zip(X, _Y, strict=True)]
CRF = KernelCRF(alpha=0.1, max_cliques=12, random_state=0)
STRATEGIES = [getattr(skgrf, n) for n in skgrf.__all__ if n.endswith("Query")]


def oracle(rows):
    return [Y[row] for row in rows]


def start(model=CRF, pool=X, y=None, **options):
    return ActiveLearner(model, random_state=0, **options).fit(pool, y)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_picks_whole_sequences(strategy):
    strategy = strategy("a") if strategy is skgrf.ActiveSearchQuery else strategy()
    learner = start(strategy=strategy).run(oracle, 6, batch_size=2, progress=False)
    rows = np.sort(learner.labeled_)
    fresh = clone(CRF).fit([X[row] for row in rows], oracle(rows))
    assert len(set(rows)) == 6
    assert_allclose(
        np.vstack(learner.predict_proba(X)), np.vstack(fresh.predict_proba(X))
    )
    assert learner.score(X, Y) == fresh.score(X, Y)
    assert_array_equal(learner.labels_[0], Y[learner.labeled_[0]])


def test_uncertainty_is_the_mean_margin_of_the_positions():
    learner = start(strategy=UncertaintyQuery()).teach(range(5), Y[:5])
    ranked = [np.sort(each) for each in learner.predict_proba(X[5:])]
    margins = [np.mean(each[:, -1] - each[:, -2]) for each in ranked]
    assert_array_equal(learner.query(3), 5 + np.argsort(margins)[:3])


def test_a_table_of_interleaved_sequences_equals_the_list():
    table = pd.concat(pd.DataFrame(x).assign(id=f"s{k}") for k, x in enumerate(X))
    table.columns = table.columns.astype(str)
    order = np.argsort(table.index, kind="stable")
    table, y = table.iloc[order], np.concatenate(Y)[order]
    model = clone(CRF).set_params(sequence_column="id")
    flat = start(model, table, np.where(table["id"] == "s2", y, None))
    listed = start(y=[Y[k] if k == 2 else None for k in range(16)])
    for learner in flat, listed:
        learner.run(oracle, 4, progress=False)
    assert_array_equal(flat.labeled_, listed.labeled_)
    assert_array_equal(flat.predict(table), np.concatenate(listed.predict(X))[order])
    assert flat.score(table, y) == listed.score(X, Y)


@pytest.mark.parametrize(
    ("model", "pool"),
    [
        (make_pipeline(PositionTransformer(StandardScaler()), CRF), X),
        (clone(CRF).set_params(warm_start=True), X),
        (clone(CRF).set_params(kernel=GraphKernel()), X),
        (CRF, [GraphExample(x, [(k, k + 1) for k in range(len(x) - 1)]) for x in X]),
    ],
    ids=["pipeline", "warm", "graph kernel", "graphs"],
)
def test_other_forms(model, pool, path):
    learner = start(model, pool, journal=path)
    learner.run(oracle, 8, batch_size=4, stop=StablePredictionsStop(), progress=False)
    assert learner.score(pool, Y) > 0.7
    assert len(start(journal=path).labeled_) == 8


def test_independent_rows_are_labelled_one_by_one():
    rows, y = np.vstack(X), np.concatenate(Y)
    assert start(pool=rows).run(y.__getitem__, 9, progress=False).labels_.shape == (9,)


def test_minus_one_marks_an_unknown_position():
    half = [np.resize([0, -1, 2, 1], len(y)) for y in Y[:6]]
    taught = start().teach(range(6), half)
    gaps = [[None if label == -1 else label for label in y] for y in half]
    assert taught.classes_.tolist() == [0, 1, 2]
    assert [record["label"] for record in taught.history_] == gaps
    with pytest.warns(UserWarning, match=r"classes=\[-1, 1\]"):
        start().teach(0, [-1, 1] * 6)


def test_one_class_part_of_a_sequence_and_minus_one(path):
    options = {"journal": path, "classes": [-1, 1]}
    learner = start(**options).teach(0, [-1] * 3 + [None] * 9)
    assert learner.predict(X[:2])[1].tolist() == [-1] * 13
    assert learner.predict_proba(X[:2])[1].tolist() == [[1, 0]] * 13
    learner.teach([1], [np.ones(13, int)])
    assert learner.estimator_.classes_.tolist() == [-1, 1]
    assert start(journal=path).history_ == learner.history_
    with pytest.raises(JournalError, match="different pool"):
        start(pool=np.split(np.vstack(X), np.arange(1, 16) * 12), journal=path)


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ([0], [Y[1]], "Row 0 has 12 positions"),
        ([0], "a", "Row 0 has 12 positions"),
        ([0, 1], [Y[0]], "2 rows"),
        ([0], [[None] * 12], "means unlabelled"),
        ([0], [["z"] * 12], "'z' of row 0 is not in classes"),
    ],
)
def test_a_refused_sequence(rows, labels, message):
    learner = start(classes=list("abc"))
    with pytest.raises(ValueError, match=message):
        learner.teach(rows, labels)
    assert not learner.history_


def test_a_spreadsheet_has_a_line_for_each_position():
    learner = start()
    table = learner.query_table(2, [[f"w{k}" for k in range(len(x))] for x in X])
    first, second = learner.query(2)
    table["label"] = [*Y[first], Y[second][0], *[None] * (len(Y[second]) - 1)]
    assert table["item"].tolist()[:2] == ["w0", "w1"]
    learner.teach_table(pd.read_csv(io.StringIO(table.to_csv())))
    assert_array_equal(learner.labels_[0], Y[first])
    assert learner.labels_[1].tolist()[:2] == [Y[second][0], None]
