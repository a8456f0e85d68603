"""The three jobs of the widget: which row comes next, and how far the work is."""

from abc import ABC, abstractmethod
from typing import Any

from skgrf.active import ActiveLearner, Audit, Lookahead, session_of
from skgrf.notebook.widget._content import as_text
from skgrf.notebook.widget._steps import Record, is_unfinished

Steps = list[list[Record]]


class Mode(ABC):
    """A source of rows. It is made anew whenever another cell changes the learner."""

    name: str

    def __init__(self, learner: ActiveLearner, lookahead: Lookahead) -> None:
        self.learner, self.session = learner, session_of(learner)
        self.lookahead = lookahead

    @abstractmethod
    def next_rows(self, steps: Steps) -> list[int]:
        """Return rows that start with the next one, or none at the end."""

    @abstractmethod
    def progress(self, steps: Steps, budget: int | None) -> tuple[int, int, str]:
        """Return how many rows are done, of how many, and the same in words."""

    @abstractmethod
    def ending(self) -> dict[str, Any]:
        """Return the title and any content that stand in place of a row."""


class QueryMode(Mode):
    """The learner's picks."""

    name = "query"

    def next_rows(self, steps: Steps) -> list[int]:
        return self.lookahead.query().tolist()

    def progress(self, steps: Steps, budget: int | None) -> tuple[int, int, str]:
        done, goal = count_labeled(self.learner), budget or self.session.model.n_rows
        n_skipped = len(self.session.answers.skipped)
        skipped = f", {n_skipped:,} skipped" if n_skipped else ""
        return done, int(goal), f"{done:,} of {goal:,} labelled{skipped}"

    def ending(self) -> dict[str, Any]:
        is_done = len(self.session.ledger.entries) == self.session.model.n_rows
        return {"title": "Every row is labelled or skipped" if is_done else "No row"}


class AuditMode(Mode):
    """The rows of the latest audit, in the order drawn, with no word from the model."""

    name = "audit"

    def next_rows(self, steps: Steps) -> list[int]:
        audit = latest_audit(self.learner)
        return [] if audit is None else audit.pending[:1].tolist()

    def progress(self, steps: Steps, budget: int | None) -> tuple[int, int, str]:
        audit = latest_audit(self.learner)
        if audit is None:
            return 0, 1, ""
        goal = len(audit.rows)
        done = goal - len(audit.pending)
        return done, goal, f"{done:,} of {goal:,} audited"

    def ending(self) -> dict[str, Any]:
        audit = latest_audit(self.learner)
        if audit is None:
            return {"title": "No audit has been started", "can_audit": True}
        if len(audit.pending):
            return {"title": "No row"}
        try:
            content = _results(audit)
        except ValueError as error:  # every row was skipped
            content = [{"kind": "lack", "text": str(error)}]
        return {"title": "The audit is done", "can_audit": True, "content": content}


class ReviewMode(Mode):
    """The labels that have had no second look, the most doubtful first."""

    name = "review"

    def __init__(self, learner: ActiveLearner, lookahead: Lookahead) -> None:
        super().__init__(learner, lookahead)
        # Ranked once, since for most estimators it takes ten fits.
        self._suspects = learner.suspects().tolist()

    def next_rows(self, steps: Steps) -> list[int]:
        seen, label_of = _second_looks(steps), self.session.ledger.label_of
        return [k for k in self._suspects if k not in seen and label_of(k) is not None]

    def progress(self, steps: Steps, budget: int | None) -> tuple[int, int, str]:
        seen, rows = _second_looks(steps), self.session.answers.rows.tolist()
        changes = [seen[row] for row in rows if row in seen]
        done, goal = len(changes), len(rows)
        return done, goal, f"{done:,} of {goal:,} reviewed, {sum(changes):,} changed"

    def ending(self) -> dict[str, Any]:
        return {"title": "No label is left to review"}


MODES = {mode.name: mode for mode in (QueryMode, AuditMode, ReviewMode)}


def count_labeled(learner: ActiveLearner) -> int:
    """Return the number of labelled rows, without sequences that are unfinished."""
    answers = session_of(learner).answers
    return len(answers.rows) - sum(map(is_unfinished, answers.labels))


def latest_audit(learner: ActiveLearner) -> Audit | None:
    """Return the audit that was drawn last, if any."""
    return next(reversed(learner.audits_), None)


def audited_accuracy(audit: Audit) -> str:
    """Return an audit's accuracy in words."""
    result = audit.accuracy(0.95)
    return f"{result.estimate:.1%} (95% interval {_span(result.lower, result.upper)})"


def _results(audit: Audit) -> list[dict[str, Any]]:
    text = (
        f"The predictions made before it have an accuracy of {audited_accuracy(audit)}."
        " For those that need no review, call learner.audits_[-1].accept()."
    )
    shares = audit.class_shares(0.95)
    columns = (shares[name] for name in ("class", "share", "lower", "upper"))
    fields = [["Class", "Share of the pool (95% interval)"]] + [
        [as_text(name), f"{share:.1%} ({_span(lower, upper)})"]
        for name, share, lower, upper in zip(*columns, strict=True)
    ]
    return [{"kind": "text", "text": text}, {"kind": "table", "fields": fields}]


def _span(lower: float, upper: float) -> str:
    return f"{lower:.1%} to {upper:.1%}"


def _second_looks(steps: Steps) -> dict[int, bool]:
    """Return the rows that were taught again on their own, and if that changed them."""
    seen: dict[int, bool] = {}
    for step in steps:
        for record in step:
            row, new, old = record["row"], record["label"], record["previous"]
            if len(step) == 1 and new is not None and old is not None:
                seen[row] = seen.get(row, False) or new != old
            elif new != old:
                seen.pop(row, None)
    return seen
