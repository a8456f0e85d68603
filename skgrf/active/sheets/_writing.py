"""A batch of rows as a table for a spreadsheet."""

import re
from datetime import date, time, timedelta
from numbers import Real
from typing import Any

import numpy as np

from skgrf._typing import Ints
from skgrf._values import as_values, is_gap, plain
from skgrf.active._session import Session
from skgrf.active.identity import item_getter, positions_of
from skgrf.active.ledger import Person
from skgrf.active.sheets._keys import Key
from skgrf.labels import FORMULA, is_error, normalized

VOTER = "voted by"  # the heading over the name of the person whose sheet it is
_OWN_COLUMNS = "row", "position", "label", "key", VOTER
# Characters that end a CSV's line, or that an Excel file cannot hold.
_BREAKS = re.compile("\r\n|[\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_UNWRITABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_LENGTH, _MAX_EXACT = 32_767, 10**15  # of a cell's text and number in Excel


def make_sheet(
    session: Session, rows: Ints, items: Any, by: Person | None = None
) -> Any:
    """Return a DataFrame with a line, and an empty label, for each row or position."""
    import pandas as pd

    model, lengths = session.model, session.kind.lengths
    get_item = None if items is None else item_getter(items, session.pool)
    lines = []
    for row in rows.tolist():
        names: dict[str, Any] = {"row": row}
        if session.keys is not None:
            names["id"] = as_cell(session.keys[row])
        if model.ids is not None:
            names["node"] = as_cell(model.ids[row])
        if by is not None:
            names[VOTER] = as_cell(by)
        # The key stands between the item and its label, so no sort can leave it out.
        ends = {"key": str(Key.of(session, row, by is not None)), "label": None}
        item = None if get_item is None else get_item(row)
        if lengths is None:
            lines.append(names | _cells(item, names) | ends)
            continue
        for position, part in enumerate(positions_of(item, row, lengths[row])):
            lines.append(names | {"position": position} | _cells(part, names) | ends)
    if lines:
        return pd.DataFrame(lines)
    optional = {"id": session.keys, "node": model.ids, VOTER: by, "position": lengths}
    used = [name for name, values in optional.items() if values is not None]
    return pd.DataFrame(columns=["row", *used, "key", "label"])


def _cells(item: Any, names: dict[str, Any]) -> dict[Any, Any]:
    """Return an item's cells, under headings that are not the sheet's own."""
    if item is None:
        return {}
    cells = item if isinstance(item, dict) else {"item": item}
    taken = {*_OWN_COLUMNS, *names} - {"node"}
    return {
        f"item {name}" if normalized(name) in taken else as_cell(name): as_cell(value)
        for name, value in cells.items()
    }


def as_cell(value: Any) -> Any:
    """Return a value that stays what it is, in one cell of a CSV or an Excel file."""
    value = plain(value)
    is_long = isinstance(value, int) and abs(value) >= _MAX_EXACT
    is_time = isinstance(value, date | time | timedelta | np.datetime64)
    is_native = isinstance(value, Real) or is_time
    if is_native and not is_long and getattr(value, "tzinfo", None) is None:
        return value
    if not hasattr(value, "__len__") and is_gap(as_values([value]))[0]:
        return value
    text = _UNWRITABLE.sub("\ufffd", _BREAKS.sub("\n", str(value)))
    if text.lstrip().startswith(FORMULA) or text.startswith("\t") or is_error(text):
        text = f"'{text}"
    return text if len(text) <= _MAX_LENGTH else text[: _MAX_LENGTH - 1] + "…"
