"""The widget's tabs: which row comes next, and how far the work is."""

import warnings
from abc import ABC, abstractmethod
from typing import Any

from skgrf._values import plain
from skgrf.active import (
    ActiveLearner,
    Audit,
    Certification,
    Lookahead,
    Person,
    Session,
    is_sampling,
    session_of,
)
from skgrf.notebook.widget._content import Content, as_text
from skgrf.query import ActiveSearchQuery


class Mode(ABC):
    """A source of rows. It is made anew whenever another cell changes the learner."""

    name: str

    def __init__(
        self, learner: ActiveLearner, lookahead: Lookahead, by: Person | None
    ) -> None:
        self.learner, self.session = learner, session_of(learner)
        self.lookahead, self.by = lookahead, by

    @abstractmethod
    def next_rows(self) -> list[int]:
        """Return rows that start with the next one, or none at the end."""

    @abstractmethod
    def progress(self, budget: int | None) -> tuple[int, int, str]:
        """Return how many rows are done, of how many, and the same in words."""

    @abstractmethod
    def page(self, row: int | None) -> dict[str, Any]:
        """Return the tab's own parts of the page, with a title if no row is open."""


class QueryMode(Mode):
    """The learner's picks."""

    name = "query"

    def next_rows(self) -> list[int]:
        return self.lookahead.query().tolist()

    def progress(self, budget: int | None) -> tuple[int, int, str]:
        done = count_labeled(self.session, self.by)
        goal, n_skipped = budget or self.session.model.n_rows, self._n_skipped()
        skipped = f", {n_skipped:,} skipped" if n_skipped else ""
        by = "" if self.by is None else as_text(f" by {self.by}")
        return done, int(goal), f"{done:,} of {goal:,} labelled{by}{skipped}"

    def _n_skipped(self) -> int:
        if self.by is None:
            return len(self.session.answers.skipped)
        entries = self.session.ledger.entries.values()
        return sum(entry.votes.get(self.by, "") is None for entry in entries)

    def page(self, row: int | None) -> dict[str, Any]:
        is_done = len(self.session.ledger.entries) == self.session.model.n_rows
        page = {"title": "Every row is labelled or skipped" if is_done else "No item"}
        search, labels = self.learner.strategy_, self.session.answers.labels.tolist()
        if isinstance(search, ActiveSearchQuery):
            found = f"{search.count_found(labels):,} found in {len(labels):,} label"
            target = as_text(plain(search.target))
            page["found"] = f"{target}: {found}{'s' * (len(labels) != 1)}"
        elif self.session.kind.one_class_a_row and labels:
            page["advice"] = "To learn how accurate the predictions are, run an audit."
        return page


class CertifyMode(Mode):
    """The rows of the certification that is under way."""

    name = "certify"

    def __init__(
        self, learner: ActiveLearner, lookahead: Lookahead, by: Person | None
    ) -> None:
        super().__init__(learner, lookahead, by)
        self._job, self._refusal = current_jobs(learner)[0], ""

    def next_rows(self) -> list[int]:
        self.lookahead.stop()
        try:
            return self._job.query(1).tolist()
        except ValueError as error:  # such as too many skipped rows
            self._refusal = as_text(error)
            return []

    def progress(self, budget: int | None) -> tuple[int, int, str]:
        job, done = self._job, len(self.session.answers.rows)
        n_left = job.expected_remaining
        to_go = f", roughly {n_left:,} to go (a forecast)" * (n_left > 0)
        return done, max(done + n_left, 1), f"{done:,} labelled{to_go}"

    def page(self, row: int | None) -> dict[str, Any]:
        job = self._job
        if job.done:
            content = [{"kind": "text", "text": as_text(job.summary())}]
            advice = "The certified labels are in job.results()."
            return {"title": "Certified", "content": content, "advice": advice}
        if row is None:
            content = [{"kind": "lack", "text": self._refusal}]
            return {"title": "The job cannot go on here", "content": content}
        if not is_sampling(job):
            return {"advice": "These rows teach the model. A random check comes next."}
        return {
            "advice": "These answers are the evidence, so nothing is suggested. A "
            "skipped row counts as an error."
        }


class AuditMode(Mode):
    """The rows of the latest audit, in the order drawn, with no word from the model."""

    name = "audit"

    def next_rows(self) -> list[int]:
        return pending_rows(self.learner)[:1]

    def progress(self, budget: int | None) -> tuple[int, int, str]:
        if not self.learner.audits_:
            return 0, 1, ""
        goal = len(self.learner.audits_[-1].rows)
        done = goal - len(pending_rows(self.learner))
        return done, goal, f"{done:,} of {goal:,} audited"

    def page(self, row: int | None) -> dict[str, Any]:
        audits = self.learner.audits_
        if pending_rows(self.learner):
            is_begun = any(self._has_label(audits[-1]))
            return {
                "title": "No item",
                "end_audit": "End the audit here" if is_begun else "Cancel the audit",
                "advice": "These rows were drawn at random to test the predictions. A "
                "skipped row widens the result, which comes at the end. End early only "
                "for lack of time, and not because the answers look good.",
            }
        if not audits:
            return {"title": "No audit has been started", "can_audit": True}
        return {
            "title": "The audit is done",
            "can_audit": True,
            "content": self._results(audits[-1]),
            "advice": "Each audit's 95% holds for that audit alone. If you draw "
            "another, report both: the better of two is too good.",
        }

    def _has_label(self, audit: Audit) -> list[bool]:
        return [self.session.ledger.label_of(row) is not None for row in audit.rows]

    def _results(self, audit: Audit) -> list[Content]:
        has_label = self._has_label(audit)
        if not (n := sum(has_label)):
            return [{"kind": "lack", "text": "No row was answered, so no result."}]
        self.lookahead.stop()  # warning filters are shared by all threads
        with warnings.catch_warnings(record=True, action="always") as caught:
            result, shares = audit.accuracy(0.95), audit.class_shares(0.95)
        skipped = f", {len(has_label) - n:,} skipped" * (len(has_label) > n)
        texts = [
            f"{round(result.estimate * n):,} of {n:,} right{skipped}.",
            "With 95% confidence, the accuracy of the predictions made before the "
            f"audit is {_span(result.lower, result.upper)}.",
            *dict.fromkeys(as_text(each.message) for each in caught),
        ]
        columns = (shares[name] for name in ("class", "share", "lower", "upper"))
        fields = [["Class", "Share of the pool (95% interval)"]] + [
            [as_text(name), f"{share:.1%} ({_span(lower, upper)})"]
            for name, share, lower, upper in zip(*columns, strict=True)
        ]
        table = {"kind": "table", "fields": fields}
        return [*({"kind": "text", "text": text} for text in texts), table]


class ReviewMode(Mode):
    """The labels that have had no second look, the most doubtful first.

    The owner starts with the disagreements. A person gets only their own votes.
    """

    name = "review"

    def __init__(
        self, learner: ActiveLearner, lookahead: Lookahead, by: Person | None
    ) -> None:
        super().__init__(learner, lookahead, by)
        self._contested = learner.disagreements().tolist() if by is None else []
        # Ranked once, since for most estimators it takes ten fits. No other label can
        # bear out a class's only one, so its rank says nothing.
        self._suspects = sorted(learner.suspects().tolist(), key=self._is_only_label)

    def next_rows(self) -> list[int]:
        seen, rows = self._second_looks(), self._contested + self._suspects
        return [row for row in self._labeled(rows) if row not in seen]

    def progress(self, budget: int | None) -> tuple[int, int, str]:
        seen, rows = self._second_looks(), self._labeled(self._suspects)
        changes = [seen[row] for row in rows if row in seen]
        done, goal = len(changes), len(rows)
        text = f"{done:,} of {goal:,} reviewed, {sum(changes):,} changed"
        if self._contested:
            n_settled = sum(row in seen for row in self._contested)
            text += f", {n_settled:,} of {len(self._contested):,} disagreements settled"
        return done, goal, text

    def page(self, row: int | None) -> dict[str, Any]:
        if row is None:
            return {"title": "No label is left to review"}
        if row in self._contested:
            return {
                "mark": "the votes differ",
                "advice": "The most contested rows come first. Your answer overrules "
                "the votes, and Keep makes their consensus your answer.",
            }
        if self._is_only_label(row):
            noun = self.session.kind.noun
            return {
                "mark": f"the only label of its {noun}",
                "advice": f"No other row has this {noun}, so the model cannot check it."
                " Such labels come last, in no telling order.",
            }
        return {"advice": "The labels that the others bear out least come first."}

    def _labeled(self, rows: list[int]) -> list[int]:
        return [row for row in rows if self.session.ledger.has_label(row, self.by)]

    def _is_only_label(self, row: int) -> bool:
        session, label = self.session, self.session.ledger.label_of(row)
        classes = [] if label is None else session.kind.classes_in(label)
        return any(session.counts[each] == 1 for each in classes)

    def _second_looks(self) -> dict[int, bool]:
        """Return the rows that were taught again alone, and if that changed them."""
        seen: dict[int, bool] = {}
        ledger = self.session.ledger
        for step in ledger.in_force:
            for record in step:
                if record.get("by") != self.by or record["action"] == "rename":
                    continue
                row, new, old = record["row"], record["label"], record["previous"]
                if old is None and self.by is None and row in ledger.entries:
                    # To settle a row is a change if no one had voted so.
                    votes = [
                        e for e in ledger.entries[row].votes.values() if e is not None
                    ]
                    old = new if new in votes else next(iter(votes), None)
                if len(step) == 1 and new is not None and old is not None:
                    seen[row] = seen.get(row, False) or new != old
                elif new != old:
                    seen.pop(row, None)
        return seen


def modes_for(session: Session) -> dict[str, type[Mode]]:
    """Return the tabs that a session has, by name."""
    kind = session.kind
    modes: list[type[Mode]] = [QueryMode]
    modes += [CertifyMode] if session.ledger.jobs else []
    modes += [AuditMode] if kind.one_class_a_row else []
    modes += [ReviewMode] if kind.lengths is None else []
    return {mode.name: mode for mode in modes}


def is_unfinished(session: Session, label: Any) -> bool:
    """Tell whether a label is that of a sequence whose end is still to be tagged."""
    return session.kind.lengths is not None and label is not None and label[-1] is None


def label_for(session: Session, row: int, by: Person | None) -> Any:
    """Return a person's own vote on a row, or for the owner the row's label."""
    ledger = session.ledger
    return plain(ledger.label_of(row) if by is None else ledger.answer_of(row, by))


def unfinished_rows(session: Session, by: Person | None) -> list[int]:
    """Return the sequences whose ends the owner or a person has still to tag."""
    entries = session.ledger.entries.items()
    return [
        row for row, entry in entries if is_unfinished(session, entry.answer_of(by))
    ]


def count_labeled(session: Session, by: Person | None = None) -> int:
    """Return the number of finished labels, or of a person's finished votes."""
    if by is None:
        n_labeled = len(session.answers.rows)
    else:
        n_labeled = sum(session.ledger.has_label(k, by) for k in session.ledger.entries)
    return n_labeled - len(unfinished_rows(session, by))


def pending_rows(learner: ActiveLearner) -> list[int]:
    """Return the rows that the latest audit still needs."""
    return [row for audit in learner.audits_[-1:] for row in audit.pending.tolist()]


def current_jobs(learner: ActiveLearner) -> list[Certification]:
    """Return the latest certification that is not done, or else the latest, if any."""
    jobs = learner.certifications_
    return ([job for job in jobs if not job.done] or jobs)[-1:]


def is_evidence(learner: ActiveLearner, row: int) -> bool:
    """Tell whether an audit has drawn `row`, or a certification may count it."""
    return any(row in audit.rows for audit in learner.audits_) or any(
        is_sampling(job) and not job.done for job in current_jobs(learner)
    )


def _span(lower: float, upper: float) -> str:
    return f"{lower:.1%} to {upper:.1%}"
