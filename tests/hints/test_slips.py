"""Hints as people really save and pass them."""

import io

import numpy as np
import pandas as pd
import pytest

from skgrf import ActiveLearner, StackedGRFClassifier
from skgrf.notebook import LabelingWidget

RNG, NAMES = np.random.default_rng(0), ["ham", "news", "spam"]
CODES = np.arange(60) % 3
X = pd.DataFrame(RNG.normal(size=(60, 2)) + 5 * CODES[:, None])
Y = np.array(NAMES)[CODES]
SKEWED = pd.DataFrame(RNG.dirichlet([20, 1, 1], 60), columns=NAMES)


def predicted(**hints):
    return ActiveLearner().fit(X, **hints).predict(X).tolist()


def saved(table):
    return pd.read_csv(io.StringIO(table.to_csv()))


@pytest.mark.parametrize(
    "scores",
    [
        SKEWED.mul(np.r_[1.3, np.ones(59)], axis=0),
        SKEWED.round(1),
        100 * SKEWED,
        np.log(SKEWED),
        saved(SKEWED),
    ],
    ids=["stray", "rounded", "percentages", "logarithms", "saved index"],
)
def test_probabilities_are_known_in_any_form(scores):
    assert predicted(hint_scores=scores) == ["ham"] * 60


def test_a_row_of_zeros_is_no_opinion():
    zeros = SKEWED.mul(np.arange(60) > 9, axis=0)
    assert predicted(hint_scores=zeros) == predicted(hint_scores=zeros.mask(zeros == 0))
    assert predicted(hint_scores=zeros)[10:] == ["ham"] * 50


def test_a_saved_index_is_no_source():
    assert predicted(hints=saved(pd.Series(CODES))) == CODES.tolist()


@pytest.mark.parametrize("text", ["REFUSED", "error", "None", "<NA>", "-", "'spam'"])
def test_a_failed_call_is_no_class(text):
    with pytest.warns(UserWarning, match="no opinion"):
        learner = ActiveLearner().fit(X, hints=[text] * 6 + Y[6:].tolist())
    assert learner.classes_.tolist() == NAMES


def test_shuffled_hints_are_noticed_with_ids_as_text_or_one_wrong():
    hints = pd.Series(Y).sample(frac=1, random_state=0)
    for slip in hints.rename(str), hints.rename({3: 99}):
        with pytest.raises(ValueError, match="another order"):
            predicted(hints=slip)


def test_a_boolean_rule_is_not_the_classes_0_and_1():
    with pytest.raises(ValueError, match="another type"):
        ActiveLearner(classes=[0, 1, 2]).fit(X, hints=CODES == 2)


def test_the_widget_offers_a_class_once_however_the_hints_spell_it():
    learner = ActiveLearner().fit(X, hints=np.char.upper(Y))
    listed = LabelingWidget(learner, classes=NAMES)._controller._listed
    assert listed == learner.classes_.tolist()


def test_a_learner_scores_new_rows_with_their_hints():
    learner, new = ActiveLearner().fit(X, hints=Y), X + 2.5
    assert learner.score(new, Y, hints=Y) > learner.score(new, Y)


@pytest.mark.parametrize("key", ["Spam", 1])
def test_a_learner_warns_of_a_wrong_key_in_class_weight(key):
    learner = ActiveLearner(StackedGRFClassifier(class_weight={key: 10})).fit(X)
    with pytest.warns(UserWarning, match="does nothing"):
        learner.teach(range(9), Y[:9]).predict(X)
