import pytest
from hypothesis import HealthCheck, settings

from skgrf._runtime import _jit

# Seeded, and without deadlines because the first call of a kernel compiles it.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(params=["numpy", "kernels"])
def numpy_or_kernels(request, monkeypatch):
    """Run a test as it is, and again with its small graphs treated as large ones."""
    if request.param == "kernels":
        monkeypatch.setattr(_jit, "SMALL", 0)


@pytest.fixture(autouse=True)
def kernels_with_a_forced_solver(request, monkeypatch):
    """Have a test of "direct" or "cg" use all the kernels, as on a large graph."""
    chosen = getattr(getattr(request.node, "callspec", None), "params", {})
    if any(str(chosen.get(name)) in ("direct", "cg") for name in ("solver", "method")):
        monkeypatch.setattr(_jit, "SMALL", 0)


@pytest.fixture
def path(tmp_path):
    """Return a place for a journal."""
    return tmp_path / "labels.jsonl"
