from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from scipy import sparse

from skgrf import ActiveLearner, GRFClassifier, StackedGRFClassifier
from skgrf._runtime import _memory, available_memory, require_memory
from skgrf.graph import ExactIndex
from skgrf.linalg.iterative import _solver
from tests.graphs import social_graph

GB = 10**9


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Return a function that writes the cgroup files of a machine with 64 GB free."""
    machine = SimpleNamespace(available=64 * GB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(_memory, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(_memory, "_CGROUP_ROOT", tmp_path)

    def write(own, groups):
        (tmp_path / "own").write_text(own)
        for group, files in groups.items():
            (tmp_path / group).mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                (tmp_path / group / f"memory.{name}").write_text(f"{content}\n")

    return write


def v2(limit, used, cached=0):
    return {"max": limit, "current": used, "stat": f"anon 1\ninactive_file {cached}"}


def v1(limit, used, cached=0):
    stat = f"inactive_file 1\ntotal_inactive_file {cached}"
    return {"limit_in_bytes": limit, "usage_in_bytes": used, "stat": stat}


@pytest.mark.parametrize(
    ("own", "groups", "free"),
    [
        pytest.param("0::/\n", {".": v2(4 * GB, GB)}, 3, id="container"),
        pytest.param("0::/\n", {".": v2("max", GB)}, 64, id="no limit"),
        pytest.param("0::/\n", {".": v2(4 * GB, 4 * GB, 2 * GB)}, 2, id="file cache"),
        pytest.param("0::/\n", {".": v2(GB, 2 * GB)}, 0, id="over the limit"),
        pytest.param(
            "0::/job/step\n",
            {"job": v2(8 * GB, 3 * GB), "job/step": v2("max", GB)},
            5,
            id="limit on a parent",
        ),
        pytest.param(
            "5:cpu,cpuacct:/\n4:memory:/docker/abc\n0::/\n",
            {"memory": v1(4 * GB, 3 * GB, GB)},
            2,
            id="v1 container, which sees its own group as the root",
        ),
        pytest.param("4:memory:/\n", {"memory": v1(2**63, GB)}, 64, id="v1, no limit"),
    ],
)
def test_free_memory_is_the_least_that_any_limit_leaves(system, own, groups, free):
    system(own, groups)
    assert available_memory() == free * GB


def test_without_cgroups_the_machine_is_the_limit(system):
    assert available_memory() == 64 * GB


def test_work_that_fits_the_machine_but_not_the_container_is_refused(system):
    system("0::/\n", {".": v2(4 * GB, GB)})
    require_memory(2 * GB, "This", "Do less.")
    with pytest.raises(MemoryError, match=r"5\.0 GB, and 3\.0 GB are free\. Do less"):
        require_memory(5 * GB, "This", "Do less.")


def test_a_graph_too_large_to_pick_on_is_refused_before_it_is_read(system):
    system("0::/\n", {".": v2(GB // 4, 0)})
    # Reading it would raise a ValueError for the negative weight.
    graph = sparse.coo_array(([-1.0], ([0], [1])), shape=(10**6, 10**6))
    with pytest.raises(MemoryError, match=r"1,000,000 nodes needs at least 0\.5 GB"):
        ActiveLearner(GRFClassifier(graph)).fit([0, 1])


@pytest.mark.parametrize("n_lanes", [1, 4])
def test_short_memory_narrows_the_blocks_and_keeps_the_picks(n_lanes, monkeypatch):
    model = GRFClassifier(social_graph(500), solver="cg")
    expected = ActiveLearner(model).fit(range(500)).query(9)
    monkeypatch.setattr(_solver, "fits_in_memory", lambda n: n < n_lanes * 500 * 50)
    learner = ActiveLearner(model).fit(range(500))
    assert learner.query(9).tolist() == expected.tolist()
    assert learner.estimator_.field_.covariance.solver.block_size == n_lanes


@pytest.fixture
def cap():
    """Let this process have only 1 GB more, as ``ulimit -v`` would."""
    if not psutil.LINUX:
        pytest.skip("only Linux has this limit")
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + GB, before[1]))
    yield
    process.rlimit(psutil.RLIMIT_AS, before)


@pytest.mark.usefixtures("cap")
def test_under_a_cap_a_table_is_refused_before_any_search(monkeypatch):
    monkeypatch.delattr(ExactIndex, "search_own")
    table = np.broadcast_to(np.float32(0), (200_000, 384))
    with pytest.raises(MemoryError, match=r"384 columns needs at least 1\.3 GB"):
        ActiveLearner().fit(table)


@pytest.mark.usefixtures("cap")
@pytest.mark.parametrize("kind", [GRFClassifier, StackedGRFClassifier])
def test_under_a_cap_many_classes_are_refused_before_any_solve(kind, monkeypatch):
    monkeypatch.delattr(_solver.IterativeSolver, "_solve_chunk")
    path = sparse.eye(20_000, k=1) + sparse.eye(20_000, k=-1)
    learner = ActiveLearner(kind(path, solver="cg")).fit(np.arange(20_000))
    learner.teach(np.arange(4000), np.arange(4000) // 2)
    with pytest.raises(MemoryError, match="2,000 classes at 20,000 nodes"):
        learner.predict([0])
    assert len(learner.labeled_) == 4000
