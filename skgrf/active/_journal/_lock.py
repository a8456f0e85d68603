"""One writing process for each journal."""

import os
import threading
from typing import ClassVar
from weakref import WeakValueDictionary

from filelock import FileLock, Timeout

from skgrf.exceptions import JournalError


class Lock:
    """A process's claim on a journal, which all its learners share.

    Sharing lets a notebook cell be run again while its old learner is still alive.
    The claim ends on `release`, with the last reference, or with the process.
    """

    _claims: ClassVar[WeakValueDictionary] = WeakValueDictionary()
    # Held while a file is read or written, so that threads take turns.
    turn: ClassVar[threading.RLock] = threading.RLock()

    def __init__(self, path: str) -> None:
        # A widget's clicks may be handled in another thread than its cell.
        self._file = FileLock(path + ".lock", timeout=0, thread_local=False)

    @classmethod
    def claim(cls, path: str) -> "Lock":
        """Return this process's claim on `path`, or raise if another has one."""
        key = os.getpid(), path
        lock = cls._claims.get(key) or cls._claims.setdefault(key, cls(path))
        try:
            if not lock._file.is_locked:
                lock._file.acquire()
        except Timeout:
            raise JournalError(
                f"The journal {path} is open in another process, such as another "
                "notebook's kernel. Call close() on the learner there or shut that "
                "kernel down. To look at the labels meanwhile, use read_journal."
            ) from None
        return lock

    def release(self) -> None:
        """Let other processes have the journal."""
        self._file.release()
