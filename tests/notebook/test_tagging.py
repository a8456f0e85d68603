"""Sequences in the widget: word by word, and as spans."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgrf.notebook import LabelingWidget
from skgrf.notebook.widget._sequence_editors import Span, spans_of, write_tags
from tests.notebook.page import Page, labels_of, start_tagging

WORDS = ["Ann", "Lee", "saw", "New", "York"]
TAGS = ["B-PER", "I-PER", "O", "B-LOC", "I-LOC"]


def open_page(classes, journal=None, constraints=None, first=None, suggest=False):
    learner = start_tagging(journal, [5] * 3, constraints)
    if first is not None:
        learner.teach(0, first)
    widget = LabelingWidget(learner, [WORDS] * 3, classes=classes, suggest=suggest)
    return learner, Page(widget).read()


def by_word(**options):
    return open_page(["NOUN", "VERB"], **options)


def by_span(constraints="bio", **options):
    return open_page(["O", "B-PER", "B-LOC"], constraints=constraints, **options)


def test_a_sentence_is_saved_by_enter_alone():
    learner, page = by_word()
    assert page.burst("112")["undo"] == "“saw” tagged VERB"
    assert page.type(["Undo"], "v\nn\n").tags == ["NOUN", "NOUN", "VERB", "NOUN", ""]
    assert "“York” has no tag" in page.type("\n")["error"]
    assert not learner.history_
    page.type(["Escape"], "1\n")
    assert labels_of(learner) == {0: ["NOUN", "NOUN", "VERB", "NOUN", "NOUN"]}
    assert page["undo"].startswith("“Ann Lee saw New York” (row 0)")


@pytest.mark.parametrize("lags", [True, False])
@pytest.mark.parametrize("wrong", ["7", "x"])
def test_no_tag_is_taken_after_a_key_that_has_none(wrong, lags):
    learner, page = by_word()
    page.burst("1", wrong, "211\n", lags=lags).type("11\n")
    assert page.tags == ["NOUN", "", "", "", ""] and not learner.history_
    assert "Esc" in page["error"]
    assert page.type(["Escape"], "2").tags == ["NOUN", "VERB", "", "", ""]


def test_no_tag_is_taken_after_one_that_the_constraints_forbid():
    learner, page = by_word(constraints=[("VERB", "VERB")])
    page.burst("12211\n").type("11")
    assert (
        page["error"]
        == "The rules for tags do not allow VERB at “saw”. Press Esc to go on."
    )
    assert page.tags == ["NOUN", "VERB", "", "", ""] and not learner.history_


def test_constraints_do_not_hinder_retyping_from_the_left():
    first = ["NOUN", "VERB", "NOUN", "NOUN", "NOUN"]
    learner, page = by_word(constraints=[("VERB", "VERB")], first=first)
    assert "VERB at “Lee”" in page.do("open", row=0).type("2\n")["error"]
    page.type(["Escape"], "1\n")
    assert labels_of(learner)[0][:2] == ["VERB", "NOUN"]
    assert page["undo"].endswith("changed: “Ann” to VERB, “Lee” to NOUN")


@pytest.mark.parametrize("lags", [True, False])
def test_keys_left_over_tag_nothing(lags):
    learner, page = by_word()
    assert "more keys than words" in page.burst("1111112\n", lags=lags)["error"]
    assert not learner.history_
    page.type(["Escape"]).read().burst("\n", "2" * 9, lags=lags).type("2")
    assert (labels_of(learner), page.tags) == ({0: ["NOUN"] * 5}, [""] * 5)


def test_a_tag_that_a_word_has_changes_nothing():
    learner, page = by_word(first=["NOUN"] * 5)
    page.do("open", row=0).type("1\n")
    assert (len(learner.history_), page["row"]) == (1, 1)


def test_part_of_a_sentence_is_saved_and_resumed(tmp_path):
    by_word(journal=tmp_path / "j")[1].type("1", ["ArrowRight"], "2").do("save_own")
    learner, page = by_word(journal=tmp_path / "j")
    assert labels_of(learner) == {0: ["NOUN", None, "VERB", None, None]}
    assert (page["row"], page["done"], page["unfinished"]) == (1, 0, [0])
    page.do("open", row=0).type("1").do("select", first=3, last=3, is_resize=False)
    assert page.type("11\n")["done"] == 1


def test_tags_of_one_letter_are_their_own_keys():
    learner, page = open_page(list("HEC"))
    page.burst("hheec\n")
    assert labels_of(learner) == {0: list("HHEEC")}


def test_predicted_tags_stand_until_they_are_corrected_or_left_out():
    learner, page = by_word(first=["NOUN"] * 3 + ["VERB"] * 2, suggest=True)
    guesses = page.tags
    assert all(guesses) and all(word["is_suggested"] for word in page["words"])
    assert not page.type("2")["words"][0]["is_suggested"]
    page.type("\n1").do("save_own")
    assert labels_of(learner)[1] == ["VERB", *guesses[1:]]
    assert labels_of(learner)[2] == ["NOUN", None, None, None, None]


@pytest.mark.parametrize(
    ("constraints", "tags"),
    [
        ("bio", "B-PER B-PER B-LOC I-LOC I-LOC"),
        (None, "B-PER B-PER B-LOC I-LOC I-LOC"),
        ("bioes", "S-PER S-PER B-LOC I-LOC E-LOC"),
    ],
)
def test_spans_are_written_in_the_scheme(constraints, tags):
    learner, page = by_span(constraints)
    page.burst("a1b1ec2\n").type("\n")
    assert labels_of(learner) == {0: tags.split(), 1: ["O"] * 5}


def test_iob1_is_tagged_word_by_word():
    _, page = open_page(None, first=["I-PER", "B-PER", "O", "I-LOC", "I-LOC"])
    assert "has_spans" not in page.view


@pytest.mark.parametrize(
    ("keys", "tags"),
    [
        ("b2", "B-LOC I-LOC O B-LOC I-LOC"),
        (["e", "Backspace"], "B-PER I-PER O O O"),
        (["a", "Shift+ArrowRight"], "B-PER I-PER I-PER B-LOC I-LOC"),
        (["ArrowLeft", "Shift+ArrowLeft"], "B-PER I-PER O B-LOC O"),
        ("ee2", "B-PER I-PER O O B-LOC"),
        ("bd1", "O B-PER I-PER I-PER O"),
        ("d o\n", "B-PER I-PER O O O"),
        ([*"c B-ACT", "ArrowUp", "Enter"], "B-PER I-PER B-ACT B-LOC I-LOC"),
        (["a", "2", "Undo"], " ".join(TAGS)),
    ],
)
def test_a_span_is_retyped_resized_or_removed(keys, tags):
    learner, page = by_span(first=TAGS)
    assert not page.do("open", row=0).type(keys, "\n")["error"]
    assert labels_of(learner) == {0: tags.split()}


@pytest.mark.parametrize("keys", ["1", "c", "ab", "cab1", "acde", "az1", "a I-X\n"])
def test_a_sentence_with_a_doubt_is_not_saved(keys):
    learner, page = by_span()
    assert page.burst(keys, "\n").type("\n")["error"]
    assert not learner.history_ and not any(page.tags)


@pytest.mark.parametrize("lags", [True, False])
@pytest.mark.parametrize("name", ["per", "dloc", "cabloc", "d_loc"])
def test_a_name_typed_without_space_marks_nothing(name, lags):
    learner, page = by_span()
    page.do("select", first=0, last=0, is_resize=False).burst(name, lags=lags)
    assert "press Space first" in page.type("\n\n")["error"]
    assert not learner.history_ and not any(page.tags)


@pytest.mark.parametrize("action", ["skip", "open", "forget"])
def test_leaving_a_sentence_says_that_its_changes_were_not_saved(action):
    _, page = by_span(first=TAGS)
    assert not page.do("open", row=0)["note"]
    assert "were not saved" in page.type("a2").do(action, row=0)["note"]


def test_predicted_entities_come_filled_in_and_unconfirmed():
    learner, page = by_span(first=TAGS, suggest=True)
    (guess,) = learner.predict([learner._session.model.X[1]])
    assert [word.get("is_suggested") for word in page["words"]] == [
        None if tag == "O" else True for tag in guess
    ]
    assert any(page.tags) and 1 not in labels_of(learner)
    page.type("\n")
    assert labels_of(learner)[1] == list(guess)
    assert (
        page.history("ann lee")["lines"][1]["label"] == "PER “Ann Lee”, LOC “New York”"
    )


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.sampled_from("AB"))))
def test_spans_survive_being_written_as_tags(parts):
    spans, end = [], 0
    for gap, extra, name in parts:
        spans.append(Span(end + gap, end + gap + extra, name))
        end += gap + extra + 1
    for scheme in "bio", "bioes":
        assert spans_of(write_tags(spans, end + 1, scheme)) == spans
