"""The table in a CSV file or a workbook, with each cell as it was typed."""

import csv
import io
import os
import re
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from skgrf.labels import is_blank, normalized

_WORKBOOKS, _OTHER_FORMATS = (".xlsx", ".xlsm"), (".xls", ".xlsb", ".ods", ".numbers")
_NO_HEADINGS = (
    "has no line with the headings 'label' and 'row' or 'id', as query_table makes "
    "them. A row is a position in the pool, and not a DataFrame's index. Restore the "
    "headings"
)


def read_file(file: str | os.PathLike, sep: str | None, encoding: str) -> Any:
    """Return a DataFrame of the lines below the headings, wherever those are."""
    import pandas as pd

    path = Path(file).expanduser()
    if not path.stat().st_size:
        raise ValueError(f"{path} is empty. Save the table again.")
    if path.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(f"{path} cannot be read. Save it as .xlsx or as CSV.")
    is_workbook = path.suffix.lower() in _WORKBOOKS
    headings, *lines = (
        _read_workbook(path) if is_workbook else _read_csv(path, sep, encoding)
    )
    width = len(headings)
    table = pd.DataFrame(
        [line[:width] + [""] * (width - len(line)) for line in lines],
        columns=headings,
        dtype=object,
    )
    table.attrs["as_typed"] = True
    return table


def _are_headings(cells: list) -> bool:
    names = set(map(normalized, cells))
    return "label" in names and bool(names & {"row", "id", "key"})


def _read_csv(path: Path, sep: str | None, encoding: str) -> list[list]:
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not text in {encoding}: {error}. Pass the file's encoding, "
            "such as encoding='cp1252' or 'utf-16', or save it as 'CSV UTF-8'."
        ) from None
    lines = io.StringIO(text).readlines()
    marks = sep or ",;\t|"
    cells = (re.split(f'["{re.escape(marks)}]', line) for line in lines)
    start = next((k for k, each in enumerate(cells) if _are_headings(each)), None)
    if start is None:
        raise ValueError(f"{path} {_NO_HEADINGS}, or pass the file's sep or encoding.")
    try:
        sniffer = csv.Sniffer()
        # An item's heading may hold a comma, which a spreadsheet then leaves unquoted.
        sniffer.preferred = ["\t", ";", ","]
        sep = sep or sniffer.sniff(re.sub('"[^"]*"', "", lines[start]), marks).delimiter
        reader = csv.reader(
            lines[start:], delimiter=sep, skipinitialspace=True, strict=True
        )
        grid = [next(reader)]
        for line in reader:
            if not all(map(is_blank, line[len(grid[0]) :])):
                raise csv.Error(
                    f"line {start + reader.line_num} has more cells than the headings"
                )
            grid.append(line)
    except csv.Error as error:
        raise ValueError(
            f"{path} is not a table with {sep!r} between its cells: {error}. A label "
            f"with {sep!r} needs quotes. If the file has another separator, pass it as "
            "sep."
        ) from None
    return grid


def _read_workbook(path: Path) -> list[list]:
    import pandas as pd

    try:
        # pandas would give a formula's result, or none.
        sheets = pd.read_excel(
            path,
            sheet_name=None,
            header=None,
            dtype=object,
            keep_default_na=False,
            engine="openpyxl",
            engine_kwargs={"data_only": False},
        )
    except BadZipFile:
        raise ValueError(f"{path} is not a workbook. Save it again as .xlsx.") from None
    tables = {}
    for name, sheet in sheets.items():
        grid = sheet.to_numpy(
            object, na_value="#N/A"
        ).tolist()  # only errors are missing
        for start in [k for k, line in enumerate(grid) if _are_headings(line)][:1]:
            tables[name] = grid[start:]
    if not tables:
        raise ValueError(f"{path}, with the sheets {list(sheets)}, {_NO_HEADINGS}.")
    if len(tables) > 1:
        raise ValueError(
            f"{path} has a table on each of the sheets {list(tables)}. Keep one, or "
            "pass pandas.read_excel(path, sheet_name=name, dtype=str, "
            "keep_default_na=False)."
        )
    [grid] = tables.values()
    # Only a label stays a number: as text, 1.234 would be ambiguous.
    is_label = [normalized(each) == "label" for each in grid[0]]
    return [
        [e if keep else str(e) for e, keep in zip(line, is_label, strict=True)]
        for line in grid
    ]
