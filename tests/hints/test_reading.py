"""What counts as a hint, what as a class, and what is refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from skgrf import ActiveLearner, GRFClassifier, GRFRegressor
from tests.hints.data import NAMES, blobs, first, guess

X, Y = blobs(120)
H = guess(Y, 0.7)
SCORES = pd.DataFrame(0.1 + 0.7 * (H[:, None] == NAMES), columns=NAMES)


def fit(y=None, classes=None, **hints):
    return ActiveLearner(GRFClassifier(delta=1), classes=classes).fit(X, y, **hints)


def with_cells(*values):
    return [*values, *H[len(values) :]]


@pytest.mark.parametrize(
    "form", [list, pd.Series, pd.Categorical, pl.Series, pd.DataFrame, pl.DataFrame]
)
def test_every_form_means_the_same(form):
    expected = fit(hints=H).predict_proba(X)
    assert_allclose(fit(hints=form(H.tolist())).predict_proba(X), expected)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, "", "  ", -1, "-1"])
def test_a_gap_is_no_opinion(gap):
    learner = fit(hints=with_cells(*[gap] * 30))
    assert learner.classes_.tolist() == NAMES.tolist()
    assert learner.hint_report()["coverage"].item() == 0.75


def test_gaps_leave_whole_numbers_whole():
    hints = pd.Series(NAMES.searchsorted(H)).mask(np.arange(120) < 5)
    assert fit(hints=hints).classes_.dtype.kind == "i"


def test_minus_one_is_a_class_only_if_it_is_known():
    signs = np.where(H == "cat", 1, -1)
    with pytest.raises(ValueError, match="only -1 and 1"):
        fit(hints=signs)
    assert fit(classes=[-1, 1], hints=signs).hint_report()["coverage"].item() == 1
    assert fit(classes=[0, 1], hints=signs).hint_report()["coverage"].item() < 0.5


def test_stray_spellings_are_the_commonest_or_the_known_one():
    stray, plain = with_cells("Cat", " cat.", "DOG"), with_cells("cat", "cat", "dog")
    assert_allclose(
        fit(hints=stray).predict_proba(X), fit(hints=plain).predict_proba(X)
    )
    y = first(np.char.title(Y), 20)
    assert fit(y, hints=stray).classes_.tolist() == ["Cat", "Dog", "Emu"]
    assert fit(y, hint_scores=SCORES).classes_.tolist() == ["Cat", "Dog", "Emu"]


@pytest.mark.parametrize(
    "text",
    [
        "I'm sorry, but I can't help with that.",
        "I cannot determine the category",
        "As an AI language model, I have no opinion",
        "The text does not name an animal.",
        "Unable to classify",
        "N/A",
        "unknown",
        "**cat**",
        "Answer: cat",
        "cat, dog",
        '["cat", "dog"]',
    ],
)
def test_a_refusal_is_no_class_however_common(text):
    hints = with_cells(*[text] * 60)
    if text == "cat, dog":  # a join of classes that are commoner
        hints = with_cells(*[text] * 9)
    with pytest.warns(UserWarning, match="of the hints name no class"):
        assert fit(hints=hints).classes_.tolist() == NAMES.tolist()
    fit(classes=NAMES, hints=hints)  # which settles it, with no warning


@pytest.mark.parametrize(
    "name", ["unable to verify identity", "Sci/Tech", "U.S. politics", "IT", "none"]
)
def test_an_odd_name_is_still_a_class(name):
    assert name in fit(hints=with_cells(name, name)).classes_


def test_a_name_that_was_ignored_counts_once_it_is_taught():
    with pytest.warns(UserWarning, match="1 of the hints name no class.*'yak'"):
        learner = fit(hints=with_cells("yak"))
    assert learner.hint_report()["coverage"].item() < 1
    assert learner.teach(5, "yak").hint_report()["coverage"].item() == 1


def test_other_names_than_the_classes_are_told():
    with pytest.warns(UserWarning, match="name no class.*'emu'"):
        fit(classes=["cat", "dog"], hints=H)
    with pytest.warns(UserWarning, match="all read as different classes"):
        fit(first(np.char.add(Y, "s"), 20), hints=H)


def test_scores_of_any_unit_and_zero_mean_the_same():
    scores = SCORES + np.random.default_rng(0).normal(size=SCORES.shape)
    expected = fit(hint_scores=scores).predict_proba(X)
    moved = (40 * scores + [5, -300, 0])[NAMES[::-1]]
    assert_allclose(fit(hint_scores=moved).predict_proba(X), expected, atol=1e-9)
    in_polars = pl.DataFrame(moved.to_dict("list"))
    assert_allclose(fit(hint_scores=in_polars).predict_proba(X), expected, atol=1e-9)


def test_a_sure_guess_counts_as_a_hint_and_an_unsure_one_less():
    sure = SCORES.where(SCORES > 0.5) / 0.8 * 100
    expected = fit(hints=H).predict_proba(X)
    assert_allclose(fit(hint_scores=sure).predict_proba(X), expected)
    sure.iloc[0] /= 2
    code = NAMES.searchsorted(H[0])
    assert fit(hint_scores=sure).predict_proba(X)[0, code] < expected[0, code]


BAD = [
    ({"hints": H[1:]}, "X has 120 rows and hints has 119"),
    ({"hint_scores": SCORES[1:]}, "X has 120 rows and hint_scores has 119"),
    ({"hints": "cat"}, "must be a vector"),
    ({"hints": {"llm": H}}, "must be a vector"),
    ({"hints": pd.Series([["cat"]] * 120)}, "is not one class"),
    ({"hints": SCORES}, "Pass scores as hint_scores"),
    ({"hints": NAMES.searchsorted(H)}, "another type than the classes"),
    ({"hints": pd.DataFrame({"llm": H, "rule": H == "cat"})}, "'rule'.*another type"),
    ({"hints": pd.DataFrame(np.c_[H, H], columns=["a", "a"])}, "a name of its own"),
    ({"hints": [None] * 120}, "No hint names a class"),
    ({"hint_scores": SCORES.to_numpy()}, "must be a DataFrame"),
    ({"hint_scores": pd.DataFrame(SCORES.to_numpy())}, "column 0 .* not one of"),
    ({"hint_scores": SCORES.assign(Cat=0.0)}, "name one class"),
    ({"hint_scores": SCORES.assign(cat=H)}, "only numbers"),
    ({"hint_scores": SCORES.assign(cat=-np.inf)}, "infinite"),
    ({"hint_scores": SCORES * np.nan}, "only gaps"),
    ({"hints": pd.Series(H)[::-1]}, "index of hints lists the same rows"),
    ({"hint_scores": SCORES[::-1]}, "index of hint_scores lists the same rows"),
]


@pytest.mark.parametrize(("hints", "message"), BAD)
def test_bad_hints_are_refused_and_change_nothing(hints, message, tmp_path):
    path, frame = tmp_path / "labels.jsonl", pd.DataFrame(X)
    for model in GRFClassifier(), ActiveLearner(GRFClassifier(), journal=path):
        before = model.fit(frame, first(Y, 10)).predict_proba(frame)
        stored = path.exists() and path.read_bytes()
        with pytest.raises((TypeError, ValueError), match=message):
            model.fit(frame, first(Y, 20), **hints)
        assert_allclose(model.predict_proba(frame), before)
    assert path.read_bytes() == stored


def test_text_among_numbers_is_a_refusal_unless_it_is_all_text():
    y, numbers = first(NAMES.searchsorted(Y), 20), NAMES.searchsorted(H).tolist()
    with pytest.warns(UserWarning, match="2 of the hints name no class"):
        assert fit(y, hints=["no", "no", "2", *numbers[3:]]).classes_.tolist() == [
            0,
            1,
            2,
        ]
    with pytest.raises(ValueError, match="another type"):
        fit(y, hints=H)


def test_hints_are_checked_against_the_ids():
    ids = [f"row {k}" for k in range(120)]
    with pytest.raises(ValueError, match="another order"):
        fit(ids=ids, hints=pd.Series(H, ids)[::-1])


def test_an_estimator_that_cannot_take_hints_is_refused():
    from sklearn.naive_bayes import GaussianNB

    for estimator in GaussianNB(), GRFRegressor():
        with pytest.raises(TypeError, match="Hints need a GRFClassifier"):
            ActiveLearner(estimator).fit(X, hints=H)


def test_new_rows_need_the_sources_of_fit():
    learner, new = fit(hints=pd.DataFrame({"a": H, "b": Y}), hint_scores=SCORES), X + 1
    for hints, message in [
        ({"hints": pd.DataFrame({"c": H})}, "no hints from 'c'"),
        ({"hints": H}, "no hints from"),
        ({"hints": np.c_[H, H, H]}, "3 columns, and had 2"),
        ({"hint_scores": SCORES.assign(yak=0)}, "lacked in fit"),
        ({"hint_scores": SCORES[:5]}, "has 5"),
    ]:
        with pytest.raises(ValueError, match=message):
            learner.predict(new, **hints)
    expected = learner.predict_proba(new, hints=np.c_[H, Y])
    by_name = learner.predict_proba(new, hints=pd.DataFrame({"b": Y, "a": H}))
    assert_allclose(by_name, expected)
    with pytest.warns(UserWarning, match="name no class.*'yak'"):
        learner.predict(new, hints=pd.Series(with_cells("yak"), name="a"))
    for model in fit(first(Y, 9)), GRFClassifier().fit(X, first(Y, 9)):
        with pytest.raises(ValueError, match="fit had no hints"):
            model.predict(new, hints=H)
