"""Sequences in the widget."""

from skgrf.notebook import LabelingWidget
from tests.notebook.page import labels_of, press, shown, start_tagging, type_ahead


def open_widget(journal=None):
    learner = start_tagging(journal)
    return learner, LabelingWidget(learner, [list("xyz")] * 3, classes=["a", "b"])


def tokens(question):
    assert not question["error"]
    return [t["text"] + t["label"] + "?" * t["next"] for t in question["tokens"]]


def test_a_sequence_is_tagged_and_saved_one_position_at_a_time(tmp_path):
    learner, widget = open_widget(tmp_path / "j")
    press(widget, "label", index=0)
    assert tokens(press(widget, "label", index=0)) == ["xa", "ya", "z?"]
    learner, widget = open_widget(tmp_path / "j")
    assert shown(widget)["undo"] == "position 1 of row 0 labelled a"
    assert tokens(press(widget, "undo")) == ["xa", "y?", "z"]
    press(widget, "label", index=1)
    assert tokens(press(widget, "label", index=1)) == ["x?", "y", "z"]
    assert tokens(press(widget, "undo")) == ["xa", "yb", "z?"]
    assert tokens(press(widget, "skip")) == ["x?", "y", "z"]
    assert labels_of(learner) == {0: ["a", "b", None]}
    assert shown(LabelingWidget(learner))["content"][0]["kind"] == "table"


def test_keys_typed_ahead_end_with_their_sequence():
    learner, widget = open_widget()
    assert type_ahead(widget, "abuabuaab")["n_ignored"] == 2
    assert labels_of(learner) == {0: ["a", "a", "a"]}


def test_no_tag_slips_to_the_place_of_a_key_that_failed():
    learner, widget = open_widget()
    question = type_ahead(widget, "avb")
    assert (question["error"], question["n_ignored"]) == ("No class has the key V.", 1)
    assert labels_of(learner) == {0: ["a", None, None]}


def test_a_sequence_that_was_left_is_resumed_whatever_came_after(tmp_path):
    learner, widget = open_widget(tmp_path / "j")
    press(widget, "label", index=0)
    learner.teach([2], [list("bbb")])
    question = shown(open_widget(tmp_path / "j")[1])
    assert (tokens(question), question["done"]) == (["xa", "y?", "z"], 1)


def test_a_skip_is_saved_and_the_sequence_can_be_resumed(tmp_path):
    type_ahead(open_widget(tmp_path / "j")[1], "as")
    _, widget = open_widget(tmp_path / "j")
    question = shown(widget)
    assert (question["row"], question["done"]) == (1, 0)
    assert (question["unfinished"], question["undo"]) == ([0], "row 0 skipped")
    assert tokens(press(widget, "open", row=0)) == ["xa", "y?", "z"]


def test_any_position_can_be_passed_over_or_changed():
    learner, widget = open_widget()
    type_ahead(widget, ["a", "ArrowRight", "a"])
    assert labels_of(learner) == {0: ["a", None, "a"]}
    press(widget, "open", row=0)
    press(widget, "move", position=2)
    assert press(widget, "key", key="b")["undo"].endswith("changed from a to b")
    assert labels_of(learner) == {0: ["a", None, "b"]}


def test_undo_returns_to_a_tag_that_was_given_again():
    learner, widget = open_widget()
    type_ahead(widget, ["a", "a", "ArrowLeft", "a", "u", "b"])
    assert labels_of(learner) == {0: ["a", "b", None]}


def test_a_wrong_key_is_told_of_until_the_person_goes_back_or_leaves():
    learner = start_tagging(lengths=(4, 4, 4))
    widget = LabelingWidget(learner, [list("wxyz")] * 3, classes=["a", "b"])

    def errors(*keys):
        return [press(widget, "key", key=key)["error"] for key in keys]

    wrong = "No class has the key V."
    lasting = "A key gave no tag at “x”. Check the tags from there on."
    assert errors(*"avbvb") == ["", wrong, lasting, f"{wrong} {lasting}", lasting]
    assert errors("ArrowLeft", "v", "u", "a") == ["", wrong, "", ""]
    assert errors(*"va") == [wrong, ""]
    assert shown(widget)["row"] == 1
    errors("v", "a")
    assert type_ahead(widget, "abb")["row"] == 2  # it does not hold up the typing
