"""The labels in a table that has been through a spreadsheet."""

from collections import defaultdict
from typing import Any

from skgrf._parameters import check_option
from skgrf._values import plain, show, some
from skgrf._warnings import warn
from skgrf.active._session import Session
from skgrf.active.ledger import Person
from skgrf.active.sheets._lines import Line, answered_lines, column
from skgrf.active.sheets._lost_labels import (
    check_gaps,
    unguarded,
    warn_of_lost_formulas,
)
from skgrf.active.sheets._voters import with_voters
from skgrf.labels import Cell, KnownClasses, Labels, is_blank, matching, normalized

# A row, and who answered it: a person, or None for the owner.
_Answer = tuple[int, Person | None]


def read_sheet(
    session: Session,
    table: Any,
    new_classes: tuple,
    sought: tuple,
    *,
    by: Person | None,
    decimal: str | None,
    overwrite: bool,
    accept_predictions: bool,
) -> tuple[Labels, list | None]:
    """Return the labels that a table adds or changes, and for votes who gave each."""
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
    lines = with_voters(session, answered_lines(session, table), by)
    read = _parse(session, lines, known, decimal)
    _refuse_undated(session, lines, read, new_classes)
    labels = _by_row(session, lines, read)
    if not getattr(table, "attrs", {}).get("as_typed"):
        warn_of_lost_formulas(table, known.classes)
    if len(table) and not lines:
        warn(
            "The table's column 'label' is empty, so nothing was taught. If the "
            "answers are in another column, rename that one."
        )
    ledger = session.ledger
    new = {k: label for k, label in labels.items() if label != ledger.answer_of(*k)}
    # Of two sheets with one answer, the later counts.
    dated = sorted(lines, key=lambda line: line.key.step if line.key else 0)
    made = {(line.row, line.by): line.key.step if line.key else 0 for line in dated}
    kept = [
        k for k in new if not overwrite and _overwrites(session, k, new[k], made[k])
    ]
    if kept:
        warn(
            f"The table disagrees with the learner on these rows, which keep the label "
            f"that they have, or stay forgotten: {some([row for row, _ in kept])}. If "
            "the table is right, read it again with overwrite=True."
        )
    for answer in kept:
        del new[answer]
    people = [person for _, person in new if person is not None]
    return Labels([row for row, _ in new], list(new.values())), people or None


def _parse(
    session: Session, lines: list[Line], known: KnownClasses, decimal: str | None
) -> list:
    """Return each line's label in the present names, which may be newer than it."""
    ledger, by_names = session.ledger, defaultdict(list)
    for k, line in enumerate(lines):
        since = ledger.renames.since(line.key.step if line.key else ledger.n_steps)
        by_names[tuple(tuple(names.items()) for names in since)].append(k)
    labels: dict[int, Any] = {}
    for pairs, places in by_names.items():
        group, renames = [lines[k] for k in places], list(map(dict, pairs))
        read = _parse_before(renames, session, group, known, decimal)
        labels.update(zip(places, read, strict=True))
    return [labels[k] for k in range(len(lines))]


def _parse_before(
    renames: list[dict],
    session: Session,
    lines: list[Line],
    known: KnownClasses,
    decimal: str | None,
) -> list:
    """Read lines made before `renames`. The names of their time come first."""
    kind = session.kind
    retired = {k: new for k, new in session.retired.items() if k not in known.classes}
    older = tuple(dict.fromkeys(name for names in renames for name in names))
    newer = {name for names in renames for name in names.values()}
    present = [e for e in known.classes if not (e in newer and matching(e, older))]
    classes = tuple(dict.fromkeys([*present, *older]))
    classes += tuple(each for each in retired if not matching(each, classes))
    cells = [Cell(line.row, unguarded(line.label, classes)) for line in lines]
    labels = kind.parse_column(cells, known._replace(classes=classes), decimal)
    for names in filter(None, [*renames, retired]):
        labels = [kind.renamed(label, names) for label in labels]
    return labels


def _refuse_undated(
    session: Session, lines: list[Line], labels: list, listed: tuple
) -> None:
    """Refuse a name that has had two meanings, on a line with no key to date it."""
    reused = session.ledger.renames.reused - set(listed)
    for line, label in zip(lines, labels, strict=True) if reused else ():
        for name in (
            () if line.key else reused.intersection(session.kind.classes_in(label))
        ):
            raise ValueError(
                f"The label {show(name)} of row {line.row} named another "
                f"{session.kind.noun} before a rename, and with no key the line may be "
                "of that time. Restore the column 'key', or write the table in the "
                "present names and list this one in new_classes."
            )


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
    if n := sum(
        normalized(a) in ("predicted", "voted") and not is_blank(b) for a, b in pairs
    ):
        raise ValueError(
            f"{n:,} labels of the table have the source 'predicted' or 'voted', as "
            "from results(), and would be taught as if a person had given them. Keep "
            "only the lines that were checked, and pass accept_predictions=True."
        )


def _by_row(session: Session, lines: list[Line], read: list) -> dict[_Answer, Any]:
    """Return each answer's label. A sequence's is put together from its lines."""
    parts: dict[tuple[_Answer, int], Any] = {}
    for line, label in zip(lines, read, strict=True):
        first = parts.setdefault(((line.row, line.by), line.position), label)
        if first != label:
            raise ValueError(
                f"Row {line.row} is in the table twice, as {first!r} and as {label!r}. "
                "Keep one."
            )
    lengths = session.kind.lengths
    if lengths is None:
        return {answer: label for (answer, _), label in parts.items()}
    labels: dict[_Answer, list] = {}
    for (answer, position), label in parts.items():
        if answer not in labels:  # a blank cell leaves an earlier label as it is
            earlier = plain(session.ledger.answer_of(*answer))
            labels[answer] = earlier or [None] * lengths[answer[0]]
        labels[answer][position] = label
    return labels


def _overwrites(session: Session, answer: _Answer, label: Any, made: int) -> bool:
    """Tell whether a label from a sheet `made` at that step undoes later work."""
    ledger = session.ledger
    last = ledger.latest.get(answer)
    if last is None or last["label"] is not None:
        return last is not None and session.kind.overwrites(last["label"], label)
    if last["action"] != "forget" or last["step"] < made:
        return False
    past = (e for e in ledger.history if (e["row"], e.get("by")) == answer)
    given = (e for e in past if e["label"] is not None)
    return any(ledger.renamed(e["label"], e["step"] + 1) == label for e in given)
