import pytest

from skgrf import ActiveLearner, GRFClassifier
from skgrf._runtime import _progress, checkpoint, in_threads, progress
from tests.graphs import grid_graph


def work():
    with progress("Outer", 2, "step") as advance:
        with progress("Inner", 1, "step") as inner:
            inner(1)
        advance(1)


def test_a_short_step_shows_nothing(capsys):
    work()
    assert not capsys.readouterr().err


def test_a_long_step_shows_its_outermost_bar(capsys, monkeypatch):
    monkeypatch.setattr(_progress, "_DELAY_SECONDS", -1)
    work()
    shown = capsys.readouterr().err
    assert "Outer" in shown
    assert "Inner" not in shown


def test_an_inner_step_brings_up_the_outer_bar_from_any_thread(capsys, monkeypatch):
    monkeypatch.setattr(_progress, "_DELAY_SECONDS", -1)
    with progress("Outer", 2, "step"):
        in_threads(lambda _: checkpoint(), [0, 1], 2)
        assert "0/2" in capsys.readouterr().err


@pytest.mark.parametrize("is_shown", [True, False])
def test_a_run_without_progress_shows_no_bar_at_all(is_shown, capsys, monkeypatch):
    monkeypatch.setattr(_progress, "_DELAY_SECONDS", -1)
    learner = ActiveLearner(GRFClassifier(grid_graph(9), solver="cg")).fit(range(81))
    learner.run(lambda rows: rows % 2, 3, progress=is_shown)
    shown = capsys.readouterr().err
    assert "Searching" in shown if is_shown else not shown


def test_many_short_solves_share_one_bar(capsys, monkeypatch):
    learner = ActiveLearner(GRFClassifier(grid_graph(9), solver="cg")).fit(range(81))
    learner.query()
    monkeypatch.setattr(_progress, "_DELAY_SECONDS", -1)
    learner.teach(range(6), [0, 1] * 3).query()
    assert "Adding labels" in capsys.readouterr().err
    learner.suspects()
    assert "Leaving out" in capsys.readouterr().err
