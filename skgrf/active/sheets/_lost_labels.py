"""Labels that a spreadsheet took for formulas, or that pandas took for gaps."""

import io
from typing import Any

from skgrf._values import some
from skgrf._warnings import warn
from skgrf.active.sheets._lines import column
from skgrf.labels import (
    FORMULA,
    HOW_TO_READ,
    HOW_TO_TYPE,
    is_blank,
    matching,
    normalized,
    tidy,
)


def unguarded(label: Any, classes: tuple) -> Any:
    """Drop the apostrophe that was typed to keep a label from being a formula."""
    text = tidy(label)
    is_guarded = text.startswith(tuple(f"'{start}" for start in FORMULA))
    return text[1:] if is_guarded and not matching(text, classes) else label


def check_gaps(cells: Any, classes: tuple) -> None:
    """Refuse gaps that may be a class, such as "None", that pandas read as missing."""
    if not any(isinstance(cell, float) and cell != cell for cell in cells):
        return
    import pandas as pd

    words = [each for each in classes if isinstance(each, str)]
    text = pd.DataFrame({"word": words}).to_csv()
    lost = pd.read_csv(io.StringIO(text))["word"].isna()
    if lost.any():
        raise ValueError(
            f"pandas reads the class {words[lost.argmax()]!r} as a missing value, so "
            f"it cannot be told from an empty cell. {HOW_TO_READ}"
        )


def warn_of_lost_formulas(table: Any, classes: tuple) -> None:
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
        warn(
            f"These rows have no label, but pandas may have dropped one: "
            f"{some(lost_rows)}. {HOW_TO_TYPE} Pass teach_table the file's path, "
            "and it reads what was typed."
        )


def _looks_like_formula(label: Any) -> bool:
    # "+", "-" and "-1" are typed with no trouble.
    text = normalized(label)
    return isinstance(text, str) and len(text) > 1 and text.startswith(FORMULA)
