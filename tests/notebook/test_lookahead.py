"""Work in the background changes nothing but the wait."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from IPython.core.events import EventManager, available_events
from sklearn.datasets import make_blobs

from skgrf import (
    ActiveLearner,
    ActiveSearchQuery,
    AdaptiveSigmaQuery,
    Field,
    GRFClassifier,
    RandomQuery,
    StackedGRFClassifier,
    read_journal,
)
from skgrf._runtime import Abandoned, checkpoint, in_background
from skgrf.active import _lookahead
from skgrf.notebook import LabelingWidget
from skgrf.notebook.widget import _widget
from tests.notebook.page import InOrder, Page, shown

X, Y = make_blobs(150, centers=4, cluster_std=3, random_state=0)


@pytest.fixture(autouse=True)
def always_guess_twice(monkeypatch):
    monkeypatch.setattr(_lookahead, "_QUICK_SECONDS", 0)
    monkeypatch.setattr(_lookahead, "_MAX_GUESSES", 2)


@pytest.fixture
def queries(monkeypatch):
    """The learners that had to pick for themselves."""
    calls, query = [], ActiveLearner.query
    monkeypatch.setattr(
        ActiveLearner, "query", lambda me: calls.append(me) or query(me)
    )
    return calls


def press(widget, action, **details):
    return Page(widget).do(action, **details)


def give(widget, label):
    return Page(widget).give(label)


def workers():
    return [each for each in threading.enumerate() if each.name == "skgrf"]


def think():
    for worker in workers():
        worker.join()


def start(estimator=None, journal=None, strategy=None):
    estimator, strategy = (
        estimator or GRFClassifier(),
        strategy or AdaptiveSigmaQuery(2),
    )
    learner = ActiveLearner(estimator, strategy, journal=journal, random_state=0)
    return learner.fit(X).teach(range(8), Y[:8])


def under_way(learner):
    widget = LabelingWidget(learner, classes=range(5))
    give(widget, 0)
    return widget


def ranked(learner, row):
    return np.argsort(-learner.estimator_.field_.probabilities[row], kind="stable")


def steps_in(path):
    return [record | {"time": None} for record in read_journal(path).history]


@pytest.mark.parametrize(
    ("estimator", "script"),
    [
        (GRFClassifier(solver="direct"), "001s30uu1n0c0!0!1!3u0s00"),
        (GRFClassifier(solver="cg"), "001s30uu1n0c0!0!1!3u0s00"),
        (StackedGRFClassifier(), "0103"),
    ],
)
def test_picks_and_journal_equal_a_run_without_it(estimator, script, tmp_path, queries):
    """A digit gives the class of that rank, after a thought unless "!" precedes it."""
    learner, alone = (start(estimator, tmp_path / name) for name in "ab")
    widget, field = LabelingWidget(learner, classes=range(5)), learner.estimator_.field_
    row, n_guessed = alone.query()[0], 0
    for before, key in zip(" " + script, script, strict=False):
        if "!" not in (before, key):
            think()
        assert shown(widget)["row"] == row
        n_queries = queries.count(learner)
        if key == "u":
            press(widget, "undo")
            row = alone.undo()[0]
        elif key == "s":
            press(widget, "skip")
            row = alone.skip(row).query()[0]
        elif key != "!":
            if key == "c":  # a correction
                row = press(widget, "open", row=0)["row"]
            label = ranked(alone, row)[int(key)] if key.isdigit() else 4
            assert not give(widget, label)["error"]
            row = alone.teach(row, label).query()[0]
            n_guessed += queries.count(learner) == n_queries
    assert 2 <= n_guessed < sum(map(str.isdigit, script))
    assert steps_in(tmp_path / "a") == steps_in(tmp_path / "b")
    assert learner.estimator_.field_ is field
    np.testing.assert_allclose(learner.predict_proba(X), alone.predict_proba(X), 1e-7)


@pytest.mark.parametrize("listed", [None, list("abcdefg")])
@pytest.mark.parametrize("solver", ["direct", "cg"])
def test_one_guess_serves_for_any_unseen_class(solver, listed, queries, monkeypatch):
    monkeypatch.setattr(_lookahead, "_MAX_GUESSES", 12)
    model, strategy = GRFClassifier(solver=solver), AdaptiveSigmaQuery(2)
    learner, alone = (
        ActiveLearner(model, strategy, classes=listed).fit(X).teach([0, 1], ["b", "e"])
        for _ in range(2)
    )
    widget = LabelingWidget(learner, classes=list("abcdefg"))
    row = alone.query()[0]
    for label in "cgbadd":
        think()
        give(widget, label)
        row = alone.teach(row, label).query()[0]
        assert shown(widget)["row"] == row
        np.testing.assert_allclose(
            learner.predict_proba(X), alone.predict_proba(X), 1e-6
        )
    assert queries.count(learner) == 2  # guessing starts with the first answer


def test_a_search_is_not_told_of_a_class_without_a_name():
    learner = ActiveLearner(GRFClassifier(), ActiveSearchQuery(4), classes=range(5))
    widget = under_way(learner.fit(X).teach(range(8), Y[:8]))
    think()
    assert give(widget, 4)["row"] == learner.query()[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda learner: learner.set_params(strategy=RandomQuery()),
        lambda learner: learner.skip(learner.query(3)[1:]),
        lambda learner: learner.fit(X[::-1]).teach(range(8), Y[:8]),
    ],
)
def test_a_guess_does_not_outlive_a_change_to_the_learner(change):
    widget = under_way(learner := start())
    think()
    change(learner)
    give(widget, ranked(learner, shown(widget)["row"])[0])
    assert shown(widget)["row"] == learner.query()[0]


@pytest.fixture
def endless(monkeypatch):
    """Make each guess go on until it is abandoned."""

    def step(self, code):
        self.abandon.wait()
        checkpoint()

    monkeypatch.setattr(_lookahead._Guesses, "_step", step)


def test_a_wrong_guess_a_cell_and_closing_end_the_thread(endless, monkeypatch):
    events = EventManager(None, available_events)
    monkeypatch.setattr(_widget, "get_ipython", lambda: SimpleNamespace(events=events))
    widget = under_way(learner := start())
    (first,) = workers()
    give(widget, ranked(learner, shown(widget)["row"])[-1])
    assert not first.is_alive() and len(workers()) == 1
    events.trigger("pre_run_cell", None)
    assert not workers()
    press(widget, "skip")
    assert len(workers()) == 1
    widget.close()
    assert not workers() and len(learner.labeled_) == 10


def test_ctrl_c_during_the_wait_keeps_the_label(endless, monkeypatch, tmp_path):
    def interrupt(self, learner):
        raise KeyboardInterrupt

    widget = under_way(learner := start(journal=tmp_path / "a"))
    with monkeypatch.context() as patch:
        patch.setattr(_lookahead._Guesses, "outcome", interrupt)
        assert "was saved. The work was interrupted" in give(widget, 1)["error"]
    assert not workers()
    assert read_journal(tmp_path / "a").labels.tolist()[8:] == [0, 1]
    assert press(widget, "switch", mode="query")["row"] == learner.query()[0]


def test_a_step_heeds_that_it_is_abandoned():
    learner, abandon = start(), threading.Event()
    abandon.set()
    with pytest.raises(Abandoned), in_background(abandon):
        learner.query()
    assert learner.query() == start().query()


def test_a_guess_that_fails_costs_nothing(monkeypatch):
    monkeypatch.setattr(_lookahead._Guesses, "_step", lambda self, code: 1 / 0)
    widget = under_way(learner := start())
    think()
    question = give(widget, ranked(learner, shown(widget)["row"])[0])
    assert (question["row"], question["error"]) == (learner.query()[0], "")


def test_the_users_own_strategy_never_runs_in_the_background(endless):
    under_way(start(strategy=InOrder()))
    assert not workers()


class MyStrategy(AdaptiveSigmaQuery):
    pass


class MyField(Field):
    pass


class MyClassifier(GRFClassifier):
    def fit_pool(self, X):
        self.field_ = MyField(super().fit_pool(X).graph_)
        return self


def test_subclasses_look_ahead_as_their_parents_do(queries):
    learner = start(MyClassifier(), strategy=MyStrategy(2))
    widget = under_way(learner)
    think()
    n_queries = len(queries)
    row = give(widget, ranked(learner, shown(widget)["row"])[0])["row"]
    assert len(queries) == n_queries
    assert row == start().teach(learner.labeled_, learner.labels_).query()[0]


@pytest.mark.parametrize("part", [MyStrategy, MyField])
def test_a_subclass_can_forbid_it(part, endless, monkeypatch):
    monkeypatch.setattr(part, "allows_lookahead", False)
    under_way(start(MyClassifier(), strategy=MyStrategy(2)))
    assert not workers()
