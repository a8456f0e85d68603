"""How good the model is by now, with no test set."""

import contextlib
from time import monotonic
from typing import Any

import numpy as np

from skgrf.active import Adapter, last_step
from skgrf.notebook.widget._controller import Controller
from skgrf.notebook.widget._modes import audited_accuracy, latest_audit
from skgrf.notebook.widget._search import is_searching
from skgrf.notebook.widget._steps import Record

# With fewer labels, an estimate says more about luck than about the model.
_MIN_LABELS = 10
_N_RECENT = 50
# Leave-one-out costs a solve a label, and holds up the next answer. Once it takes
# longer than this, it is left to rest for that many times as long as it took.
_QUICK_SECONDS = 0.2
_REST = 20


class AccuracyGauge:
    """Leave-one-out for a field; for other models, how often they guessed right."""

    def __init__(self) -> None:
        self._hits: dict[int, bool] = {}  # by the number of the step
        self._guess: tuple[int | None, Any] = None, None
        self._left_out = 0.0, 0  # the last accuracy, and of how many labels
        self._due = -np.inf

    def foresee(self, controller: Controller) -> None:
        """Note the model's guess for the row, before the answer comes."""
        model = controller.session.model
        if _can_leave_out(model) or controller.row in (None, self._guess[0]):
            return
        self._guess = controller.row, None
        if model.labels_differ and controller.label is None:
            self._guess = controller.row, model.guesses(np.array([controller.row]))[0]

    def note_answer(self, record: Record, position: int) -> None:
        """Compare an answer with the guess, unless it is a correction."""
        (row, guess), new, old = self._guess, record["label"], record["previous"]
        if row != record["row"] or guess is None:
            return
        if isinstance(new, list):
            guess, new, old = guess[position], new[position], old and old[position]
        if old is None:
            self._hits[record["step"]] = bool(new == guess)

    def text(self, controller: Controller) -> str:
        """Return the estimate in words."""
        model, learner = controller.session.model, controller.learner
        estimate = self._estimate(controller)
        if estimate is None:
            return "Too few labels or classes to estimate the accuracy."
        text = f"Rough accuracy {estimate}: it may be too high or too low."
        audit = latest_audit(learner)
        if audit is not None and not len(audit.pending):
            with contextlib.suppress(ValueError):  # every row was skipped
                return f"{text} The last audit found {audited_accuracy(audit)}."
        return f"{text} An audit measures it." if model.kind.lengths is None else text

    def _estimate(self, controller: Controller) -> str | None:
        model = controller.session.model
        if _can_leave_out(model):
            is_due = len(model.answers.rows) >= _MIN_LABELS and model.labels_differ
            return self._leave_one_out(model) if is_due else None
        steps = (step[0]["step"] for step in controller.steps)
        hits = [self._hits[k] for k in steps if k in self._hits][-_N_RECENT:]
        if len(hits) < _MIN_LABELS:
            return None
        return f"{np.mean(hits):.0%} (guesses at the last {len(hits)} answers)"

    def _leave_one_out(self, model: Adapter) -> str:
        n_labels, start = len(model.answers.rows), monotonic()
        if start >= self._due:
            result = last_step(model.estimator()).leave_one_out()
            self._left_out = result.accuracy, n_labels
            cost = monotonic() - start
            self._due = start + (_REST * cost if cost > _QUICK_SECONDS else 0)
        accuracy, n_then = self._left_out
        age = "" if n_then == n_labels else f" at {n_then:,} labels"
        return f"{accuracy:.0%}{age} (leave-one-out)"


def has_accuracy(controller: Controller) -> bool:
    """Tell whether labels are classes, and rows are picked to predict them well."""
    return controller.task == "classification" and not is_searching(controller.learner)


def _can_leave_out(model: Adapter) -> bool:
    """Tell whether leave-one-out is to be had with no refit."""
    last = last_step(model.template)
    is_updated = hasattr(last, "fit_pool") and not model.trained_classes
    return is_updated and hasattr(last, "leave_one_out")
