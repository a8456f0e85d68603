"""The labels in a table that has been through a spreadsheet."""

from typing import Any

from skgrf._parameters import check_option
from skgrf._values import plain, some
from skgrf._warnings import warn
from skgrf.active._session import Session
from skgrf.active.sheets._lines import Line, answered_lines, column
from skgrf.active.sheets._lost_labels import (
    check_gaps,
    unguarded,
    warn_of_lost_formulas,
)
from skgrf.labels import Cell, KnownClasses, Labels, is_blank, normalized


def read_sheet(
    session: Session,
    table: Any,
    new_classes: tuple,
    sought: tuple,
    *,
    decimal: str | None,
    overwrite: bool,
    accept_predictions: bool,
) -> Labels:
    """Return the labels that a table adds or, with `overwrite`, changes."""
    if not hasattr(table, "columns"):
        raise TypeError(
            "table must be a DataFrame, or the path of a CSV or an Excel file, not "
            f"{type(table).__name__}."
        )
    check_option("decimal", decimal, (None, ".", ","))
    if session.kind.has_classes and decimal is not None:
        raise ValueError("decimal applies only to a regression. Leave it out.")
    if not accept_predictions:
        _refuse_predictions(table)
    known = _known(session, new_classes, sought)
    check_gaps(column(table, "label"), known.classes)
    lines = answered_lines(session, table)
    cells = [Cell(line.row, unguarded(line.label, known.classes)) for line in lines]
    labels = _by_row(session, lines, session.kind.parse_column(cells, known, decimal))
    if not getattr(table, "attrs", {}).get("as_typed"):
        warn_of_lost_formulas(table, known.classes)
    if len(table) and not lines:
        warn(
            "The table's column 'label' is empty, so nothing was taught. If the "
            "answers are in another column, rename that one."
        )
    new = {
        k: label for k, label in labels.items() if label != session.ledger.label_of(k)
    }
    made = {line.row: line.key.step if line.key else 0 for line in lines}
    kept = [
        k for k in new if not overwrite and _overwrites(session, k, new[k], made[k])
    ]
    if kept:
        warn(
            f"The table disagrees with the learner on these rows, which keep the label "
            f"that they have, or stay forgotten: {some(kept)}. If the table is right, "
            "read it again with overwrite=True."
        )
    for row in kept:
        del new[row]
    return Labels(list(new), list(new.values()))


def _known(session: Session, new_classes: tuple, sought: tuple) -> KnownClasses:
    """Return the classes that the table may use."""
    known, kind = session.known, session.kind
    if new_classes and not kind.has_classes:
        raise ValueError(
            f"new_classes does not apply to {kind.description}. Leave it out."
        )
    classes = tuple(dict.fromkeys(known.classes + new_classes))
    if known.fixed and len(classes) > len(known.classes):
        raise ValueError(
            f"new_classes has {classes[len(known.classes)]!r}, but the learner accepts "
            f"only its classes, {list(known.classes)}. Add it to those and fit again."
        )
    if classes and not known.fixed:  # a search's target may come before it has a label
        is_text = isinstance(classes[0], str)
        classes += tuple(
            e for e in sought if e not in classes and isinstance(e, str) == is_text
        )
    return known._replace(classes=classes)


def _refuse_predictions(table: Any) -> None:
    """Refuse the table of `results`, whose guesses would become a person's labels."""
    sources = column(table, "source", required=False)
    if sources is None or column(table, "key", required=False):
        return
    pairs = zip(sources, column(table, "label") or [], strict=True)
    if n := sum(normalized(a) == "predicted" and not is_blank(b) for a, b in pairs):
        raise ValueError(
            f"{n:,} labels of the table have the source 'predicted', as from "
            "results(), and would be taught as if a person had given them. Keep only "
            "the lines that were checked, and pass accept_predictions=True."
        )


def _by_row(session: Session, lines: list[Line], read: list) -> dict[int, Any]:
    """Return each row's label, which for a sequence is put together from its lines."""
    parts: dict[tuple[int, int], Any] = {}
    for line, label in zip(lines, read, strict=True):
        if (first := parts.setdefault((line.row, line.position), label)) != label:
            raise ValueError(
                f"Row {line.row} is in the table twice, as {first!r} and as {label!r}. "
                "Keep one."
            )
    lengths = session.kind.lengths
    if lengths is None:
        return {row: label for (row, _), label in parts.items()}
    labels: dict[int, list] = {}
    for (row, position), label in parts.items():
        if row not in labels:  # a blank cell leaves an earlier label as it is
            labels[row] = plain(session.ledger.label_of(row)) or [None] * lengths[row]
        labels[row][position] = label
    return labels


def _overwrites(session: Session, row: int, label: Any, made: int) -> bool:
    """Tell whether a label from a sheet `made` at that step undoes later work."""
    last = session.ledger.latest.get(row)
    if last is None or last["label"] is not None:
        return last is not None and session.kind.overwrites(last["label"], label)
    if last["action"] != "forget" or last["step"] < made:
        return False
    return any(e["row"] == row and e["label"] == label for e in session.ledger.history)
