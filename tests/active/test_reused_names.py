"""Sheets that are out while a class's name passes to another."""

import numpy as np
import pandas as pd
import pytest

from skgrf import ActiveLearner, GRFClassifier

X = np.random.default_rng(0).normal(size=(30, 2))


@pytest.fixture
def learner():
    return ActiveLearner(GRFClassifier()).fit(X).teach([0, 1, 2], list("abc"))


def sheet_of(learner, labels):
    return learner.query_table(3, by="first").assign(label=list(labels))


def votes(learner, sheet):
    return "".join(learner.teach_table(sheet).vote_table()["first"][sheet["row"]])


@pytest.mark.parametrize(
    "names",
    [
        {"a": "x", "b": "a"},
        {"a": "b", "b": "a"},
        {"a": "x", "b": "A"},
        {"a": "B", "b": "A"},
        {"a": "A"},
    ],
    ids=str,
)
@pytest.mark.parametrize("forgotten", [[], [1]])
def test_an_old_sheet_is_renamed_once(learner, names, forgotten):
    sheet = sheet_of(learner, "abc")
    learner.rename_classes(names)
    expected = "".join(names.get(each, each) for each in "abc")
    if "b" in names:
        learner.forget(forgotten)
    assert votes(learner, sheet) == expected


def test_a_line_with_no_key_is_refused_until_its_meaning_is_settled(learner):
    learner.rename_classes({"a": "x", "b": "a"})
    table = pd.DataFrame({"row": [5], "label": ["a"]})
    with pytest.raises(ValueError, match="named another class"):
        learner.teach_table(table)
    assert learner.teach_table(table, new_classes=["a"]).labels_[-1] == "a"


@pytest.mark.parametrize("order", [1, -1])
def test_the_order_of_pasted_sheets_does_not_matter(learner, order):
    old = sheet_of(learner, "abc")
    learner.teach_table(old).forget(old["row"], by="first")
    new = sheet_of(learner, "abc")
    assert new["row"].tolist() == old["row"].tolist()
    assert votes(learner, pd.concat([old, new][::order])) == "abcabc"
