"""Past answers in words: the list of them, and what Undo would take back."""

from typing import Any

from skgrf._typing import Floats, Ints
from skgrf._values import plain
from skgrf.active import Person, Record, Session
from skgrf.notebook.widget._content import as_text
from skgrf.notebook.widget._editors import Editor
from skgrf.notebook.widget._items import ItemView
from skgrf.notebook.widget._modes import is_unfinished, label_for

_PAGE, _N_REASONS = 30, 3
_EXCERPT, _NAME = 200, 40  # characters of an item in the list, and on Undo's button


class History:
    """Describes the steps of a session. A person sees only their own answers."""

    def __init__(
        self, session: Session, view: ItemView, editor: type[Editor], by: Person | None
    ) -> None:
        self._session, self._view, self.editor, self._by = session, view, editor, by

    def page(self, search: str, page: int) -> dict[str, Any]:
        """Return a page of the rows that have an answer, the last answered first."""
        ledger, wanted = self._session.ledger, " ".join(search.casefold().split())
        records = (record for step in ledger.in_force[::-1] for record in step)
        latest = (record["row"] for record in records if record["action"] != "rename")
        rows = [row for row in dict.fromkeys(latest) if row in ledger.entries]
        if self._by is not None:
            rows = [row for row in rows if self._by in ledger.entries[row].votes]
        if wanted:
            rows = [row for row in rows if wanted in self._searched_text(row)]
        n_pages = max(-(-len(rows) // _PAGE), 1)
        page = min(max(page, 0), n_pages - 1)
        lines = [self._line(e, wanted) for e in rows[page * _PAGE : (page + 1) * _PAGE]]
        lack = f"Nothing found for “{search.strip()}”." if wanted else "No answer yet."
        note = "" if rows else as_text(lack)
        return {"lines": lines, "page": page, "n_pages": n_pages, "note": note}

    def label_text(self, row: int, label: Any) -> str:
        """Return a row's label in words."""
        if label is None:
            return "(skipped)"
        text = self.editor.describe(self._session.kind, label, self._view.words(row))
        return as_text("(unfinished) " * is_unfinished(self._session, label) + text)

    def votes_text(self, row: int) -> str:
        """Return who has said what of a row, in words."""
        entry = self._session.ledger.entries.get(row)
        voters: dict[str, list[str]] = {}
        for person in sorted(entry.votes if entry else (), key=str):
            vote = self._session.ledger.answer_of(row, person)
            voters.setdefault(self.label_text(row, plain(vote)), []).append(str(person))
        parts = (f"{', '.join(people)}: {label}" for label, people in voters.items())
        return as_text(" · ".join(parts))

    def describe(self, record: Record) -> str:
        """Return in words what a step did, and to which item."""
        row, new, old = record["row"], record["label"], record["previous"]
        name = self._name(row)
        if record["action"] == "skip":
            return f"{name} skipped"
        if record["action"] == "forget":
            return f"{name} " + ("put back" if old is None else "unlabelled")
        if old is None:
            return f"{name} labelled {self.label_text(row, new)}"
        if new == old:
            return f"{name} kept as it is"
        if words := self._view.words(row):
            changes = zip(words, old, new, strict=True)
            tags = [f"“{word}” to {b or '?'}" for word, a, b in changes if a != b]
            return as_text(f"{name} changed: {', '.join(tags)}")
        old, new = self.label_text(row, old), self.label_text(row, new)
        return f"{name} changed from {old} to {new}"

    def reasons_text(self, rows: Ints, labels: Any, weights: Floats) -> str:
        """Return the heaviest of the labels behind a row, in words."""
        if not len(rows):
            return "No label reaches this item through the graph."
        parts = (
            f"{self._name(row)} labelled {self.label_text(row, plain(label))}, "
            f"{weight / weights.sum():.0%}"
            for row, label, weight in zip(
                rows[:_N_REASONS].tolist(), labels, weights, strict=False
            )
        )
        return f"The labels that weigh most here, in the graph: {' · '.join(parts)}"

    def _name(self, row: int) -> str:
        name = self._view.name_of(row)
        if text := self._text(row):
            return f"“{text[:_NAME]}{'…' * (len(text) > _NAME)}” ({name})"
        return name

    def _text(self, row: int) -> str:
        return " ".join((self._view.summary(row) or {}).get("text", "").split())

    def _label(self, row: int) -> str:
        return self.label_text(row, label_for(self._session, row, self._by))

    def _searched_text(self, row: int) -> str:
        parts = self._view.name_of(row), self._label(row), self._text(row)
        return "\n".join(parts).casefold()

    def _line(self, row: int, wanted: str) -> dict[str, Any]:
        preview = self._view.summary(row)
        if text := self._text(row):  # from a little before what was found
            start = max(text.casefold().find(wanted) - 20, 0)
            excerpt = "…" * (start > 0) + text[start : start + _EXCERPT]
            preview = {"kind": "text", "text": excerpt}
        name, label = self._view.name_of(row), self._label(row)
        return {"row": row, "name": name, "label": label, "preview": preview}
