"""Working out the next pick while the person thinks about this one."""

import atexit
import copy
import threading
from contextlib import suppress
from time import monotonic
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np

from skgrf._runtime import Abandoned, fits_in_memory, in_background
from skgrf._typing import Ints
from skgrf.active._base import session_of
from skgrf.active._learner import ActiveLearner
from skgrf.active.adapters import FieldAdapter
from skgrf.active.ledger import Person
from skgrf.grf import Field
from skgrf.stack import unseen_share

# A step that takes less than this is not noticed, so nothing is prepared for it.
_QUICK_SECONDS = 0.05
_MAX_GUESSES = 12
# In place of a code: any class that has no label yet.
_UNSEEN = -1
# A generous count of the vectors in a field: for each class, and besides.
_CLASS_VECTORS, _OTHER_VECTORS = 8, 128

_lookaheads: "WeakSet[Lookahead]" = WeakSet()


class _Outcome(NamedTuple):
    """The field after an answer, the next pick, and the time that both took."""

    field: Field
    rows: Ints
    seconds: float


class Lookahead:
    """Takes the next step for the likeliest answers, each on a copy of the field.

    The copy whose answer comes has done just what the learner's own field would have,
    so it takes that one's place. The thread sees neither the session nor the journal.
    """

    def __init__(self, learner: ActiveLearner, by: Person | None = None) -> None:
        self._learner, self._by = learner, by
        self._guesses: _Guesses | None = None
        self._seconds = np.inf  # that the last step took, in either thread
        _lookaheads.add(self)

    def start(self, row: int) -> None:
        """Prepare for the answers to `row`, unless that is under way or of no use."""
        if self._guesses is not None and self._guesses.is_for(self._learner, row):
            return
        self.stop()
        if self._seconds >= _QUICK_SECONDS and _can_guess(self._learner, row, self._by):
            with suppress(MemoryError):
                self._guesses = _Guesses(self._learner, row)

    def query(self) -> Ints:
        """Return what the learner's `query` does, at once if it has been prepared."""
        outcome = self._guesses.outcome(self._learner) if self._guesses else None
        if outcome is None:
            self.stop()
            start = monotonic()
            # A subclass's own query may know nothing of people.
            query = self._learner.query
            rows = query() if self._by is None else query(by=self._by)
            self._seconds = monotonic() - start
            return rows
        model = session_of(self._learner).model
        model.field().adopt(outcome.field)
        self._seconds = outcome.seconds
        model.warn_if_unsuited()
        return outcome.rows

    def stop_if_stale(self, row: int | None) -> None:
        """Stop, unless the work is for `row` and the learner as it is now."""
        if self._guesses is not None and not self._guesses.is_for(self._learner, row):
            self.stop()

    def stop(self) -> None:
        """Drop what has been prepared, and wait for the thread to end."""
        if (guesses := self._guesses) is not None:
            guesses.abandon.set()
            guesses.thread.join()
            self._guesses = None


@atexit.register
def stop_lookaheads(*_: Any) -> None:
    """Stop them all, since warning filters and BLAS's threads belong to the process."""
    for lookahead in list(_lookaheads):
        lookahead.stop()


class _Guesses:
    """A thread that goes through the answers to one row, the likeliest first."""

    def __init__(self, learner: ActiveLearner, row: int) -> None:
        session = session_of(learner)
        self._origin = session, learner.strategy_, session.ledger.n_steps
        self._row, self._node = row, session.model.nodes[row]
        self._field, self._state = session.model.field().copy(), learner._state()
        self._strategy = copy.deepcopy(learner.strategy_)
        # Whether one guess serves for every class that has no label yet.
        self._merges_unseen = not (
            self._field.reads_class_names or self._strategy.reads_class_names
        )
        self._outcomes: dict[int, _Outcome] = {}  # by the answer's code
        self._code: int | None = None  # that is being worked on
        self._is_answered = False
        self.abandon = threading.Event()
        self.thread = threading.Thread(target=self._run, name="skgrf", daemon=True)
        self.thread.start()

    def is_for(self, learner: ActiveLearner, row: int | None) -> bool:
        """Tell whether this is the row, and nothing has changed."""
        return row == self._row and self._n_steps_since(learner) == 0

    def outcome(self, learner: ActiveLearner) -> _Outcome | None:
        """Return the outcome of the learner's last step, if it was guessed."""
        if (
            self._n_steps_since(learner) != 1
            or len(session_of(learner).ledger.people) > 1
        ):
            return None
        field = session_of(learner).model.field()
        if (code := self._answer_in(field)) is None:
            return None
        self._is_answered = True
        if self._code == code:
            self.thread.join()
        self.abandon.set()
        outcome = self._outcomes.pop(code, None)
        if outcome is not None and code == _UNSEEN:
            outcome.field.set_labels(field.classes, field.codes)
        return outcome

    def _answer_in(self, field: Field) -> int | None:
        """Return the code of the row's label, if that is all that `field` has added."""
        old, code = self._field, int(field.codes[self._node])
        known = np.flatnonzero(old.codes >= 0)
        if (
            code < 0
            or old.codes[self._node] >= 0
            or field.counts.sum() != len(known) + 1
            or (field.codes[known] < 0).any()
            or field.classes[field.codes[known]].tolist()
            != old.classes[old.codes[known]].tolist()
        ):
            return None
        if self._merges_unseen and field.counts[code] == 1:
            return _UNSEEN
        is_alike = field.classes.dtype == old.classes.dtype
        return code if is_alike and np.array_equal(field.classes, old.classes) else None

    def _n_steps_since(self, learner: ActiveLearner) -> int | None:
        session, strategy, n_steps = self._origin
        is_same = session_of(learner) is session and learner.strategy_ is strategy
        return session.ledger.n_steps - n_steps if is_same else None

    def _likeliest(self) -> list[int]:
        """Return the codes of the answers, the likeliest first."""
        counts = self._field.counts
        chances = dict(enumerate(self._field.probabilities[self._node]))
        if self._merges_unseen:
            unseen = unseen_share(counts, 1, 1)
            chances = {k: p * (1 - unseen) for k, p in chances.items() if counts[k]}
            chances[_UNSEEN] = unseen
        return sorted(chances, key=lambda code: -chances[code])

    def _run(self) -> None:
        field = self._field
        n_vectors = _CLASS_VECTORS * len(field.classes) + _OTHER_VECTORS
        # An error that matters will be raised again by the real step.
        with suppress(Abandoned, Exception), in_background(self.abandon):
            for code in self._likeliest()[:_MAX_GUESSES]:
                self._code = code
                # Half of the memory is left for others.
                if self._is_answered or not fits_in_memory(
                    16 * n_vectors * len(field.codes)
                ):
                    return
                self._outcomes[code] = self._step(code)

    def _step(self, code: int) -> _Outcome:
        start, field = monotonic(), self._field.copy()
        classes, codes = field.classes, field.codes.copy()
        if code == _UNSEEN:
            classes, code = np.arange(len(classes) + 1), len(classes)
        codes[self._node] = code
        field.set_labels(classes, codes)
        state = copy.copy(self._state)
        state.take_label(self._row, field)
        rows = self._strategy.select_batch(state, min(1, len(state.candidates)))
        return _Outcome(field, rows, monotonic() - start)


def _can_guess(learner: ActiveLearner, row: int, by: Person | None) -> bool:
    session = session_of(learner)
    model = session.model
    # Among several people, each vote changes the weights of all the labels.
    if len((session.ledger.people | {by}) - {None}) > 1:
        return False
    if not isinstance(model, FieldAdapter) or row in session.ledger.entries:
        return False
    return (
        type(learner).query is ActiveLearner.query  # an override must not be bypassed
        and learner.strategy_.allows_lookahead
        and model.field().allows_lookahead
        and len(model.field().classes) > 0
    )
