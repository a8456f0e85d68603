"""The widget among several people."""

import numpy as np
import pytest

from skgrf import ActiveLearner, GRFClassifier
from skgrf.notebook import LabelingWidget
from tests.notebook.page import InOrder, Page, start_tagging

X, CLASSES = np.arange(8.0)[:, None], ["cat", "dog"]


@pytest.fixture
def learner():
    return ActiveLearner(GRFClassifier(n_neighbors=2), InOrder()).fit(X)


def open_page(learner, **options):
    return Page(LabelingWidget(learner, classes=CLASSES, **options))


def test_a_persons_answers_are_votes_and_hers_alone_to_see_or_undo(learner):
    learner.teach(range(8), np.repeat(CLASSES, 4), by="bo")
    page = open_page(learner, by="ann", budget=5)
    row = page["row"]
    assert (page["title"], page["has_label"]) == (f"Row {row}", False)
    assert "votes" not in page.view
    assert not page.having("is_suggested")
    assert not page.history()["lines"]
    assert "someone else's" in page.do("undo")["note"]
    other = CLASSES[row < 4]
    page.give(other).do("skip")
    assert page["progress"] == "1 of 5 labelled by ann, 1 skipped"
    assert [line["label"] for line in page.history()["lines"]] == ["(skipped)", other]
    assert learner.disagreements().tolist() == [row]
    assert page.do("undo").do("undo")["row"] == row
    assert learner.vote_table().columns.tolist() == ["bo"]
    page.give(other).do("forget", row=row)
    assert learner.labels_.tolist() == np.repeat(CLASSES, 4).tolist()


def test_the_owner_settles_disagreements_in_the_review(learner):
    for person in "ann", "bo":
        learner.teach(range(8), np.repeat(CLASSES, 4), by=person)
    learner.teach([1, 6], ["dog", "cat"], by="cy").skip(1, by="di")
    first, second = learner.disagreements().tolist()
    page = open_page(learner, mode="review")
    assert (page["row"], page["mark"]) == (first, "the votes differ")
    texts = {1: "ann, bo: cat · cy: dog · di: (skipped)", 6: "ann, bo: dog · cy: cat"}
    assert page["votes"] == texts[first]
    assert page.give(CLASSES[first < 4])["row"] == second
    assert page.do("skip")["row"] not in (first, second)
    assert page["progress"].endswith("2 of 2 disagreements settled")
    assert not len(learner.disagreements())
    results = learner.results().loc[[first, second]]
    assert results["label"].tolist() == [CLASSES[first < 4], CLASSES[second > 3]]
    assert set(results["source"]) == {"taught"}
    assert page.do("undo")["row"] == second


def test_a_person_reviews_only_her_own_votes(learner):
    learner.teach(range(8), np.repeat(CLASSES, 4), by="bo").teach(1, "dog", by="ann")
    page = open_page(learner, by="ann", mode="review")
    assert page["title"] == "Row 1, now labelled dog"
    assert "votes" not in page.view
    assert page.give("cat")["progress"] == "1 of 1 reviewed, 1 changed"
    assert learner.history_[-1]["by"] == "ann"


def test_a_renamed_class_keeps_its_key_and_no_key_undoes_that(learner):
    page = open_page(learner).give("cat").give("dog").add("emu")
    learner.rename_classes({"cat": "tiger", "emu": "bird"})
    page.widget.refresh()
    assert page.look().keys == {"tiger": "1", "dog": "2", "bird": "3"}
    assert "learner.undo()" in page.do("undo")["note"]


def test_each_person_has_her_own_unfinished_sentences():
    learner = start_tagging().teach(2, ["a", None, None], by="ann")
    assert Page(LabelingWidget(learner, by="ann"))["unfinished"] == [2]
    assert Page(LabelingWidget(learner, by="bo"))["unfinished"] == []
