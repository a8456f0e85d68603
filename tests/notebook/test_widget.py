"""The kernel's side of the widget for classes, given what the browser would send."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from skgrf import ActiveLearner, ActiveSearchQuery, GRFClassifier, RiskReductionStop
from skgrf.notebook import LabelingWidget
from tests.active.pools import Y, start
from tests.notebook.page import InOrder, Page, labels_of

BANK = ["card_arrival", "card_delivery", "passcode_forgotten", "TopUpFailed", "pin"]
LINE = np.arange(30.0)[:, None]


def open_page(learner, *items, **options):
    return Page(LabelingWidget(learner, *items, **options))


def test_label_skip_and_undo():
    page = open_page(learner := start(), classes=["dog", "cat"])
    first = learner.query()[0]
    assert [each["count"] for each in page.type("2")["classes"]] == [0, 1]
    assert labels_of(learner) == {first: "cat"}
    second = learner.query()[0]
    assert page.type(["Skip"])["progress"].endswith("1 skipped")
    assert page.type(["Undo"])["title"].startswith(f"Row {second},")
    assert page.type(["Undo"])["title"].startswith(f"Row {first},")
    assert not page["undo"]


@pytest.mark.parametrize("lags", [True, False])
def test_only_the_first_key_of_a_burst_answers(lags):
    page = open_page(learner := start(), classes=["cat"]).read()
    assert "too soon" in page.burst("1" * 9, gap=0.25, lags=lags)["error"]
    assert len(learner.history_) == 1
    assert not page.type("1")["error"]


def test_one_key_cannot_undo_a_batch():
    page = open_page(learner := start().teach([0, 1], ["cat", "dog"]))
    assert "several rows" in page.type(["Undo"])["note"]
    assert len(learner.labeled_) == 2


def test_undo_names_the_item_before_it_acts():
    page = open_page(learner := start(), ["It barks."] * 40, classes=["cat", "dog"])
    learner.teach(4, "cat").teach(4, "dog")
    step = "“It barks.” (row 4, node 4) changed from cat to dog"
    assert page.type(["Undo"])["undo"] == step
    page.read().burst(["Undo", "Undo"])
    assert labels_of(learner) == {4: "cat"}
    assert page["title"] == "Row 4, node 4, now labelled cat"


@pytest.mark.parametrize(
    ("text", "found", "marked"),
    [
        ("passcode", ["passcode_forgotten"], 1),
        ("Passcode  Forgotten", ["passcode_forgotten"], 1),
        ("passcodeforg", ["passcode_forgotten"], 1),
        ("forg pass", ["passcode_forgotten"], 1),
        ("top up", ["TopUpFailed"], 1),
        (
            "d",
            ["card_delivery", "card_arrival", "passcode_forgotten", "TopUpFailed"],
            1,
        ),
        ("failed", ["TopUpFailed"], 0),
        ("loan", [], 0),
    ],
)
def test_the_finder(text, found, marked):
    page = open_page(learner := start(), classes=BANK).type(text)
    assert (page.names, page.having("is_marked")) == (found, found[:marked])
    page.type("\n")
    assert learner.labels_.tolist() == found[:marked]
    assert marked or (page.text, page["error"][:18]) == (text, "Nothing was saved.")


def test_a_choice_among_several_must_have_been_seen():
    page = open_page(learner := start(), classes=BANK).read()
    assert "Several names match" in page.burst("card\n")["error"]
    page.type(["ArrowDown"], "\n").read().burst("pin\n")
    assert learner.labels_.tolist() == ["card_delivery", "pin"]


@pytest.mark.parametrize(
    ("text", "saved"), [("pass f", ["passcode_forgotten"]), ("loan", [])]
)
def test_the_down_arrow_never_adds_a_class(text, saved):
    open_page(learner := start(), classes=BANK).type(text, ["ArrowDown"], "\n")
    assert learner.labels_.tolist() == saved


def test_an_ignored_key_names_what_was_saved_before_it():
    page = open_page(start(), classes=BANK).read().burst("3ds\n")
    assert "labelled passcode_forgotten. Press Undo" in page["error"]


def test_a_refusal_names_the_button_as_it_reads():
    page = open_page(start().teach(0, "cat"), classes=["cat"], suggest=False)
    assert page.type("\n")["error"].endswith("press Skip.")
    assert page.do("open", row=0).type("\n")["error"].endswith("press Keep.")


def test_a_number_is_not_short_for_another():
    page = open_page(learner := start(), classes=[10, 11]).type("1\n")
    assert not learner.history_
    page.type(["ArrowUp"], "\n11\n")
    assert learner.labels_.tolist() == [1, 11]


def test_new_classes_keep_their_keys_and_are_not_doubled(tmp_path):
    page = open_page(start(tmp_path / "j")).add("dog").add("cat ").add("ant")
    assert not page.type("DOG")["add"]
    keys = page.type("\n").keys
    assert keys == open_page(start(tmp_path / "j")).keys
    assert keys == {"dog": "1", "cat": "2", "ant": "3"}
    assert "joins" in page.add("cat, dog")["error"]


def test_a_misspelt_class_goes_when_it_is_undone():
    page = open_page(start(), classes=["fig"]).add("pera").type(["Undo"]).add("pear")
    assert page.keys == {"fig": "1", "pear": "2"}


@pytest.mark.parametrize(
    ("classes", "keys"),
    [
        (["cat", "dog"], "12"),
        (["unclear", "0", "1", "2"], "-012"),
        ([10, 1, -1], "---"),
        (["cat", "dog", "2fa"], "1-3"),
        (["S", "U", "N"], "123"),
        ({"pear", "fig", "apple"}, "123"),
        (list("abcdefghijk"), "1234567890-"),
    ],
)
def test_the_keys_of_classes(classes, keys):
    found = open_page(start(), classes=classes).keys
    assert "".join(key or "-" for key in found.values()) == keys
    assert not isinstance(classes, set) or list(found) == sorted(classes)


def test_a_key_never_comes_to_mean_another_class():
    page = open_page(start(), classes=["cat", "dog"], suggest=False).add("1")
    assert page.keys == {"cat": "", "dog": "2", "1": "3"}


@pytest.mark.parametrize(
    ("classes", "text", "label"),
    [([], "7", 7), ([], "007", "007"), (["a"], "7", "7"), ([True], "false", False)],
)
def test_the_type_of_a_typed_class(classes, text, label):
    open_page(learner := start(), classes=classes).add(text)
    assert repr(learner.labels_.tolist()) == repr([label])


def test_classes_that_do_not_fit_are_refused():
    assert "whole number" in open_page(start(), classes=[2]).add("cat")["error"]
    with pytest.raises(ValueError, match="numbers"):
        LabelingWidget(start().teach(0, 1), classes=["1"])
    with pytest.raises(ValueError, match="'yes' is not among"):
        LabelingWidget(start(classes=["no"]), classes=["yes"])


def test_fixed_classes_come_in_their_order_and_take_no_other():
    page = open_page(learner := start(classes=["no", "maybe"]))
    assert page.names == ["no", "maybe"]
    assert not page.add("emu")["add"]
    page.type("Maybe\n")
    assert learner.labels_.tolist() == ["maybe"]


@pytest.mark.parametrize("estimator", [GRFClassifier(), LogisticRegression()])
def test_the_likeliest_class_comes_first_and_enter_accepts_it(estimator):
    learner = ActiveLearner(estimator, InOrder()).fit(LINE)
    learner.teach([29, 15, 1], ["high", "mid", "low"])
    page = open_page(learner)
    assert list(page.keys.items()) == [("low", "3"), ("mid", "2"), ("high", "1")]
    assert page.having("is_suggested") == ["low"] and 0 not in labels_of(learner)
    page.type("\n", ["ArrowRight"], "\n")
    assert [labels_of(learner)[row] for row in (0, 2)] == ["low", "mid"]
    page = open_page(learner, suggest=False)
    assert (page.names, page.having("is_suggested")) == (["high", "mid", "low"], [])
    assert "Choose a class" in page.type("\n")["error"]


def test_a_model_that_cannot_predict_yet_suggests_nothing():
    learner = ActiveLearner(KNeighborsClassifier(), InOrder()).fit(LINE)
    page = open_page(learner.teach([1, 29], ["low", "high"]))
    assert (page.having("is_suggested"), page["error"]) == ([], "")


def test_a_failed_write_is_shown_and_the_item_stays(tmp_path):
    page = open_page(start(tmp_path / "j"), classes=["cat"])
    title = page["title"]
    (tmp_path / "j").unlink()
    assert "Nothing was saved. The file" in page.type("1")["error"]
    assert (page["title"], page["done"]) == (title, 0)


def test_a_pick_that_fails_leaves_the_answer_and_a_way_on(monkeypatch):
    page = open_page(learner := start(), classes=["cat"])
    with monkeypatch.context() as patch:
        patch.setattr(ActiveLearner, "query", lambda self: 1 / 0)
        assert page.type("1")["error"].startswith("Your answer was saved.")
    assert (page.type("1\n")["remedy"], len(learner.history_)) == ("Go on", 1)
    assert page.do("switch", mode="query")["row"] == learner.query()[0]


def test_a_change_from_another_cell_is_not_answered_blindly():
    page = open_page(learner := start(), classes=["cat"])
    learner.teach(learner.query(), ["dog"])
    assert "Nothing was saved" in page.type("1")["error"]
    assert "a new item" in page["error"]
    assert (learner.labels_.tolist(), page.names) == (["dog"], ["cat", "dog"])


def test_text_that_was_begun_for_an_overtaken_item_is_not_taken():
    page = open_page(learner := start(), classes=["cat"]).type("c")
    learner.teach(learner.query(), ["dog"])
    assert "a new item" in page.type("at\n")["error"]
    assert learner.labels_.tolist() == ["dog"]
    assert page.type(["Escape"], "cat\n")["done"] == 2


def test_a_widget_that_has_fallen_behind_takes_the_journal_back(tmp_path):
    page = open_page(learner := start(tmp_path / "j"), classes=["cat"])
    start(tmp_path / "j").teach(3, "dog")
    assert page.type("1")["remedy"] == "Take over"
    row = page.do("take_over")["row"]
    page.type("1")
    assert labels_of(start(tmp_path / "j")) == labels_of(learner)
    assert labels_of(learner) == {3: "dog", row: "cat"}


def test_the_end_of_the_pool():
    page = open_page(start().skip(range(39)), classes=["cat"])
    assert page.type("1")["row"] is None
    assert page.type("1\n", ["Skip", "Escape"])["done"] == 1
    assert page.type(["Undo"])["row"] == 39


def test_the_budget_and_the_rules():
    learner = start().teach(range(12), Y[:12])
    page = open_page(learner, budget=14, stop=RiskReductionStop(1, window=1))
    assert "You can stop, says RiskReductionStop" in page.type("1")["advice"]
    assert "budget is used up" in page.type("1")["advice"]
    assert page["row"] is not None


def test_no_accuracy_is_shown_without_random_rows():
    X = np.random.default_rng(0).normal(size=(800, 10))
    radius = np.linalg.norm(X, axis=1)
    y = radius > np.median(radius)
    learner = ActiveLearner(random_state=0).fit(X)
    learner.run(y.__getitem__, 50, batch_size=10, progress=False)
    page = open_page(learner, lambda row: "An item")
    assert "%" not in str(page.view) and "audit" in page["advice"]


def test_the_history_reaches_every_answer():
    learner = start().teach(range(35), Y[:35]).skip(35)
    items = [f"{'Long. ' * 200}Item {chr(200 + k)}!" for k in range(40)]
    page = open_page(learner, items)
    rows = [line["row"] for k in (0, 1) for line in page.history(page=k)["lines"]]
    assert rows == [35, *range(35)]
    assert [line["row"] for line in page.history("skipped")["lines"]] == [35]
    (line,) = page.history(f"ITEM  {chr(215)}")["lines"]
    assert line["row"] == 15 and line["preview"]["text"].endswith(f"Item {chr(215)}!")
    assert page.history("zebra")["note"] == "Nothing found for “zebra”."
    page.do("open", row=7).type(["Skip"]).do("open", row=7).give("dog")
    assert len(learner.history_) == 36
    page.do("open", row=7).give("cat").do("forget", row=8)
    assert (labels_of(learner)[7], 8 in labels_of(learner)) == ("cat", False)
    assert page["row"] == 8


@pytest.mark.parametrize(
    ("target", "classes", "buttons"),
    [
        ("spam", ["ham"], ["ham", "spam"]),
        (1, [False, True], ["False", "True"]),
        ("spam", None, ["spam", "not spam"]),
        (True, None, ["True", "False"]),
        (3, [3], ["3", "0"]),
    ],
)
def test_a_search_counts_its_finds_and_has_a_way_to_say_no(target, classes, buttons):
    learner = ActiveLearner(GRFClassifier(), ActiveSearchQuery(target)).fit(LINE)
    page = open_page(learner, classes=classes)
    assert page.names == buttons
    keys = page.keys
    page.give(buttons[0]).give(buttons[1])
    assert page.type(["Skip"])["found"] == f"{target}: 1 found in 2 labels"
    assert open_page(learner, classes=classes).keys == keys
    learner.set_params(strategy=InOrder())
    page.widget.refresh()
    assert "found" not in page.look().view
