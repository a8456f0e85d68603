"""One writing process for each journal, and handing it over to another."""

import contextlib
import errno
import os
import platform
import sys
import threading
import time
import weakref
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

import psutil
from filelock import FileLock, Timeout

from skgrf._parameters import check_number
from skgrf.exceptions import JournalError

_POLL_SECONDS = 0.2
_NO_LOCKS = errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, errno.ENOSYS


class Lock:
    """A process's claim on a journal, which all its learners share.

    Sharing lets a notebook cell be run again while its old learner is still alive.
    The claim ends on `release`, with the last reference, or with the process.
    """

    _claims: ClassVar[weakref.WeakValueDictionary] = weakref.WeakValueDictionary()
    _on_offer: ClassVar[set[tuple[int, str]]] = set()
    # Held while a file is read or written, so that threads take turns.
    turn: ClassVar[threading.RLock] = threading.RLock()

    def __init__(self, path: str) -> None:
        self._path = path
        # A widget's clicks may be handled in another thread than its cell.
        self._file = FileLock(path + ".lock", timeout=0, thread_local=False)
        self._is_watched = False

    @classmethod
    def claim(cls, path: str) -> "Lock":
        """Return this process's claim on `path`, or raise if another has one."""
        lock = cls._of(path)
        if not lock._acquire(0):
            raise JournalError(
                f"The journal {path} is open in another process{_holder(path)}. If a "
                "widget has it, call skgrf.take_over_journal with its path and try "
                "again. Otherwise call close() on the learner there, or end that "
                "process. To look at the labels meanwhile, use read_journal."
            )
        return lock

    def release(self) -> None:
        """Let other processes have the journal."""
        if self._file.is_locked:
            self._unsign()
            self._file.release()

    @classmethod
    def _of(cls, path: str) -> "Lock":
        key = os.getpid(), path
        return cls._claims.get(key) or cls._claims.setdefault(key, cls(path))

    def _acquire(self, timeout: float) -> bool:
        if not self._file.is_locked:
            try:
                self._file.acquire(timeout)
            except Timeout:
                return False
            except (OSError, NotImplementedError) as error:
                if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
                    raise
                raise JournalError(
                    f"The journal {self._path} is on a file system that cannot lock "
                    f"files, as some network drives cannot ({error}). Two writers "
                    "could then damage it. Keep it on a local disk, and copy it to the "
                    "drive when you stop."
                ) from error
            _remove(self._path + ".wanted")
            _sign(self._path)
            self._unsign = weakref.finalize(self, _unsign, self._path, os.getpid())
        self._watch()
        return True

    def _watch(self) -> None:
        is_offered = (os.getpid(), self._path) in self._on_offer
        if is_offered and self._file.is_locked and not self._is_watched:
            self._is_watched = True
            target, claim = self._release_when_wanted, weakref.ref(self)
            threading.Thread(target=target, args=[claim], daemon=True).start()

    @classmethod
    def _release_when_wanted(cls, claim: "weakref.ref[Lock]") -> None:
        # The reference is weak, so that the claim still ends with its last learner.
        while (lock := claim()) is not None:
            with cls.turn:
                if os.path.exists(lock._path + ".wanted"):
                    lock.release()
                if not lock._file.is_locked:
                    lock._is_watched = False
                    return
            del lock
            time.sleep(_POLL_SECONDS)


def offer_journal(path: str) -> None:
    """From now on, give the journal up between two steps if another process asks."""
    with Lock.turn:
        Lock._on_offer.add((os.getpid(), path))
        Lock._of(path)._watch()


def take_over_journal(path: str | os.PathLike, *, timeout: float = 10.0) -> None:
    """Make a widget in another notebook let go of its journal. Call `fit` next.

    No label is lost, and that widget can take the journal back. If no other process
    holds the journal, nothing happens. A process that has shown no widget for it, such
    as a running script, keeps it.

    Parameters
    ----------
    path : str or path-like
        The journal.
    timeout : float, default=10.0
        How many seconds to wait before raising `JournalError`.

    Examples
    --------
    >>> import tempfile
    >>> from skgrf import ActiveLearner, take_over_journal
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     take_over_journal(path := f"{folder}/labels.jsonl")
    ...     ActiveLearner(journal=path).fit([[0.0], [1.0], [2.0]]).close()
    """
    check_number("timeout", timeout)
    path = str(Path(path).expanduser().resolve())
    with Lock.turn:
        lock = Lock._of(path)
        if lock._file.is_locked or not os.path.exists(path):
            return
        try:
            Path(path + ".wanted").touch()
            is_free = lock._acquire(timeout)
        finally:
            _remove(path + ".wanted")
        lock.release()
    if not is_free:
        raise JournalError(
            f"The journal {path} is still open in another process{_holder(path)}. "
            "Only a widget hands a journal over. Call close() on the learner there, "
            "or end that process."
        )


def _sign(path: str) -> None:
    """Say who has the journal. The lock's own file cannot be read on Windows."""
    # Jupyter's server tells a kernel its notebook, and Voilà its own name.
    program = (
        os.environ.get("JPY_SESSION_NAME")
        or os.environ.get("SERVER_SOFTWARE")
        or os.path.basename(sys.argv[0])
        or "Python"
    )
    text = (
        f"{program}, process {os.getpid()} of {psutil.Process().username()} on "
        f"{platform.node()}, since {datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    )
    _remove(path + ".holder")  # which may be another user's
    with contextlib.suppress(OSError):  # a full disk must not stop the reading
        Path(path + ".holder").write_bytes(text.encode(errors="replace"))


def _unsign(path: str, pid: int) -> None:
    if pid == os.getpid():  # not in a forked child
        _remove(path + ".holder")


def _holder(path: str) -> str:
    try:
        return ": " + Path(path + ".holder").read_bytes().decode(errors="replace")
    except OSError:
        return ""


def _remove(file: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(file)
