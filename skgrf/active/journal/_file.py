"""Reading a journal, and adding to it so that no acknowledged step can be lost."""

import contextlib
import os
import shutil
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from sklearn.utils import Bunch

from skgrf.active._tasks import Task
from skgrf.active.journal._format import (
    Contents,
    migrated,
    parse,
    step_line,
)
from skgrf.active.journal._lock import Lock
from skgrf.active.ledger._answers import ANSWERS
from skgrf.active.ledger._ledger import Draw, Step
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
        self._lock: Lock | None = None
        self._end = 0, b""  # the size of the whole lines, and their last bytes
        self._version = 1

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    @contextlib.contextmanager
    def opening(self, keys: list | None) -> Iterator[Contents]:
        """Lock and read the file, and keep no claim on it if the block raises."""
        with Lock.turn:
            self._lock = Lock.claim(self.path)
            try:
                file = Path(self.path)
                data = file.read_bytes() if file.exists() else b""
                contents = parse(data, self.path, keys)
                size = len(data) - len(contents.torn)
                self._end = size, data[max(size - _TAIL, 0) : size]
                yield contents
            except BaseException:
                self._lock = None
                raise

    def begin(
        self, contents: Contents, header: Callable[[], bytes], keys: list | None
    ) -> None:
        """Make an opened file ready for steps, once nothing stands against it."""
        if contents.torn:
            _warn_of_torn(contents.torn, self.path)
            os.truncate(self.path, self._end[0])
        if contents.header is None:
            line = header()
            Path(self.path).touch()
            self._append(line)
            _sync_folder(self.path)
        elif keys is not None and contents.keys is None:
            self._migrate(keys, b"")
        if keys is not None:
            self._version = 2
        elif contents.header is not None:
            self._version = contents.header["version"]

    def record(self, step: Step | Draw, keys: list | None, nodes: list | None) -> None:
        """Put `step` on disk, or raise and leave the file as it was."""
        line = step_line(step, keys, nodes)
        with Lock.turn:
            self._lock = Lock.claim(self.path)
            if isinstance(step, Draw) and self._version == 1:
                self._migrate(None, line)
            else:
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

    def _migrate(self, keys: list | None, line: bytes) -> None:
        """Replace the file by its version 2, followed by `line`, in one rename."""
        draft = Path(self.path + ".migrating")
        try:
            with self._at_end() as file, open(draft, "wb", buffering=0) as new:
                shutil.copymode(self.path, draft)
                file.seek(0)
                data = migrated(file.read(), keys) + line
                _write_or_rewind(new, data, 0)
            os.replace(draft, self.path)
        finally:
            draft.unlink(missing_ok=True)
        self._end, self._version = (len(data), data[-_TAIL:]), 2
        _sync_folder(self.path)

    @contextlib.contextmanager
    def _at_end(self) -> Iterator[BinaryIO]:
        try:
            # Opened each time, so that a file that was moved or replaced is noticed.
            with open(self.path, "r+b", buffering=0) as file:
                self._seek_end(file)
                yield file
        except OSError as error:
            error.add_note(
                f"The journal {self.path} could not be written, so the learner has "
                "not taken this step. Mend the cause and repeat the call."
            )
            raise

    def _seek_end(self, file: BinaryIO) -> None:
        size, tail = self._end
        file.seek(size - len(tail))
        if file.read(len(tail) + 1) != tail:
            raise JournalError(
                f"The journal {self.path} has changed since this learner read it, "
                "most likely through another learner. Use that one, or call fit "
                "again to catch up."
            )


def read_journal(path: str | os.PathLike) -> Bunch:
    """Read the labels in a journal, with no pool or model.

    The file is neither locked nor changed, so another process may be writing to it.

    Parameters
    ----------
    path : str or path-like
        The journal.

    Returns
    -------
    journal : sklearn.utils.Bunch
        With ``labeled``, ``labels``, ``skipped`` and ``history``, which are as the
        attributes of `ActiveLearner`, and ``n_rows``, the size of the pool. For a pool
        of node ids, ``nodes`` lists the ids of ``labeled``; otherwise it is None.
        ``task`` is "classification", "regression" or "multilabel". ``classes`` lists
        the classes that have a label, or the tags of the columns of ``labels``.

        A journal that knows rows by id has no row numbers, so ``labeled``,
        ``skipped`` and ``n_rows`` are None. It has ``ids``, which go with ``labels``,
        and ``skipped_ids``. These two are None for any other journal.

    Examples
    --------
    >>> import tempfile
    >>> from skgrf import ActiveLearner, read_journal
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     learner = ActiveLearner(journal=f"{folder}/labels.jsonl")
    ...     learner.fit([[0.0], [1.0], [2.0]]).teach([2, 0], ["b", "a"]).close()
    ...     journal = read_journal(learner.journal)
    >>> journal.labeled.tolist(), journal.labels.tolist()
    ([2, 0], ['b', 'a'])
    """
    contents = parse(Path(path).expanduser().read_bytes(), str(path))
    if contents.torn:
        _warn_of_torn(contents.torn, str(path))
    ledger, nodes, keys = contents.ledger, contents.nodes, contents.keys
    task: Task = (contents.header or {}).get("task", "classification")
    empty = ANSWERS[task].empty(None, ledger.columns)
    answers = empty.changed({**ledger.entries, **ledger.absent})
    journal = Bunch(
        labeled=answers.rows,
        nodes=[nodes.get(row) for row in answers.rows.tolist()] if nodes else None,
        labels=answers.labels,
        skipped=answers.skipped,
        history=ledger.records(keys),
        n_rows=ledger.n_rows,
        ids=None,
        skipped_ids=None,
        task=task,
        classes=answers.classes,
    )
    if keys is not None:
        journal.update(labeled=None, skipped=None, n_rows=None)
        journal.ids = [keys[row] for row in answers.rows]
        journal.skipped_ids = [keys[row] for row in answers.skipped]
    return journal


def _write_or_rewind(file: BinaryIO, line: bytes, size: int) -> None:
    try:
        while line:  # a disk that is filling up takes part of it
            line = line[file.write(line) :]
        os.fsync(file.fileno())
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
            os.fsync(folder)
        finally:
            os.close(folder)


def _warn_of_torn(torn: bytes, path: str) -> None:
    warnings.warn(
        f"The last line of the journal {path} was never finished, and is dropped: "
        f"{torn[:200]!r}. The call that was writing it had not returned, so the row "
        "is still to be labelled.",
        stacklevel=2,
    )
