"""The kernel's side of the widget for numbers, tags and a user's own kind of label."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multioutput import MultiOutputClassifier

from skgrf import ActiveLearner, GRFRegressor, MultiLabelGRFClassifier
from skgrf.notebook import GraphDisplay, LabelingWidget
from tests.active.test_new_kind import RangeRidge
from tests.notebook.page import InOrder, Page, labels_of

X = np.arange(30.0)[:, None]


def start(estimator, **options):
    return ActiveLearner(estimator, InOrder(), **options).fit(X)


def tagging(classes=("fees", "urgent"), **options):
    learner = start(MultiLabelGRFClassifier(), **options)
    return learner, Page(LabelingWidget(learner, classes=classes, suggest=False))


def history(page):
    return [line["label"] for line in page.history()["lines"]]


@pytest.mark.parametrize("estimator", [GRFRegressor(), Ridge()])
def test_numbers_are_taught_corrected_skipped_and_undone(estimator):
    page = Page(LabelingWidget(learner := start(estimator), budget=3))
    assert page.type(" 3,5\n0\n1234.56789\n")["undo"].endswith("labelled 1234.56789")
    assert (page["modes"], page["advice"]) == (
        ["query", "review"],
        "The budget is used up.",
    )
    assert history(page.type(["Skip"])) == ["(skipped)", "1234.56789", "0", "3.5"]
    assert page.do("open", row=1)["title"] == "Row 1, now labelled 0"
    assert page.type("-2\n")["undo"].endswith("(row 1) changed from 0 to -2")
    page.type(["Undo"])
    assert labels_of(learner) == {0: 3.5, 1: 0, 2: 1234.56789}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("-inf", "infinite"),
        ("1e999", "infinite"),
        ("nan", "not a number"),
        ("unsure", "not a number"),
        ("1,234", "could be"),
        ("", "Type the answer"),
    ],
)
def test_what_is_no_number_is_refused_and_handed_back(text, cause):
    page = Page(LabelingWidget(learner := start(GRFRegressor()))).type(text, "\n")
    assert cause in page["error"]
    assert (page["row"], page.text, learner.history_) == (0, text, [])


def test_a_kind_of_the_users_own_is_typed():
    learner = start(RangeRidge())
    page = Page(LabelingWidget(learner)).type("1 to 2\n")
    assert labels_of(learner) == {0: (1, 2)}
    assert history(page) == ["(1.0, 2.0)"]
    assert "Nothing was saved" in page.type("some\n")["error"]


def test_tags_are_saved_together_and_no_tag_is_an_answer():
    learner, page = tagging()
    assert (page.read().burst("121").having("is_on"), learner.history_) == (
        ["urgent"],
        [],
    )
    assert page.type("1\n")["undo"].endswith("labelled fees; urgent")
    assert page.type("\n1", ["Skip"])["progress"] == "2 of 30 labelled, 1 skipped"
    assert page.having("is_on") == []
    assert labels_of(learner) == {0: ["fees", "urgent"], 1: []}
    assert history(page) == ["(skipped)", "no tag", "fees; urgent"]


def test_tags_come_back_to_be_corrected():
    learner, page = tagging()
    page.type("12\n").do("open", row=0)
    assert page.type("1\n")["undo"].endswith("changed from fees; urgent to urgent")
    assert page.type(["Undo"]).having("is_on") == ["fees", "urgent"]
    assert page.type("2")["undo"] == "urgent switched off"
    page.type(["Undo", "Undo"])
    assert (page.having("is_on"), labels_of(learner)) == (["fees", "urgent"], {})


@pytest.mark.parametrize(
    ("keys", "tags"),
    [
        ("fees; urgent\n", ["fees", "urgent"]),
        ("urg\nFees\n", ["fees", "urgent"]),
        ("1fees\n", ["fees"]),
        ("1no tag\n", []),
        ("urg", ["urgent"]),
        ("fees, urgent", ["fees", "urgent"]),
        ("late; fees", ["fees", "late"]),
        ("late", ["late"]),
    ],
)
def test_typed_tags_are_saved(keys, tags):
    learner, page = tagging()
    assert ("the new “late”" in page.type(keys)["save"]) == ("late" in tags)
    page.do("save")
    assert labels_of(learner) == {0: tags}


def test_a_tag_that_is_not_found_holds_up_the_save():
    learner, page = tagging()
    page.read().burst("1late\n\n").type("\n2\n")
    assert (page.text, learner.history_) == ("late2", [])


def test_new_tags_get_keys_that_never_move(tmp_path):
    _, page = tagging(None, journal=tmp_path / "a")
    page.add("urgent").add("typo").add("fees").give("typo")
    assert set(page.keys.values()) == {""}
    keys = page.type("\n").add("card").type("\n").keys
    assert keys == {"fees": "1", "urgent": "2", "card": "3"}
    assert tagging(None, journal=tmp_path / "a")[1].keys == keys


def test_fixed_tags_that_are_numbers():
    page = Page(
        LabelingWidget(learner := start(MultiLabelGRFClassifier(), classes=[0, 1]))
    )
    assert "No tag is called" in page.add("2")["error"]
    page.type(["Escape"], "01\n0\n")
    assert labels_of(learner) == {0: [0, 1], 1: [0]}


@pytest.mark.parametrize(
    "estimator",
    [MultiLabelGRFClassifier(), MultiOutputClassifier(LogisticRegression())],
)
def test_predicted_tags_come_filled_in_and_unconfirmed(estimator):
    learner = start(estimator).teach([3, 4, 28, 29], [{"low"}] * 2 + [{"high"}] * 2)
    page = Page(LabelingWidget(learner))
    assert page.having("is_on") == page.having("is_suggested") == ["low"]
    assert 0 not in labels_of(learner)
    page.type("\n", ["ArrowRight"], "\n\n")
    assert [labels_of(learner)[row] for row in (0, 1)] == [["low"], []]


def test_numbers_and_tags_are_reviewed():
    learner = start(GRFRegressor()).teach(range(12), [*range(5), 500, *range(6, 12)])
    page = Page(LabelingWidget(learner, mode="review"))
    assert page["title"] == "Row 5, now labelled 500"
    assert page.type("5\n", ["Skip"])["progress"] == "2 of 12 reviewed, 1 changed"

    learner = start(MultiLabelGRFClassifier())
    learner.teach(range(12), [{"x1"}] * 5 + [set()] + [{"x1"}] * 6)
    page = Page(LabelingWidget(learner, mode="review"))
    assert (page["title"], page.having("is_on")) == ("Row 5, now labelled no tag", [])
    assert page.type("1\n\n")["progress"] == "2 of 12 reviewed, 1 changed"


def test_what_cannot_apply_says_so():
    with pytest.raises(ValueError, match="classes does not apply to the numbers"):
        LabelingWidget(start(GRFRegressor()), classes=[1, 2])
    for estimator in GRFRegressor(), MultiLabelGRFClassifier():
        with pytest.raises(ValueError, match=r"mode, for .*, must be"):
            LabelingWidget(start(estimator), mode="audit")
        with pytest.raises(TypeError, match="one class"):
            GraphDisplay.from_estimator(start(estimator))
