"""The lines of a filled-in table, each with the row of the pool that it is for."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from skgrf._values import as_values, is_gap
from skgrf.active._session import Session
from skgrf.active._spelling import gist, whole_number
from skgrf.active.ledger._ledger import plain
from skgrf.active.sheets._writing import ID_PREFIX, as_cell, id_key, key_of


@dataclass(frozen=True)
class Line:
    """An answer, as it was typed."""

    row: int
    position: int
    label: Any


def read_file(path: Path, keep_numbers: bool, sep: str, encoding: str) -> Any:
    """Read each cell as it was typed. pandas would give a formula's result, or none."""
    import pandas as pd

    options = {"dtype": str, "keep_default_na": False}
    if path.suffix.lower() == ".xlsx":
        # As text, the number 1.234 would be ambiguous.
        options["dtype"] = object if keep_numbers else str
        table = pd.read_excel(path, engine_kwargs={"data_only": False}, **options)
        return table.fillna("#N/A")  # only a cell that holds an error is missing
    try:
        table = pd.read_csv(path, sep=sep, encoding=encoding, **options)
        # pandas would make an index of the first cells, and shift the others.
        if not isinstance(table.index, pd.RangeIndex):
            raise pd.errors.ParserError("a line has more cells than the headings")
        return table.fillna("")
    except (pd.errors.ParserError, UnicodeDecodeError) as error:
        raise ValueError(
            f"{path} is not a table in {encoding} with {sep!r} between its cells: "
            f"{str(error).strip()}. Pass the file's sep, encoding or both. A label "
            f"with {sep!r} needs quotes. To skip lines above the headings, pass a "
            "DataFrame from pandas.read_csv, with skiprows, dtype=str and "
            "keep_default_na=False."
        ) from None


def answered_lines(session: Session, table: Any) -> list[Line]:
    """Return the lines that have a label, unless their id has left the pool."""
    lengths, finder = session.model.lengths, _RowFinder(session)
    labels: Any = column(table, "label")
    gaps = [None] * len(labels)
    ids = None if session.keys is None else column(table, "id", required=False)
    rows = column(table, "row", required=ids is None)
    keys = column(table, "key", required=False)
    places = [0] * len(labels) if lengths is None else column(table, "position")
    columns = (cells or gaps for cells in (rows, ids, keys, places))
    lines, absent = [], []
    for label, cell, name, key, place in zip(labels, *columns, strict=True):
        if is_blank(label):
            continue
        if session.keys is not None and str(gist(key)).startswith(ID_PREFIX):
            row = finder.rows_by_key.get(str(gist(key)))
        elif ids is not None and is_blank(key):
            row = finder.by_id(name, label)
        else:
            row = finder.by_number(cell, key, label)
        if row is None:
            absent.append(key if is_blank(name) else name)
            continue
        length = 1 if lengths is None else lengths[row]
        lines.append(Line(row, _number(place, "position", length, label), label))
    if absent:
        _tell_of_absent(list(dict.fromkeys(absent)), bool(lines))
    return lines


class _RowFinder:
    """The three ways in which a line can name its row."""

    def __init__(self, session: Session) -> None:
        self._model = session.model
        self._ids = (session.keys or [])[: self._model.n_rows]
        self._expected: dict[int, str] = {}

    @cached_property
    def rows_by_key(self) -> dict[str, int]:
        return {id_key(each): row for row, each in enumerate(self._ids)}

    @cached_property
    def _rows_by_text(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, each in enumerate(self._ids):
            for text in {str(each), str(as_cell(each))}:
                rows.setdefault(text, []).append(row)
        return rows

    def by_id(self, cell: Any, label: Any) -> int | None:
        """Match text exactly, and a number only to a number: 01 and 1 are two ids."""
        is_text, number = isinstance(cell, str), whole_number(cell)
        texts = [cell, cell.strip()] if is_text else []
        rows = next(filter(None, map(self._rows_by_text.get, texts)), [])
        if not rows:
            alike = self._rows_by_text.get(str(cell if number is None else number), [])
            rows = [k for k in alike if not isinstance(self._ids[k], str)]
        if is_blank(cell) or len(rows) > 1:
            raise ValueError(
                f"Beside the label {label!r}, the key is empty and the id, {cell!r}, "
                "names no single row. Restore either, or delete that line."
            )
        return rows[0] if rows else None

    def by_number(self, cell: Any, key: Any, label: Any) -> int:
        row = _number(cell, "row", self._model.n_rows, label)
        if is_blank(key):
            return row
        if row not in self._expected:
            self._expected[row] = key_of(self._model, row)
        if gist(key) != self._expected[row]:
            raise ValueError(
                f"The key {key!r} does not go with row {row}: the table was made for "
                "another pool, or its row numbers have changed, as by sorting one "
                "column alone. If you are sure of the rows, drop the key column."
            )
        return row


def _tell_of_absent(ids: list, has_others: bool) -> None:
    message = (
        f"These ids of the table are not in the pool, so their labels are not taught: "
        f"{some(ids)}. Read the table again when they are back. If they are text that "
        "pandas has made numbers of, pass the file's path."
    )
    if not has_others:
        raise ValueError(message)
    warnings.warn(message, stacklevel=5)


def column(table: Any, name: str, required: bool = True) -> list | None:
    """Return the cells under a heading, however that is spelt."""
    found = [each for each in table.columns if gist(each) == name]
    # pandas renames the second column of a name.
    if len(found) > 1 or (found and f"{found[0]}.1" in list(table.columns)):
        raise ValueError(f"The table has more than one column {name!r}. Keep one.")
    if found:
        return [plain(cell) for cell in table[found[0]].to_list()]
    index = getattr(getattr(table, "index", None), "name", "")
    if name in ("row", "id") and gist(index) == name:
        return table.index.to_list()
    if required:
        raise ValueError(
            f"The table has no column {name!r}. Its columns are "
            f"{list(table.columns)[:8]}. If these are run together, pass the file's "
            "separator, such as sep=';'. If they are not the headings, skip the "
            "lines above those, with pandas' skiprows."
        )
    return None


def is_blank(cell: Any) -> bool:
    """Tell whether a cell is missing, or holds only spaces."""
    if isinstance(cell, list | np.ndarray):  # of tags
        return False
    return bool(is_gap(as_values([cell]))[0]) or gist(cell) == ""


def some(values: list) -> str:
    """Write the first few values for a message."""
    return ", ".join(map(repr, values[:10])) + (", …" if len(values) > 10 else "")


def _number(cell: Any, heading: str, limit: int, label: Any) -> int:
    number = whole_number(cell)
    if number is None or not 0 <= number < limit:
        found = "is empty" if is_blank(cell) else f"holds {cell!r}"
        raise ValueError(
            f"Beside the label {label!r}, the column {heading!r} {found}, where a "
            f"whole number from 0 to {limit - 1} is due. Restore it, or delete that "
            "line."
        )
    return number
