"""Feature dicts in the loop."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skgrf import ActiveLearner, KernelCRF, PerTokenQuery, SigmaOptimalQuery
from skgrf.exceptions import JournalError
from skgrf.notebook import LabelingWidget
from tests.crf.sentences import sentences

X, Y = sentences(14)
X[0][0]["lists"] = {"short", "common"}


def start(pool=X, **options):
    crf = KernelCRF(constraints="bio", tol=1e-10)
    return ActiveLearner(crf, random_state=0, **options).fit(pool)


def test_the_default_is_expected_errors_per_token():
    learner = start().teach(range(5), Y[:5])
    errors = [1 - each.max(axis=1).mean() for each in learner.predict_proba(X[5:])]
    assert isinstance(learner.strategy_, PerTokenQuery)
    assert_allclose(learner.scores()[5:], errors)
    assert learner.query(3)[0] == 5 + np.argmax(errors)


def test_a_batch_passes_over_copies():
    pool = [*X[:5], *[[{"word": "Oslo", "title": True}]] * 3, X[5]]
    learner = start(pool).teach(range(5), Y[:5])
    assert learner.scores()[6] > learner.scores()[8]
    assert learner.query(2).tolist() == [5, 8]


@pytest.mark.parametrize("strategy", [None, SigmaOptimalQuery()])
def test_a_run_from_no_label_with_a_journal(strategy, path):
    pool, tags = [[], *X], [[], *Y]
    learner = start(pool, strategy=strategy, journal=path)
    learner.run(lambda rows: [tags[i] for i in rows], 15, batch_size=5, progress=False)
    assert sorted(learner.labeled_) == list(range(1, 15))
    assert learner.predict(pool) == tags and learner.score(pool, tags) == 1
    assert not learner.estimator_.warm_start
    learner.close()
    resumed = start(pool, journal=path)
    assert_allclose(resumed.estimator_.coef_, learner.estimator_.coef_, atol=1e-3)
    resumed.close()
    with pytest.raises(JournalError, match="different pool"):
        start([[], [{"word": "at"}, *X[0][1:]], *X[1:]], journal=path)


def test_illegal_tags_are_not_taken():
    learner = start()
    with pytest.raises(ValueError, match=r"Sentence 4 .* position 1"):
        learner.teach(4, ["O", "I-LOC", None])
    assert not learner.history_
    assert learner.teach(4, Y[4]).predict([X[0], []]) == [["O"] * 3, []]


def test_a_sheet_and_the_widget():
    learner = start().teach(range(5), Y[:5])
    row = learner.query()[0]
    for items in None, [[token["word"] for token in each] for each in X]:
        assert X[row][0]["word"] in str(LabelingWidget(learner, items).get_state())
    table = learner.query_table(1)
    table["label"] = Y[row]
    assert learner.teach_table(table).labels_[-1].tolist() == Y[row]
