"""Showing a row's item, large or as a line of the history."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import ipywidgets
from IPython import get_ipython
from IPython.display import display

from skgrf.active import Session, item_getter, positions_of
from skgrf.notebook.widget._content import (
    Content,
    as_content,
    as_summary,
    as_text,
    is_word,
    what_is_lacking,
    with_figures,
)


class ItemView:
    """The user's `items` as data for the page, and an output area for the rest."""

    def __init__(self, items: Any, session: Session, output: ipywidgets.Output) -> None:
        self._items, self._session, self._output = items, session, output
        self._get_item = item_getter(items, session.pool)
        self._lengths = session.kind.lengths
        self._summaries: dict[int, Content | None] = {}
        self._words: dict[int, list[str]] = {}
        self.follows_cursor = False  # whether each position of the row has an item

    def of_session(self, session: Session) -> "ItemView":
        """Return the view of a learner that may have been fitted again."""
        if session is self._session:
            return self
        has_ids = session.pool.ids is not None or session.model.ids is not None
        is_keyed = has_ids and isinstance(self._items, Mapping)
        if self._items is None or is_keyed:
            return ItemView(self._items, session, self._output)
        if not session.pool.has_same_rows(self._session.pool):
            raise ValueError(
                "The learner has another pool now, so these items may belong to other "
                "rows. Make a new widget, with the new pool's items."
            )
        # Not read anew, since the user may have sorted the items in place.
        self._session = session
        return self

    def name_of(self, row: int) -> str:
        """Return a row's number, and any id, node or pandas index that it has."""
        pool, nodes = self._session.pool, self._session.model.ids
        if pool.ids is not None:
            return as_text(f"row {row}, id {pool.ids[row]}")
        if nodes is not None:
            return as_text(f"row {row}, node {nodes[row]}")
        own = [self._items.index] if hasattr(self._items, "iloc") else []
        names = [index[row] for index in pool.indexes + own if index[row] != row]
        return as_text(f"row {row}" + "".join(f", index {e}" for e in names[:1]))

    def show(self, row: int | None, position: int = 0) -> list[Content]:
        """Return the row's content, and send what has none to the output area."""
        if get_ipython() is not None:  # elsewhere it prints terminal codes
            self._output.clear_output()
        self.follows_cursor, failure = False, None
        if row is None:
            return []
        with self._output:  # which would swallow an error
            try:
                return self._show(row, position)
            except Exception as error:
                failure = error
        raise failure or KeyboardInterrupt

    def summary(self, row: int) -> Content | None:
        """Return an item's text or a thumbnail. A function's must have been shown."""
        if row not in self._summaries and not callable(self._items):  # it may draw
            with suppress(Exception):  # opening the row says why
                self._remember(row, self._get_item(row))
        return self._summaries.get(row)

    def words(self, row: int) -> list[str]:
        """Return a name for each position of a sequence."""
        if self._lengths is None:
            return []
        self.summary(row)
        return self._words.get(row) or list(map(str, range(self._lengths[row])))

    def _show(self, row: int, position: int) -> list[Content]:
        item, figures = with_figures(lambda: self._get_item(row))
        if parts := self._remember(row, item):
            self.follows_cursor = not all(map(is_word, parts))
            item = parts[min(position, len(parts) - 1)]
            if item is None or is_word(item):
                return figures
        if item is None and callable(self._items):
            return figures
        if (content := as_content(item)) is None:
            display(item)
        return figures + ([content] if content else [])

    def _remember(self, row: int, item: Any) -> list:
        """Keep an item's summary and words, and return the parts of a sequence."""
        is_whole = callable(self._items) and not isinstance(item, list)
        if self._lengths is None or is_whole:
            is_drawn = item is None and callable(self._items)
            self._summaries[row] = None if is_drawn else as_summary(item)
            return []
        parts = positions_of(item, row, self._lengths[row])
        names = [part if is_word(part) else k for k, part in enumerate(parts)]
        self._words[row] = [what_is_lacking(each) or as_text(each) for each in names]
        has_words = any(map(is_word, parts))
        self._summaries[row] = (
            as_summary(" ".join(self._words[row])) if has_words else None
        )
        return parts
