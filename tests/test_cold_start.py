"""Small pools use no kernel, and others have all of theirs after the first query."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

from skgrf import (
    ActiveLearner,
    ExpectedErrorQuery,
    GRFClassifier,
    MutualInformationQuery,
    SigmaOptimalQuery,
    UncertaintyQuery,
    VOptimalQuery,
)
from skgrf._runtime import _blocks
from skgrf.grf.fields._warm_up import _label_a_path
from skgrf.linalg import IterativeSolver
from skgrf.linalg.direct._solver import DirectSolver
from skgrf.stack.members._forest import compile_kernels
from tests.graphs import core_with_chain
from tests.test_jit import kernels

pytestmark = pytest.mark.filterwarnings("ignore::skgrf.exceptions.UnreachedWarning")

X, Y = load_digits(return_X_y=True)
PAPER = {"delta": 0, "label_noise": 0, "balance": None}


@pytest.fixture
def used(monkeypatch):
    """Yield the set of the kernels called, each with its arguments' types."""
    calls = set()
    for kernel in set(kernels()):
        _record(kernel, calls, monkeypatch)
    _label_a_path.cache_clear()
    compile_kernels.cache_clear()
    IterativeSolver.compile.cache_clear()
    DirectSolver.compile_squares.cache_clear()
    yield calls
    for kernel in set(kernels()):
        kernel._clear()
        for compiled in list(kernel.overloads.values()):
            kernel.add_overload(compiled)


def _record(kernel, calls, monkeypatch):
    # With its table of signatures empty, a kernel asks for code when it is called.
    def compile_for(*args):
        types = tuple(map(kernel.typeof_pyval, args))
        calls.add((kernel.__name__, types))
        return kernel.compile(types)

    kernel._clear()
    monkeypatch.setattr(kernel, "_compile_for_args", compile_for, raising=False)


def go_on(learner, pool, y):
    learner.run(y.__getitem__, 12, progress=False).undo()
    rows = learner.query(4)
    learner.teach(rows, np.arange(4) + 10).forget(rows[:1]).query(3)
    learner.estimator_.leave_one_out()
    learner.estimator_.predict_variance(pool[:3])


@pytest.mark.parametrize(
    "learner",
    [
        ActiveLearner(),
        ActiveLearner(GRFClassifier(**PAPER), SigmaOptimalQuery()),
        ActiveLearner(GRFClassifier("rbf"), ExpectedErrorQuery(2)),
    ],
)
def test_a_small_pool_calls_no_kernel(learner, used):
    go_on(learner.fit(X[:300]), X, Y)
    assert not used


@pytest.mark.parametrize(
    ("route", "settings", "strategy"),
    [
        ("direct", {}, None),
        ("direct", PAPER, SigmaOptimalQuery()),
        ("direct", PAPER, VOptimalQuery()),
        ("direct", {}, MutualInformationQuery()),
        ("direct", {}, ExpectedErrorQuery(2)),
        ("cg", {}, None),
        ("cg", PAPER, SigmaOptimalQuery()),
        ("cg", {}, UncertaintyQuery()),
    ],
)
def test_the_first_query_calls_every_kernel_that_later_steps_do(
    route, settings, strategy, used
):
    model = GRFClassifier(core_with_chain(300, 1800), solver=route, **settings)
    pool = np.arange(2100)
    learner = ActiveLearner(model, strategy, random_state=0).fit(pool)
    learner.query()
    first = used.copy()
    go_on(learner, pool, pool % 3)
    assert first
    assert not used - first


@pytest.mark.parametrize("large", [2050, 20_000])
def test_the_same_holds_for_the_stack(large, used, monkeypatch):
    monkeypatch.setattr(_blocks, "_LARGE", large)
    pool = np.random.default_rng(0).normal(size=(2100, 2))
    learner = ActiveLearner().fit(pool)
    learner.query()
    first = used.copy()
    go_on(learner, pool, np.arange(2100) % 3)
    assert not used - first


@pytest.mark.parametrize("settings", [{}, PAPER])
def test_a_small_pool_gets_the_picks_and_predictions_of_the_kernels(settings):
    small, compiled = (
        ActiveLearner(GRFClassifier(solver=solver, **settings))
        .fit(X)
        .run(Y.__getitem__, 60, batch_size=4, progress=False)
        for solver in ("auto", "direct")
    )
    assert_array_equal(small.labeled_, compiled.labeled_)
    assert_allclose(small.predict_proba(X), compiled.predict_proba(X), atol=1e-9)
