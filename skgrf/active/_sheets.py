"""A batch of rows as a table for a spreadsheet."""

from typing import Any

import numpy as np

from skgrf._typing import Ints
from skgrf.active._items import item_getter, positions_of
from skgrf.active._journal import row_key
from skgrf.active._ledger import plain
from skgrf.active._models import Model
from skgrf.active._spelling import gist

_OWN_COLUMNS = "row", "position", "label", "key"
# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA = "=", "+", "-", "@", "\t", "\r"


def make_sheet(model: Model, rows: Ints, items: Any) -> Any:
    """Return a DataFrame with a line, and an empty label, for each row or position."""
    import pandas as pd

    get_item = None if items is None else item_getter(items, model)
    lines = []
    for row in rows.tolist():
        # The key stands between the item and its label, so no sort can leave it out.
        ends = {"key": key_of(model, row), "label": None}
        node = {} if model.ids is None else {"node": _inert(model.ids[row])}
        item = None if get_item is None else get_item(row)
        if model.lengths is None:
            lines.append({"row": row} | node | _cells(item) | ends)
            continue
        for position, part in enumerate(positions_of(item, row, model)):
            lines.append({"row": row, "position": position} | _cells(part) | ends)
    return pd.DataFrame(lines, columns=None if lines else ["row", "key", "label"])


def key_of(model: Model, row: int) -> str:
    """Return the code that ties a line of a sheet to its row and its pool."""
    return row_key(row, model.table(np.array([row])))


def _cells(item: Any) -> dict[Any, Any]:
    if item is None:
        return {}
    cells = item if isinstance(item, dict) else {"item": item}
    return {
        f"item {name}" if gist(name) in _OWN_COLUMNS else _inert(name): _inert(value)
        for name, value in cells.items()
    }


def _inert(value: Any) -> Any:
    value = plain(value)
    return (
        f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA) else value
    )
