"""Kills, full disks, Ctrl-C and second writers."""

import contextlib
import errno
import multiprocessing
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from skgrf import read_journal, take_over_journal
from skgrf.exceptions import JournalError
from tests.active.pools import snapshot, start
from tests.active.test_versions import FIXTURES


@pytest.fixture(scope="module")
def writers():
    from tests.active import writers

    return writers


@contextlib.contextmanager
def child(target, path, *arguments):
    """Run `target` in another process, which is killed when the block ends."""
    context = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
    context.set_forkserver_preload([target.__module__])
    ours, theirs = context.Pipe()
    process = context.Process(target=target, args=(path, theirs, *arguments))
    process.start()
    theirs.close()
    try:
        yield ours
    finally:
        process.kill()
        process.join()


@pytest.mark.filterwarnings("ignore:The last line of the journal")
def test_fifty_kills_lose_no_acknowledged_label(writers, path):
    began = time.perf_counter()
    unbroken = writers.open_learner(None)
    unbroken.run(writers.Y.__getitem__, 501, progress=False)
    period = (time.perf_counter() - began) / 500
    order, n_kept, n_cut_short = unbroken.labeled_.tolist(), 0, 0
    for delay in np.random.default_rng(0).uniform(0, 5 * period, 50):
        with child(writers.teach_until_killed, path, 10) as pipe:
            acknowledged = [pipe.recv()]
            time.sleep(delay)
        with pipe, contextlib.suppress(EOFError, ConnectionError):
            while True:
                acknowledged.append(pipe.recv())
        resumed = writers.open_learner(path)
        new, n_kept = resumed.labeled_[n_kept:].tolist(), len(resumed.labeled_)
        # One more may have reached the disk without being acknowledged.
        assert acknowledged in (new, new[:-1])
        assert (resumed.labels_ == writers.Y[resumed.labeled_]).all()
        assert [*resumed.labeled_, *resumed.query()] == order[: n_kept + 1]
        n_cut_short += len(new) < 10
        resumed.close()
    assert n_cut_short


@pytest.mark.filterwarnings("ignore:The last line of the journal")
@pytest.mark.parametrize("task", ["values", "tags"])
def test_kills_lose_no_value_or_tag(writers, path, task):
    for _ in range(3):
        with child(writers.teach_targets_until_killed, path, task) as pipe:
            acknowledged = [pipe.recv() for _ in range(5)]
        with pipe, contextlib.suppress(EOFError, ConnectionError):
            while True:
                acknowledged.append(pipe.recv())
        resumed = writers.open_targets(path, task)
        resumed.close()
        n_kept = len(resumed.labeled_)
        assert n_kept - acknowledged[-1] in (1, 2)
        assert np.array_equal(resumed.labels_, writers.TARGETS[task][1][:n_kept])


@pytest.mark.filterwarnings("ignore:The last line of the journal")
def test_kills_lose_no_vote(writers, path):
    for _ in range(5):
        with child(writers.vote_until_killed, path) as pipe:
            acknowledged = [pipe.recv() for _ in range(7)]
        with pipe, contextlib.suppress(EOFError, ConnectionError):
            while True:
                acknowledged.append(pipe.recv())
        resumed = writers.open_learner(path)
        resumed.close()
        votes = [each for each in resumed.vote_table().to_numpy().ravel() if each]
        assert len(votes) - acknowledged[-1] in (0, 1)
        assert votes == np.resize(writers.Y, len(votes)).tolist()


@pytest.mark.parametrize(("version", "has_ids"), [(1, False), (2, True)])
def test_a_kill_at_any_line_of_a_migration_loses_nothing(
    writers, path, version, has_ids
):
    fixture = FIXTURES / f"version_{version}_grid.jsonl"
    old, outcomes = fixture.read_bytes(), []
    for n_lines in range(1, 100):
        path.write_bytes(old)
        with (
            child(writers.migrate_in_slow_motion, path, has_ids, n_lines) as pipe,
            pipe,
        ):
            if not pipe.recv():
                break
        outcomes.append(path.read_bytes() == old)
        learner = writers.migrate(path, has_ids)
        learner.close()
        assert len(learner.audits_) == version - 1
        assert [(r["action"], r["row"], r["label"]) for r in learner.history_] == [
            (r["action"], r["row"], r["label"]) for r in read_journal(fixture).history
        ]
        assert not list(path.parent.glob("*.migrating"))
    assert set(outcomes) == {True, False}


def test_a_second_process_is_refused_until_the_first_ends(writers, path):
    with child(writers.teach_until_killed, path, 1) as pipe, pipe:
        row, before = pipe.recv(), path.read_bytes()
        with pytest.raises(JournalError, match="open in another process"):
            writers.open_learner(path)
        assert path.read_bytes() == before
        assert read_journal(path).labeled.tolist() == [row]
    assert writers.open_learner(path).labeled_.tolist() == [row]


def test_the_holder_is_named_and_hands_over_only_what_it_offers(writers, path):
    with child(writers.teach_until_killed, path, 1) as pipe, pipe:
        pipe.recv()
        with pytest.raises(JournalError, match="Only a widget hands"):
            take_over_journal(path, timeout=0.5)
    with child(writers.offer_until_killed, path) as pipe, pipe:
        with pytest.raises(JournalError, match=f"process {pipe.recv()} of "):
            writers.open_learner(path)
        take_over_journal(path)
        learner = writers.open_learner(path).teach(2, "dog")
        pipe.send("go on")
        assert f"process {os.getpid()} of " in pipe.recv()
    assert learner.labeled_.tolist()[1:] == [0, 2]
    learner.close()
    assert {file.suffix for file in path.parent.iterdir()} <= {path.suffix, ".lock"}


def test_closing_or_deleting_a_learner_lets_another_process_in(writers, path):
    def ask():
        with child(writers.try_to_open, path) as pipe, pipe:
            return pipe.recv()

    learner = writers.open_learner(path).teach(0, "cat")
    assert "open in another process" in ask()
    learner.close()
    assert ask() == 1
    learner.teach(1, "cat")
    assert "open in another process" in ask()
    del learner
    assert ask() == 2


@contextlib.contextmanager
def full_disk(path, monkeypatch):
    """Let the system take ten more bytes of the file, and then fail."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + 10, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextlib.contextmanager
def failing_sync(path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        yield


@contextlib.contextmanager
def moved_away(path, monkeypatch):
    elsewhere = path.rename(path.with_suffix(".moved"))
    yield
    elsewhere.rename(path)


@pytest.mark.parametrize("fault", [full_disk, failing_sync, moved_away])
@pytest.mark.parametrize(
    "step",
    [lambda a: a.teach(5, "emu"), lambda a: a.skip(5), lambda a: a.undo()],
    ids=["teach", "skip", "undo"],
)
def test_a_failed_write_raises_and_changes_nothing(path, monkeypatch, fault, step):
    learner = start(path).teach([0, 1], ["cat", "dog"])
    before, data = snapshot(learner), path.read_bytes()
    with fault(path, monkeypatch), pytest.raises(OSError, match="not taken this step"):
        step(learner)
    assert (snapshot(learner), path.read_bytes()) == (before, data)
    step(learner)
    assert snapshot(start(path)) == snapshot(learner) != before


def test_a_failed_migration_waits_for_the_next_step(writers, path, monkeypatch):
    path.write_bytes(data := (FIXTURES / "version_1_grid.jsonl").read_bytes())
    with full_disk(path, monkeypatch):
        learner = writers.open_learner(path)
        with pytest.raises(OSError, match="not taken this step"):
            learner.teach(5, "dog")
    assert (learner.labeled_.tolist(), path.read_bytes()) == ([0, 899], data)
    assert not list(path.parent.glob("*.migrating"))
    learner.teach(5, "dog")
    assert b'"version":3' in path.read_bytes()
    assert writers.open_learner(path).history_ == learner.history_


def test_ctrl_c_at_any_line_of_teach_takes_the_label_wholly_or_not_at_all(path):
    def interrupt_at(count):
        def trace(frame, event, argument):
            nonlocal count
            if "skgrf" not in frame.f_globals.get("__name__", ""):
                return None
            count -= event == "line"
            if count == 0:
                sys.settrace(None)
                signal.raise_signal(signal.SIGINT)
            return trace

        return trace

    previous = signal.signal(signal.SIGINT, signal.default_int_handler), sys.gettrace()
    outcomes = set()
    for count in range(1, 10_000):
        path.unlink(missing_ok=True)
        learner = start(path).teach(0, "cat")
        try:
            sys.settrace(interrupt_at(count))
            learner.teach(1, "dog")
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(previous[1])
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
        assert read_journal(path).history == learner.history_
        assert learner.estimator_.classes_.tolist() == learner.labels_.tolist()
        outcomes.add(len(learner.history_))
    signal.signal(signal.SIGINT, previous[0])
    assert outcomes == {1, 2}


def test_threads_take_turns(path):
    learner = start(path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(learner.teach, range(40), ["cat"] * 40))
        list(pool.map(lambda _: learner.undo(), range(10)))
    assert read_journal(path).history == learner.history_
    assert len(learner.labeled_) == 30
