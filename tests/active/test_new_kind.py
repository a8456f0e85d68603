"""A fifth kind of label, defined in this file alone: a range of two numbers."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from skgrf import ActiveLearner, GRFRegressor, StablePredictionsStop, read_journal
from skgrf.exceptions import JournalError
from skgrf.labels import LabelKind, Labels


class Ranges(LabelKind):
    name = "ranges"
    description = "ranges of two numbers"

    def read(self, labels, rows, known):
        pairs = [
            (k, e) for k, e in zip(rows.tolist(), labels, strict=True) if e is not None
        ]
        if any(low > high for _, (low, high) in pairs):
            raise ValueError("A range must start with its lower end.")
        return Labels([k for k, _ in pairs], [tuple(map(float, e)) for _, e in pairs])

    def parse(self, value, known):
        low, high = value.split(" to ")
        return float(low), float(high)


class RangeRidge(Ridge):
    label_kind = Ranges()


X = np.random.default_rng(0).normal(size=(50, 2))
Y = np.c_[X[:, 0] - 1, X[:, 0] + 1]


def start(journal=None, y=None):
    return ActiveLearner(RangeRidge(1e-9), journal=journal).fit(X, y)


def test_it_works_in_the_learner():
    learner = start(y=[(Y[0, 0], Y[0, 1])] + [None] * 49)
    learner.run(Y.__getitem__, 12, stop=StablePredictionsStop(), progress=False)
    np.testing.assert_allclose(learner.results()["label"].tolist(), Y, atol=1e-6)
    row = learner.labeled_[5]
    assert learner.teach([row], [(7, 9)]).suspects()[0] == row
    with pytest.raises(ValueError, match="lower end"):
        learner.teach([0], [(2, 1)])


def test_it_works_in_the_journal(path):
    start(path).teach([4, 2], [(1, 2), (0.5, 3)]).teach([4], [(0, 0)]).undo()
    assert start(path).labels_.tolist() == [[1, 2], [0.5, 3]]
    assert read_journal(path).task == "ranges"
    with pytest.raises(JournalError, match="holds ranges of two numbers"):
        ActiveLearner(GRFRegressor(), journal=path).fit(X)


def test_it_works_in_a_sheet(tmp_path):
    learner, file = start(), tmp_path / "batch.csv"
    table = learner.query_table(3)
    table.assign(label=["1 to 2", "", "oops"]).to_csv(file)
    with pytest.raises(ValueError, match=f"The label of row {table['row'][2]}"):
        learner.teach_table(file)
    table.assign(label=["1 to 2", "", "-3 to 4.5"]).to_csv(file)
    assert learner.teach_table(file).labels_.tolist() == [[1, 2], [-3, 4.5]]
