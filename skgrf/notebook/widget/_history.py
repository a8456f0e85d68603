"""The list of answers, from which any can be opened again."""

from typing import Any

from skgrf.notebook.widget._content import as_text
from skgrf.notebook.widget._controller import Controller
from skgrf.notebook.widget._items import ItemView
from skgrf.notebook.widget._steps import is_unfinished, label_text

_PAGE = 30


def history_page(
    controller: Controller, view: ItemView, search: str, page: int
) -> dict[str, Any]:
    """Return a page of the rows that have an answer, the last answered first."""
    entries = controller.session.ledger.entries
    latest = (record["row"] for step in reversed(controller.steps) for record in step)
    rows = [row for row in dict.fromkeys(latest) if row in entries]

    def line(row: int) -> dict[str, Any]:
        return {
            "row": row,
            "name": as_text(controller.name_of(row)),
            "label": _label_text(controller.label_of(row), controller.task),
            "preview": view.preview(row),
        }

    def text(row: int) -> str:
        parts = line(row)
        item = (parts["preview"] or {}).get("text", "")
        return f"{parts['name']}\n{parts['label']}\n{item}".casefold()

    if wanted := search.strip().casefold():
        rows = [row for row in rows if wanted in text(row)]
    n_pages = max(-(-len(rows) // _PAGE), 1)
    page = min(max(page, 0), n_pages - 1)
    lines = [line(row) for row in rows[page * _PAGE : (page + 1) * _PAGE]]
    return {"lines": lines, "page": page, "n_pages": n_pages}


def _label_text(label: Any, task: str) -> str:
    if task == "multilabel" or not isinstance(label, list):
        return "(skipped)" if label is None else label_text(label, task)
    tags = " ".join("?" if each is None else as_text(each) for each in label[:100])
    return f"(unfinished) {tags}" if is_unfinished(label) else tags
