"""Reading a journal, and adding to it so that no acknowledged step can be lost."""

import contextlib
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from skgrf.active.identity import PoolIdentity
from skgrf.active.journal._lines import split, unsealed
from skgrf.active.journal._lock import Lock
from skgrf.active.journal._parsing import Contents, parse, warn_of_torn
from skgrf.active.journal._records import header_line, is_outdated, rewritten, step_line
from skgrf.active.ledger import Event
from skgrf.exceptions import JournalError

# This much of the end of the file, with its size, shows that no one else has written.
_TAIL = 64


class Journal:
    """One learner's place in a journal. It may write only while it is at the end."""

    def __init__(self, path: str | os.PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"journal must be the path of a file, not {path!r}.")
        self.path = str(Path(path).expanduser().resolve())
        if os.path.isdir(self.path):
            raise IsADirectoryError(f"{self.path} is a folder. Name a file in it.")
        self.project = ""  # the key that its sheets carry
        self._lock: Lock | None = None
        self._end = 0, b""  # the size of the whole lines, and their last bytes
        self._replacement = b""  # the whole file, if it is still to be rewritten

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def seed(self, default: int) -> int:
        """Return the stored seed. What is wrong with the file, `opening` reports."""
        with contextlib.suppress(OSError, LookupError, TypeError, ValueError):
            with open(self.path, "rb") as file:
                first = next((line for line in file if split(line)[0]), b"")
            return int(unsealed(split(first)[0][1])["seed"])
        return default

    @contextlib.contextmanager
    def opening(self, keys: list | None) -> Iterator[Contents]:
        """Lock and read the file, and keep no claim on it if the block raises."""
        with Lock.turn:
            self._lock = Lock.claim(self.path)
            try:
                file = Path(self.path)
                yield parse(
                    file.read_bytes() if file.exists() else b"", self.path, keys
                )
            except BaseException:
                self._lock = None
                raise

    def begin(self, contents: Contents, pool: PoolIdentity, tags: tuple) -> None:
        """Make an opened file ready for steps, once nothing stands against it."""
        self.follow(contents)
        if contents.torn:
            warn_of_torn(contents.torn, self.path)
            os.truncate(self.path, self._end[0])
        if contents.header is None:
            self.project = secrets.token_hex(8)
            header = {"project": self.project, "seed": pool.model.seed, "tags": tags}
            line = header_line(header, pool)
            Path(self.path).touch()
            self._append(line)
            _sync_folder(self.path)
        elif is_outdated(contents, pool):
            self._replacement = rewritten(contents, pool)
            # On a full disk the labels can still be read. The next step tries again.
            with contextlib.suppress(OSError):
                self._migrate()

    def read_new(self, keys: list | None) -> Contents | None:
        """Read the file with no lock, if another learner has written to it."""
        with contextlib.suppress(
            OSError
        ):  # what this learner holds is then all there is
            with open(self.path, "rb") as file:
                if self._is_at_end(file):
                    return None
            contents = parse(Path(self.path).read_bytes(), self.path, keys)
            if contents.header and contents.header["project"] == self.project:
                return contents
        return None

    def follow(self, contents: Contents) -> None:
        """Go to the end of what has been read."""
        self._end, self._replacement = (len(contents.data), contents.data[-_TAIL:]), b""
        if contents.header is not None:
            self.project = contents.header["project"]

    def record(self, step: Event, pool: PoolIdentity, keys: list | None) -> None:
        """Put `step` on disk, or raise and leave the file as it was."""
        line = step_line(step, pool, keys)
        with Lock.turn:
            self._lock = Lock.claim(self.path)
            if self._replacement:
                self._migrate()
            self._append(line)

    def close(self) -> None:
        """Let other processes have the journal, until the next step."""
        with Lock.turn:
            if self._lock is not None:
                self._lock.release()
            self._lock = None

    def _append(self, line: bytes) -> None:
        size, tail = self._end
        if size and not tail.endswith(b"\n"):  # the last line is whole but for that
            line = b"\n" + line
        with self._at_end() as file:
            _write_or_rewind(file, line, size)
        self._end = size + len(line), line[-_TAIL:]

    def _migrate(self) -> None:
        """Replace the file in one rename, so that a kill leaves the old or the new."""
        draft, data = Path(self.path + ".migrating"), self._replacement
        try:
            with self._at_end(), open(draft, "wb", buffering=0) as new:
                shutil.copymode(self.path, draft)
                _write_or_rewind(new, data, 0)
            os.replace(draft, self.path)
        finally:
            draft.unlink(missing_ok=True)
        self._end, self._replacement = (len(data), data[-_TAIL:]), b""
        _sync_folder(self.path)

    @contextlib.contextmanager
    def _at_end(self) -> Iterator[BinaryIO]:
        try:
            # Opened each time, so that a file that was moved or replaced is noticed.
            with open(self.path, "r+b", buffering=0) as file:
                if not self._is_at_end(file):
                    raise JournalError(
                        f"The journal {self.path} has changed since this learner read "
                        "it, most likely through another learner. Use that one, or "
                        "call fit again to catch up."
                    )
                yield file
        except OSError as error:
            error.add_note(
                f"The journal {self.path} could not be written, so the learner has "
                "not taken this step. Mend the cause and repeat the call."
            )
            raise

    def _is_at_end(self, file: BinaryIO) -> bool:
        size, tail = self._end
        file.seek(size - len(tail))
        return file.read(len(tail) + 1) == tail


def _write_or_rewind(file: BinaryIO, line: bytes, size: int) -> None:
    try:
        while line:  # a disk that is filling up takes part of it
            line = line[file.write(line) :]
        _sync(file.fileno())
    except BaseException:
        # Should this fail too, the next fit finds a torn line.
        with contextlib.suppress(OSError):
            file.truncate(size)
        raise


def _sync_folder(path: str) -> None:
    """Put a new file's name on disk. Windows and some shares have no such call."""
    with contextlib.suppress(OSError):
        folder = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            _sync(folder)
        finally:
            os.close(folder)


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # where fsync stops at the drive's own cache
        import fcntl

        with contextlib.suppress(OSError):  # network drives have only fsync
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
