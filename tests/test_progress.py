from skgrf import _progress
from skgrf._progress import progress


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
