import matplotlib
import matplotlib.pyplot as plt
import pytest

from skgrf.active import stop_lookaheads

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def tidy_up():
    yield
    stop_lookaheads()
    plt.close("all")
