"""Labels that a spreadsheet has taken for formulas."""

import warnings
from typing import Any

from skgrf.active._spelling import FORMULA, gist, is_error, matching, tidy
from skgrf.active.sheets._lines import Line, column, is_blank, some

_HOW_TO_TYPE = (
    "A spreadsheet takes a label that starts with =, +, - or @ for a formula, unless "
    "an apostrophe is typed first."
)


def unguarded(line: Line, classes: list) -> Line:
    """Drop the apostrophe that was typed to keep a label from being a formula."""
    text = tidy(line.label)
    is_guarded = text.startswith(tuple(f"'{start}" for start in FORMULA))
    if is_guarded and not matching(text, classes):
        return Line(line.row, line.position, text[1:])
    return line


def check_formulas(lines: list[Line], classes: list, is_file: bool) -> None:
    """Refuse a formula or its error, which a first table would make a class of."""
    for line in lines:
        is_formula = is_file and tidy(line.label)[:1] == "=" != tidy(line.label)
        if (is_formula or is_error(line.label)) and not matching(line.label, classes):
            raise ValueError(
                f"The label {line.label!r} of row {line.row} is a formula or its "
                f"error. {_HOW_TO_TYPE} Type the label again, or paste a formula's "
                "result as a value. If it is a class, list it in new_classes."
            )


def warn_of_lost_formulas(table: Any, classes: list) -> None:
    """Warn of empty cells that may have held a formula, which pandas leaves out."""
    cells: Any = column(table, "label")
    rows: Any = column(table, "row", required=False) or column(table, "id")
    # A formula that was never run is read as "", and one that failed as NaN.
    lost = [
        k for k, cell in enumerate(cells) if isinstance(cell, float) and cell != cell
    ]
    if any(_looks_like_formula(each) for each in classes):
        lost = [
            k for k, cell in enumerate(cells) if cell is not None and is_blank(cell)
        ]
    elif not any(isinstance(cell, str) and not cell for cell in cells):
        return  # NaN stands for every empty cell
    if lost_rows := [rows[k] for k in lost if not is_blank(rows[k])]:
        warnings.warn(
            f"These rows have no label, but pandas may have dropped one: "
            f"{some(lost_rows)}. {_HOW_TO_TYPE} Pass teach_table the file's path, "
            "and it reads what was typed.",
            stacklevel=4,
        )


def _looks_like_formula(label: Any) -> bool:
    # "+", "-" and "-1" are typed with no trouble.
    text = gist(label)
    return isinstance(text, str) and len(text) > 1 and text.startswith(FORMULA)
