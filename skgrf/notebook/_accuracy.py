"""How good the model is by now, with no test set."""

from collections import deque
from time import monotonic
from typing import Any

import numpy as np

from skgrf.active import Model, last_step
from skgrf.notebook._controller import Controller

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
        self._hits: deque[bool] = deque(maxlen=_N_RECENT)
        self._guess: tuple[int | None, Any] = None, None
        self._scored: list[bool] = []  # for each answer, whether it is in `_hits`
        self._left_out = 0.0, 0  # the last accuracy, and of how many labels
        self._due = -np.inf

    def foresee(self, controller: Controller) -> None:
        """Note the model's guess for the row, before the answer comes."""
        model = controller.session.model
        if _can_leave_out(model) or controller.row in (None, self._guess[0]):
            return
        self._guess = controller.row, None
        if model.n_classes_seen > 1:
            self._guess = controller.row, model.guesses(np.array([controller.row]))[0]

    def note_answer(
        self, controller: Controller, label: Any, position: int | None
    ) -> None:
        """Compare an answer with the guess."""
        row, guess = self._guess
        self._scored.append(row == controller.row and guess is not None)
        if self._scored[-1]:
            self._hits.append(
                bool(label == (guess if position is None else guess[position]))
            )

    def note_undo(self) -> None:
        """Forget the last answer."""
        if self._scored and self._scored.pop() and self._hits:
            self._hits.pop()

    def text(self, controller: Controller) -> str:
        """Return the estimate in words."""
        model = controller.session.model
        if not _can_leave_out(model):
            if len(self._hits) >= _MIN_LABELS:
                share, n = np.mean(self._hits), len(self._hits)
                return (
                    f"Estimated accuracy {share:.0%} (guesses at the last {n} answers)"
                )
        elif len(model.answers.rows) >= _MIN_LABELS and model.n_classes_seen > 1:
            return self._leave_one_out(model)
        return "Too few labels to estimate the accuracy"

    def _leave_one_out(self, model: Model) -> str:
        n_labels, start = len(model.answers.rows), monotonic()
        if start >= self._due:
            self._left_out = (
                last_step(model.template).leave_one_out().accuracy,
                n_labels,
            )
            cost = monotonic() - start
            self._due = start + (_REST * cost if cost > _QUICK_SECONDS else 0)
        accuracy, n_then = self._left_out
        age = "" if n_then == n_labels else f" at {n_then:,} labels"
        return (
            f"Estimated accuracy {accuracy:.0%}{age} (leave-one-out, usually too low)"
        )


def _can_leave_out(model: Model) -> bool:
    """Tell whether leave-one-out is to be had with no refit."""
    last = last_step(model.template)
    is_updated = hasattr(last, "fit_pool") and not model.trained_classes
    return is_updated and hasattr(last, "leave_one_out")
