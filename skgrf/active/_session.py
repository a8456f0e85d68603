"""Changing the labels: checked first, then put on disk, then given to the model."""

import os
import threading
import warnings
from typing import Any

from skgrf._values import show
from skgrf.active._answers import Answers
from skgrf.active._interrupts import interrupts_deferred
from skgrf.active._journal import Journal, difference, fingerprint
from skgrf.active._ledger import Ledger, Step, plain
from skgrf.active._models import Model
from skgrf.exceptions import JournalError

# Jupyter may handle a widget's click in one thread while a cell runs in another.
_ONE_STEP_AT_A_TIME = threading.RLock()


class Session:
    """A model, the steps taken so far, and the journal that keeps them."""

    def __init__(self, model: Model, classes: Any) -> None:
        self.model = model
        self.ledger = Ledger()
        self.answers = Answers.empty(classes)
        self.journal: Journal | None = None
        model.set_answers(self.answers)

    def take(self, action: str, rows: list[int], labels: list | None = None) -> None:
        """Take a step wholly, or raise and change nothing."""
        with interrupts_deferred(), _ONE_STEP_AT_A_TIME:
            if rows:
                self._commit(*self._prepare(action, rows, labels))

    def undo(self) -> list[int]:
        """Take back the last step that stands, and return its rows."""
        with interrupts_deferred(), _ONE_STEP_AT_A_TIME:
            rows = self.ledger.undoable
            self.take("undo", rows)
        return rows

    def start(self, y: Any) -> None:
        """Take the labels of `y` that the journal, if any, has never heard of."""
        self.take("teach", *self._news(y))

    def resume(self, path: str | os.PathLike, y: Any, keep_seed: bool) -> None:
        """Play the journal at `path`, or create it. A refusal leaves it untouched."""
        model, journal = self.model, Journal(path)
        pool = fingerprint(model.table(), model.network, model.lengths)
        with journal.opening() as contents:
            if contents.header is not None:
                self._check_pool(contents.header, pool, journal.path)
                model.seed = model.seed if keep_seed else contents.header["seed"]
            self.ledger = contents.ledger
            self.answers = self.answers.updated(self.ledger.entries)
            model.set_answers(self.answers)
            rows, labels = self._news(y)
            first = self._prepare("teach", rows, labels) if rows else None
            journal.begin(contents, model.n_rows, model.seed, pool)
            self.journal = journal
            if first is not None:
                self._commit(*first)

    def _prepare(
        self, action: str, rows: list[int], labels: list | None
    ) -> tuple[Step, Answers]:
        if self.model.lengths is None and list in map(type, labels or []):
            raise ValueError(
                "Unknown label type: list. Give each row one class. To label "
                "sequences, use a KernelCRF as the estimator."
            )
        step = self.ledger.propose(action, rows, labels)
        return step, self.answers.updated(self.ledger.after(step))

    def _commit(self, step: Step, answers: Answers) -> None:
        if self.journal is not None:
            network, nodes = self.model.network, self.model.nodes[step.rows]
            ids = None if network is None else list(network.nodes[nodes])
            self.journal.record(step, ids)
        self.ledger.take(step)
        self.answers = answers
        if step.action != "skip":
            self.model.set_answers(answers)

    def _check_pool(self, header: dict, pool: dict, path: str) -> None:
        cause = difference(header["pool"], pool, self.model.network)
        if cause is None and header["n_rows"] != self.model.n_rows:
            cause = f"that had {header['n_rows']:,} items to label"
        if cause is not None:
            raise JournalError(
                f"The journal {path} belongs to a different pool: {cause}. Pass the "
                "same X as before, or a new path. To carry the labels over to a "
                "changed pool, get them with read_journal. In a network, match them "
                "by its nodes, since the row numbers may have moved."
            )

    def _news(self, y: Any) -> tuple[list[int], list]:
        if y is None:
            return [], []
        past: dict[int, list] = {}
        for record in self.ledger.history:
            past.setdefault(record["row"], []).append(record["label"])
        given = dict(zip(*self.model.read_y(y), strict=True))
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
        return rows, [given[row] for row in rows]
