"""The lines of a filled-in table, each with the row of the pool that it is for."""

from functools import cached_property
from typing import Any, NamedTuple

from skgrf._values import plain, some
from skgrf._warnings import warn
from skgrf.active._session import Session
from skgrf.active.sheets._keys import Key, check_keys, id_codes, row_code
from skgrf.active.sheets._writing import VOTER, as_cell
from skgrf.labels import is_blank, normalized, whole_number


class Line(NamedTuple):
    """An answer, as it was typed."""

    row: int
    position: int
    label: Any
    key: Key | None
    by: Any  # the cell that names a person, or None if there is no such column


def answered_lines(session: Session, table: Any) -> list[Line]:
    """Return the lines that have a label, unless their id has left the pool."""
    lengths, finder = session.kind.lengths, _RowFinder(session)
    labels: Any = column(table, "label")
    gaps = [None] * len(labels)
    ids = None if session.keys is None else column(table, "id", required=False)
    rows = column(table, "row", required=ids is None)
    keys = column(table, "key", required=False)
    places = [0] * len(labels) if lengths is None else column(table, "position")
    voters = [
        "" if is_blank(cell) else cell for cell in column(table, VOTER, False) or []
    ]
    columns = (cells or gaps for cells in (rows, ids, keys, places, voters))
    lines, absent = [], []
    for label, cell, name, text, place, by in zip(labels, *columns, strict=True):
        if is_blank(label):
            continue
        key = None if is_blank(text) else Key.read(text)
        if key is not None and key.is_of_id and session.keys is not None:
            row = finder.rows_by_code.get(key.code)
        elif ids is not None and key is None:
            row = finder.by_id(name, label)
        else:
            row = finder.by_number(cell, key, label)
        if row is None:
            absent.append(text if is_blank(name) else name)
            continue
        length = 1 if lengths is None else lengths[row]
        position = _number(place, "position", length, label)
        lines.append(Line(row, position, label, key, by))
    check_keys(session, {line.row: line.key for line in lines if line.key})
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
    def rows_by_code(self) -> dict[str, int]:
        return id_codes(self._ids)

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

    def by_number(self, cell: Any, key: Key | None, label: Any) -> int:
        row = _number(cell, "row", self._model.n_rows, label)
        if key is None:
            return row
        if row not in self._expected:
            self._expected[row] = row_code(self._model, row)
        if key.code != self._expected[row]:
            raise ValueError(
                f"The key {key.code!r} does not go with row {row}: the table was made "
                "for another pool, or one of its columns was sorted alone. Fit the "
                "pool as it was when the table was made, and read the table there."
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
    warn(message)


def column(table: Any, name: str, required: bool = True) -> list | None:
    """Return the cells under a heading, however that is spelt."""
    found = [each for each in table.columns if normalized(each) == name]
    # pandas renames the second column of a name.
    if len(found) > 1 or (found and f"{found[0]}.1" in list(table.columns)):
        raise ValueError(f"The table has more than one column {name!r}. Keep one.")
    if found:
        return [plain(cell) for cell in table[found[0]].to_list()]
    index = getattr(getattr(table, "index", None), "name", "")
    if name in ("row", "id") and normalized(index) == name:
        return table.index.to_list()
    if required:
        raise ValueError(
            f"The table has no column {name!r}. Its columns are "
            f"{list(table.columns)[:8]}. If these are run together, or are not the "
            "headings, pass the file's path in place of a DataFrame. A row is a "
            "position in the pool, and not a DataFrame's index."
        )
    return None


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
