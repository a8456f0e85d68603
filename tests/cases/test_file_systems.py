"""Journals on file systems and platforms other than the usual ones."""

import errno
import sys

import pytest

from skgrf.exceptions import JournalError
from tests.active.pools import start

fcntl = pytest.importorskip("fcntl")


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_drive_that_cannot_lock_is_named(path, monkeypatch, code):
    def refuse(*arguments):
        raise OSError(code, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.raises(JournalError, match=r"cannot lock.*local disk"):
        start(path)
    assert not path.exists()


def test_macos_flushes_the_drive_s_cache(path, monkeypatch):
    learner, calls = start(path), []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: calls.append(command))
    monkeypatch.setattr(sys, "platform", "darwin")
    learner.teach(0, "cat")
    assert calls == [51]
