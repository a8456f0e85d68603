"""Showing a row's item, large or as a line of the history."""

from collections.abc import Mapping
from typing import Any

import ipywidgets
from IPython import get_ipython
from IPython.display import display

from skgrf.active import Session, item_getter, positions_of
from skgrf.notebook.widget._content import (
    Content,
    as_content,
    as_preview,
    as_text,
    is_word,
    what_is_lacking,
    with_figures,
)


class ItemView:
    """The user's `items` as data for the page, and an output area for the rest."""

    def __init__(self, items: Any, session: Session, output: ipywidgets.Output) -> None:
        self._items, self._session = items, session
        self._model, self._output = session.model, output
        self._get_item, self._is_function = (
            item_getter(items, session.pool),
            callable(items),
        )
        self._previews: dict[int, Content | None] = {}

    def of_session(self, session: Session) -> "ItemView":
        """Return the view of a learner that may have been fitted again."""
        has_ids = session.pool.ids is not None or session.model.ids is not None
        is_keyed = has_ids and isinstance(self._items, Mapping)
        if not (
            self._items is None
            or is_keyed
            or session is self._session
            or session.pool.has_same_rows(self._session.pool)
        ):
            raise ValueError(
                "The learner has another pool now, so these items may belong to other "
                "rows. Make a new widget, with the new pool's items."
            )
        return ItemView(self._items, session, self._output)

    def show(self, row: int | None, position: int, labels: Any) -> dict[str, Any]:
        """Return the row's content, and send what has none to the output area."""
        if get_ipython() is not None:  # elsewhere it prints terminal codes
            self._output.clear_output()
        if row is None:
            return {}
        failure = None
        with self._output:  # which would swallow an error
            try:
                return self._show(row, position, labels)
            except Exception as error:
                failure = error
        raise failure or KeyboardInterrupt

    def preview(self, row: int) -> Content | None:
        """Return a line of text or a thumbnail, but call no function: it may draw."""
        if row not in self._previews and not self._is_function:
            try:
                self._previews[row] = as_preview(self._get_item(row))
            except Exception:  # opening the row says why
                self._previews[row] = None
        return self._previews.get(row)

    def _show(self, row: int, position: int, labels: Any) -> dict[str, Any]:
        item, figures = with_figures(lambda: self._get_item(row))
        tokens = []
        if self._model.kind.lengths is not None:
            item, names = self._split(item, row, position)
            labels = labels or [None] * len(names)
            tokens = [
                {
                    "text": what_is_lacking(name) or as_text(name),
                    "label": "" if label is None else as_text(label),
                    "next": k == position,
                }
                for k, (name, label) in enumerate(zip(names, labels, strict=True))
            ]
        if item is None and (self._is_function or tokens):
            return {"content": figures, "tokens": tokens}
        content = as_content(item)
        if content is None:
            display(item)
        return {"content": figures + ([content] if content else []), "tokens": tokens}

    def _split(self, item: Any, row: int, position: int) -> tuple[Any, list]:
        """Return what to show of a sequence's position, and a name for each."""
        assert self._model.kind.lengths is not None
        if self._is_function and not isinstance(item, list):
            return item, list(range(self._model.kind.lengths[row]))
        parts = positions_of(item, row, self._model.kind.lengths[row])
        names = [part if is_word(part) else k for k, part in enumerate(parts)]
        return None if is_word(parts[position]) else parts[position], names
