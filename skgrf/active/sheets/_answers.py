"""The labels in a table that has been through a spreadsheet."""

import io
import os
import warnings
from itertools import chain, islice
from pathlib import Path
from typing import Any

from skgrf._parameters import check_option
from skgrf.active._session import Session
from skgrf.active._spelling import (
    gist,
    matching,
    nearest,
    tidy,
    whole_number,
)
from skgrf.active._tags import arranged
from skgrf.active._tasks import Task
from skgrf.active.ledger._ledger import plain
from skgrf.active.sheets._formulas import (
    check_formulas,
    unguarded,
    warn_of_lost_formulas,
)
from skgrf.active.sheets._lines import Line, answered_lines, column, read_file, some
from skgrf.active.sheets._targets import read_numbers, split_tags

_HOW_TO_READ = "Read the file with dtype=str and keep_default_na=False."


def read_sheet(
    session: Session,
    table: Any,
    new_classes: Any,
    decimal: str | None,
    sought: list,
    **csv: str,
) -> dict[int, Any]:
    """Return the label of each row that the table answers, unless it has that one."""
    task, is_file = session.model.task, isinstance(table, str | os.PathLike)
    _check_options(task, new_classes, decimal)
    if is_file:
        table = read_file(Path(table).expanduser(), task == "regression", **csv)
    if not hasattr(table, "columns"):
        raise TypeError(
            "table must be a DataFrame, or the path of a CSV or an Excel file, not "
            f"{type(table).__name__}."
        )
    classes = _classes(session, new_classes)
    if classes and not session.answers.fixed:  # a search's first hit is no slip
        is_text = isinstance(classes[0], str)
        new = [plain(each) for each in sought if each not in classes]
        classes += [each for each in new if isinstance(each, str) == is_text]
    _check_gaps(column(table, "label"), classes)
    lines = [unguarded(line, classes) for line in answered_lines(session, table)]
    if task != "regression":
        check_formulas(lines, classes, is_file)
    if not is_file:
        warn_of_lost_formulas(table, classes)
    if len(table) and not lines:
        warnings.warn(
            "The table's column 'label' is empty, so nothing was taught. If the "
            "answers are in another column, rename that one.",
            stacklevel=3,
        )
    if task == "regression":
        read: list = read_numbers(lines, decimal)
    elif task == "multilabel":
        read = _read_tags(lines, classes, session.answers.fixed)
    else:
        read = _read_classes(lines, classes, session.answers.fixed)
    labels: dict[tuple[int, int], Any] = {}
    for line, label in zip(lines, read, strict=True):
        if labels.setdefault((line.row, line.position), label) != label:
            raise ValueError(
                f"Row {line.row} is in the table twice, as "
                f"{labels[line.row, line.position]!r} and as {label!r}. Keep one."
            )
    answers = {
        row: label
        for row, label in _by_row(session, labels).items()
        if label != plain(session.ledger.label_of(row))
    }
    _warn_of_overruling(session, answers)
    if answers:
        _warn_of_predictions(table)
    if task == "multilabel":  # a list of 0 and 1 could be taken for indicators
        return {row: set(tags) for row, tags in answers.items()}
    return answers


def _check_options(task: Task, new_classes: Any, decimal: Any) -> None:
    check_option("decimal", decimal, (None, ".", ","))
    if task == "regression" and new_classes is not None:
        raise ValueError("new_classes does not apply to a regression. Leave it out.")
    if task != "regression" and decimal is not None:
        raise ValueError("decimal applies only to a regression. Leave it out.")


def _classes(session: Session, new_classes: Any) -> list:
    """Return the classes that the table may use."""
    known = [plain(each) for each in session.answers.classes]
    named = (
        [] if new_classes is None else [plain(each) for each in _listed(new_classes)]
    )
    classes = known + [each for each in named if each not in known]
    if session.answers.fixed and len(classes) > len(known):
        raise ValueError(
            f"new_classes has {classes[len(known)]!r}, but the learner accepts only "
            f"its classes, {known}. Add it to those and fit again."
        )
    return classes


def _read_classes(lines: list[Line], classes: list, fixed: bool) -> list:
    classes = classes or _first_classes(lines)
    _check_known(lines, classes, fixed)
    return [_resolve(line, classes) for line in lines]


def _read_tags(lines: list[Line], tags: list, fixed: bool) -> list[list]:
    cells = [split_tags(line, tags) for line in lines]
    read = iter(_read_classes(list(chain.from_iterable(cells)), tags, fixed))
    return [arranged((), islice(read, len(cell))) for cell in cells]


def _warn_of_overruling(session: Session, answers: dict[int, Any]) -> None:
    """Warn of changed and forgotten labels: an old table may undo a correction."""
    latest = session.ledger.latest

    def overrules(row: int) -> bool:
        old, new = latest[row]["label"], answers[row]
        if old is not None and session.model.lengths is not None:
            return any(a is not None and a != b for a, b in zip(old, new, strict=True))
        was_forgotten = latest[row]["action"] == "forget"
        return old is not None or (was_forgotten and latest[row]["previous"] == new)

    rows = [row for row in answers if row in latest and overrules(row)]
    if rows:
        warnings.warn(
            f"The table replaces the label, or restores a forgotten one, of these "
            f"rows: {some(rows)}. If the table is out of date, call undo().",
            stacklevel=4,
        )


def _warn_of_predictions(table: Any) -> None:
    """Notice the table of `results`, whose guesses would become labels."""
    names = list(table.columns)
    has_doubts = any(str(name).startswith(("probability", "std")) for name in names)
    if "key" in names or "source" not in names or not has_doubts:
        return
    if "predicted" in map(str, table["source"].to_list()):
        warnings.warn(
            "The table comes from results(), and its predicted labels are taught as "
            "if you had given them. Unless you have checked each, call undo() and "
            "pass only the lines that you have.",
            stacklevel=4,
        )


def _listed(classes: Any) -> Any:
    if isinstance(classes, str) or not hasattr(classes, "__iter__"):
        raise TypeError(f"new_classes must be a list of labels, not {classes!r}.")
    return classes


def _check_gaps(cells: Any, classes: list) -> None:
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
            f"it cannot be told from an empty cell. {_HOW_TO_READ}"
        )


def _first_classes(lines: list[Line]) -> list:
    """Return the classes of a table that comes before any is known."""
    spellings: dict[Any, Any] = {}
    for line in lines:
        first = spellings.setdefault(gist(line.label), line.label)
        if tidy(first) != tidy(line.label) and whole_number(first) is None:
            raise ValueError(
                f"The table has both {first!r} and {line.label!r}, and no class is "
                "known yet. List the classes, as you want them spelt, in new_classes."
            )
    values = list(spellings.values())
    if all(isinstance(value, bool) for value in values):
        return values
    numbers = [whole_number(value) for value in values]
    if None in numbers and set(numbers) != {None}:
        raise ValueError(
            f"The table has whole numbers as well as {values[numbers.index(None)]!r}, "
            "and no class is known yet. Empty that cell, or list the classes in "
            "new_classes."
        )
    return [tidy(value) for value in values] if None in numbers else numbers


def _check_known(lines: list[Line], classes: list, fixed: bool) -> None:
    strange = [line for line in lines if not matching(line.label, classes)]
    if not strange:
        return
    first, *others = strange
    close = nearest(first.label, classes)
    guess = "" if close is None else f" Is it {close!r}?"
    remedy = "" if fixed else ", or list it in new_classes"
    more = some([(line.row, line.label) for line in others])
    raise ValueError(
        f"The label {first.label!r} of row {first.row} is not one of the classes, "
        f"{classes}.{guess} Correct it, or empty the cell{remedy}."
        + (f" The same goes for these rows and labels: {more}." if others else "")
    )


def _resolve(line: Line, classes: list) -> Any:
    found = matching(line.label, classes)
    if len(found) > 1:
        raise ValueError(
            f"The label {line.label!r} of row {line.row} could be any of the classes "
            f"{found}. Spell it exactly. {_HOW_TO_READ}"
        )
    return found[0]


def _by_row(session: Session, labels: dict[tuple[int, int], Any]) -> dict[int, Any]:
    lengths = session.model.lengths
    if lengths is None:
        return {row: label for (row, _), label in labels.items()}
    sequences: dict[int, list] = {}
    for (row, position), label in labels.items():
        if row not in sequences:  # a blank cell leaves an earlier label standing
            sequences[row] = (
                plain(session.ledger.label_of(row)) or [None] * lengths[row]
            )
        sequences[row][position] = label
    return sequences
