"""Changing the labels: checked first, then put on disk, then given to the model."""

import copy
import os
import threading
import warnings
from dataclasses import replace
from typing import Any

from skgrf._frames import warn_of_other_order
from skgrf._runtime import interrupts_deferred
from skgrf._typing import Ints
from skgrf._values import show
from skgrf.active._lessons import Lesson
from skgrf.active._tasks import ESTIMATORS, LABELS
from skgrf.active.adapters import Model
from skgrf.active.identity._ids import check_ids, warn_of_retyped
from skgrf.active.journal import Journal, difference, fingerprint, header_line
from skgrf.active.ledger._answers import ANSWERS, Answers
from skgrf.active.ledger._cache import Tally, Update
from skgrf.active.ledger._ledger import Draw, Ledger, Step, plain
from skgrf.exceptions import JournalError

# Jupyter may handle a widget's click in one thread while a cell runs in another.
_ONE_STEP_AT_A_TIME = threading.RLock()


class Session:
    """A model, the steps taken so far, and the journal that keeps them."""

    def __init__(self, model: Model, classes: Any, ids: Any = None) -> None:
        self.model = model
        self.ledger = Ledger(model.n_rows)
        self.ids: list | None = None  # the user's, one for each row of the pool
        # The same as the journal stores them, and then those that have left the pool.
        self.keys: list | None = None
        if ids is not None:
            self.ids, self.keys = check_ids(ids, model.n_rows)
            warn_of_other_order("ids", ids, model.X)
        self._empty = ANSWERS[model.task].empty(classes, model.trained_classes)
        self._tally = Tally(self._empty)
        # What needs no label, whatever is undone: such as the tags of `fit`'s y.
        self._columns = self._empty.known
        self.journal: Journal | None = None
        model.follow(self._tally)

    @property
    def answers(self) -> Answers:
        """The labels and skips as they stand."""
        return self._tally.answers

    def teach(self, rows: Ints, labels: Any) -> None:
        """Read labels as a user gives them, and take them as one step."""
        with interrupts_deferred(), _ONE_STEP_AT_A_TIME:
            self.take("teach", *self.model.read_labels(labels, rows))

    def take(
        self,
        action: str,
        rows: list[int],
        labels: list | None = None,
        columns: tuple = (),
    ) -> None:
        """Take a step wholly, or raise and change nothing."""
        with interrupts_deferred(), _ONE_STEP_AT_A_TIME:
            if rows:
                self._commit(*self._prepare(action, rows, labels, columns))

    def undo(self) -> list[int]:
        """Take back the last step that stands, and return its rows in the pool."""
        with interrupts_deferred(), _ONE_STEP_AT_A_TIME:
            rows = self.ledger.last_rows
            absent = [row for row in rows if row >= self.model.n_rows]
            if absent and self.keys:
                warnings.warn(
                    f"The step that is undone includes {len(absent)} ids that are not "
                    f"in the pool now, such as {self.keys[absent[0]]!r}. It is taken "
                    "back for them too.",
                    stacklevel=3,
                )
            self.take("undo", rows)
        return [row for row in rows if row < self.model.n_rows]

    def freeze(
        self, rows: Ints, classes: list, predictions: Ints, sample: Ints
    ) -> Draw:
        """Start an audit, or raise and change nothing."""
        with interrupts_deferred(), _ONE_STEP_AT_A_TIME:
            draw = Draw(self.ledger.n_steps, rows, classes, predictions, sample)
            if self.journal is not None:
                self.journal.record(draw, self.keys, None)
            self.ledger.take(draw)
        return draw

    def start(self, y: Any) -> None:
        """Take the labels of `y` that the journal, if any, has never heard of."""
        self.take("teach", *self._news(y))

    def resume(self, path: str | os.PathLike, y: Any, keep_seed: bool) -> None:
        """Play the journal at `path`, or create it. A refusal leaves it untouched."""
        model, journal = self.model, Journal(path)
        with journal.opening(self.keys) as contents:
            if contents.header is not None:
                self._check_task(contents.header, journal.path)
                self._check_pool(contents.header, journal.path)
                model.seed = model.seed if keep_seed else contents.header["seed"]
                self.ledger = contents.ledger
            if contents.keys is not None:
                self.keys = contents.keys
                warn_of_retyped(self.keys, model.n_rows)
            self._tally = tally = Tally(self._empty)
            known = self._known(self.ledger.columns)
            tally.commit(tally.prepare(dict(self.ledger.entries), {}, known))
            model.follow(tally)
            news = self._news(y)
            if contents.header is None:
                self.ledger = Ledger(
                    model.n_rows, tally.known if model.task == "multilabel" else ()
                )
            first = self._prepare("teach", *news) if news.rows else None
            journal.begin(contents, self._header, self.keys)
            self.journal = journal
            if first is not None:
                self._commit(*first)

    def catch_up(self) -> None:
        """Play the journal again, with the steps that others have added to it."""
        assert self.journal is not None
        with interrupts_deferred(), _ONE_STEP_AT_A_TIME:
            resumed = copy.copy(self)
            resumed.keys = self.keys and self.keys[: self.model.n_rows]
            resumed.resume(self.journal.path, None, keep_seed=True)
            vars(self).update(vars(resumed))

    def _prepare(
        self, action: str, rows: list[int], labels: list | None, columns: tuple = ()
    ) -> tuple[Step, Update]:
        model, ledger = self.model, self.ledger
        takes_lists = model.lengths is not None or model.task == "multilabel"
        if not takes_lists and list in map(type, labels or []):
            raise ValueError(
                "Unknown label type: list. Give each row one class. To label "
                "sequences, use a KernelCRF as the estimator, and for several tags a "
                "MultiLabelGRFClassifier."
            )
        step = ledger.propose(action, rows, labels)
        if action == "teach" and model.task == "multilabel":
            columns = self._known(ledger.columns + columns)
            step = replace(step, columns=None if columns == ledger.columns else columns)
        known = self._known(ledger.columns_after(step))
        return step, self._tally.prepare(ledger.changes(step), ledger.entries, known)

    def _known(self, columns: tuple) -> tuple:
        """Return the classes that need no label, given the ledger's `columns`."""
        if self._empty.fixed or not columns:
            return self._columns
        return tuple(dict.fromkeys(self._columns + columns))

    def _commit(self, step: Step, update: Update) -> None:
        if self.journal is not None:
            self.journal.record(step, self.keys, self._nodes_of(step.rows))
        self.ledger.take(step)
        self._tally.commit(update)
        self.model.follow(self._tally)

    def _nodes_of(self, rows: list[int]) -> list | None:
        network = self.model.network
        if network is None or max(rows) >= self.model.n_rows:
            return None
        return list(network.nodes[self.model.nodes[rows]])

    def fingerprint(self) -> dict[str, Any]:
        """Return what tells this pool from another."""
        return fingerprint(self.model.table(), self.model.network, self.model.lengths)

    def _header(self) -> bytes:
        pool = self.fingerprint() if self.keys is None else None
        model = self.model
        return header_line(
            model.seed, model.n_rows, pool, model.task, self.ledger.columns
        )

    def _check_task(self, header: dict, path: str) -> None:
        task = header["task"]
        if task != self.model.task:
            raise JournalError(
                f"The journal {path} holds {LABELS[task]}, and this estimator "
                f"takes {LABELS[self.model.task]}. To resume it, use an estimator such "
                f"as {ESTIMATORS[task]}. Otherwise give a new path."
            )

    def _check_pool(self, header: dict, path: str) -> None:
        if header["ids"]:
            if self.keys is None:
                raise JournalError(
                    f"The journal {path} knows its rows by id. Pass each row's id, as "
                    "in fit(X, ids=ids)."
                )
            return
        cause = difference(header["pool"], self.fingerprint(), self.model.network)
        if cause is None and header["n_rows"] != self.model.n_rows:
            cause = f"that had {header['n_rows']:,} items to label"
        if cause is not None:
            raise JournalError(
                f"The journal {path} belongs to a different pool: {cause}. Pass the "
                "same X as before, or a new path. To let the pool change, first give "
                "the journal ids: call fit(X, ids=ids) once with its original pool."
            )

    def _news(self, y: Any) -> Lesson:
        """Take on the columns of `y`, and return the labels that are new."""
        if y is None:
            return Lesson([], [])
        lesson = self.model.read_y(y)
        if lesson.columns and not self._empty.fixed:
            self._columns = lesson.columns
            known = self._known(self.ledger.columns)
            self._tally.commit(self._tally.prepare({}, {}, known))
            self.model.follow(self._tally)
        past: dict[int, list] = {}
        for record in self.ledger.history:
            past.setdefault(record["row"], []).append(record["label"])
        given = dict(zip(lesson.rows, lesson.labels, strict=True))
        clashes = [r for r in given if r in past and plain(given[r]) not in past[r]]
        if clashes:
            row = clashes[0]
            warnings.warn(
                f"y disagrees with the journal on {len(clashes)} rows, such as row "
                f"{row}, which is {show(given[row])} in y and {past[row][-1]!r} in "
                "the journal. The journal stands. Use teach to change a label.",
                stacklevel=4,
            )
        rows = [row for row in given if row not in past]
        return Lesson(rows, [given[row] for row in rows])
