import pytest

from skgrf._warnings import warn


def test_a_warning_points_past_the_frames_of_the_package():
    inside = {"__name__": "skgrf.module", "warn": warn}
    exec("def inner(): warn('Look.', FutureWarning)\ndef outer(): inner()", inside)
    with pytest.warns(FutureWarning, match="Look") as caught:
        inside["outer"]()
    assert caught[0].filename == __file__
