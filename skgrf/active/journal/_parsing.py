"""From a journal's records, of any version, to its header and steps."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from skgrf._warnings import warn
from skgrf.active.identity import DIGEST, RowsById
from skgrf.active.journal._jobs import read_job_step
from skgrf.active.journal._lines import OPENING, VERSION, from_json, split, unsealed
from skgrf.active.ledger import ACTIONS, Closing, Draw, Ledger, Step, is_person
from skgrf.exceptions import JournalError
from skgrf.labels import KINDS, Classes, LabelKind, Sequences


class _UnsupportedError(Exception):
    """A sound line that this release cannot play."""


@dataclass
class Contents:
    """What a journal holds."""

    data: bytes  # the whole lines
    torn: bytes  # the start of a line that was never finished
    header: dict[str, Any] | None = None  # None until the first line is whole
    kind: LabelKind = field(default_factory=Classes)
    ledger: Ledger = field(default_factory=lambda: Ledger(0, Classes()))
    # The steps' records, each with "rows" also if it has ids.
    records: list[dict[str, Any]] = field(default_factory=list)
    # If it knows rows by id: the pool's ids, and then those that have left it.
    keys: list | None = None
    nodes: dict[int, Any] = field(default_factory=dict)  # by row, as are the digests
    digests: dict[int, str | None] = field(default_factory=dict)


def parse(data: bytes, path: str, keys: list | None = None) -> Contents:
    """Check every line of a journal, and play its steps on the pool that has `keys`."""
    lines, torn = split(data)
    contents = Contents(data[: len(data) - len(torn)], torn)
    if not lines:
        return contents
    number, *numbers = lines
    _check_version(lines[number], path)
    rows = RowsById(keys or [])
    try:
        header = contents.header = _read_header(unsealed(lines[number]))
        # Older versions have no project key. The first step's time makes one unique.
        start = b"".join(line.strip() for line in list(lines.values())[:2])
        header.setdefault("project", hashlib.sha256(start).hexdigest()[:16])
        contents.kind = KINDS[header["task"]]()
        contents.keys = rows.keys if header["ids"] else None
        n_rows = len(rows.keys) if header["ids"] else header["n_rows"]
        columns = _read_columns(header, contents.kind) or ()
        contents.ledger = Ledger(n_rows, contents.kind, columns)
        for number in numbers:
            _play(unsealed(lines[number]), contents, rows)
        number = next(iter(lines))
        _read_sample(header.get("sample"), contents, rows, n_rows)
    except _UnsupportedError as error:
        raise JournalError(
            f"Line {number} of the journal {path} holds {error}, which this release "
            "cannot read. Upgrade scikit-grf, or import the code that defines it."
        ) from None
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise JournalError(
            f"Line {number} of the journal {path} is damaged: {cause}. Restore the "
            "file from a backup, or see 'A damaged journal' in the manual's "
            "troubleshooting page to save the other lines."
        ) from None
    labels = (record["label"] for record in contents.ledger.history)
    if contents.kind.one_class_a_row and list in map(type, labels):
        contents.kind = contents.ledger.kind = Sequences()
    return contents


def digested_rows(record: dict[str, Any]) -> list[int]:
    """Return the rows of a step's record that its "digests" are of."""
    if record["action"] == "audit":
        return [record["rows"][k] for k in record["sample"]]
    return record["rows"] if record["action"] in ("teach", "skip") else []


def warn_of_torn(torn: bytes, path: str) -> None:
    """Warn if a journal's end is torn."""
    if torn:
        warn(
            f"The last line of the journal {path} was never finished, and is dropped: "
            f"{torn[:200]!r}. The call that was writing it had not returned, so the "
            "row is still to be labelled."
        )


def _check_version(line: bytes, path: str) -> None:
    match = re.match(re.escape(OPENING) + rb'"version":(\d+)', line)
    if match is None:
        raise JournalError(
            f"{path} is not a journal, or its first line is damaged: it starts with "
            f"{line[:40]!r}. For a new journal, give a path where there is no file."
        )
    if int(match[1]) > VERSION:
        raise JournalError(
            f"The journal {path} has format version {int(match[1])}, and this release "
            f"reads up to version {VERSION}. Upgrade scikit-grf."
        )


def _read_header(record: dict[str, Any]) -> dict[str, Any]:
    has_ids = record["version"] > 1 and record.get("ids") is True
    types = {"seed": int} if has_ids else {"n_rows": int, "seed": int, "pool": dict}
    if record["version"] > 2:
        types |= {"n_rows": int, "project": str}
    for name, expected in types.items():
        if not isinstance(record[name], expected):
            raise ValueError(f"its {name} is {record[name]!r}")
    task = record.get("task", Classes.name)
    if task not in KINDS:
        raise _UnsupportedError(f"labels of the kind {task!r}")
    return record | {"ids": has_ids, "task": task}


def _read_columns(record: dict[str, Any], kind: LabelKind) -> tuple | None:
    if not kind.keeps_class_order or "tags" not in record:
        return None
    return tuple(kind.arrange(tuple(record["tags"]), ()))


def _read_sample(sample: Any, contents: Contents, rows: RowsById, n_rows: int) -> None:
    """Take the digests of the header's rows, but not those rows as absent ones."""
    if sample is None:
        return
    n_keys = len(rows.keys)
    found = sample.get("rows") or [rows[key] for key in from_json(sample["ids"])]
    del rows.keys[n_keys:]
    digests = _read_digests(found, sample["digests"])
    contents.digests |= {row: each for row, each in digests.items() if row < n_rows}


def _read_digests(rows: list[int], digests: list) -> dict[int, str | None]:
    if not all(each is None or re.fullmatch(DIGEST, each) for each in digests):
        raise ValueError("its digests are not digests")
    return dict(zip(rows, digests, strict=True))


def _play(record: dict[str, Any], contents: Contents, rows: RowsById) -> None:
    assert contents.header is not None
    ledger, action, number = contents.ledger, record["action"], record["step"]
    version = contents.header["version"]
    if contents.keys is not None:
        record["rows"] = [rows[key] for key in from_json(record["ids"])]
    if number != ledger.n_steps:
        raise ValueError(f"it holds step {number}, where step {ledger.n_steps} is due")
    is_job = action == "certify" and version > 2
    n_rows = len(contents.keys or range(ledger.n_rows))
    is_idle = action in ("certify", "rename", "undo") and record["rows"] == []
    if not (_are_positions(record["rows"], n_rows) or is_idle):
        raise ValueError("its rows are not rows of the pool")
    if is_job:
        ledger.take(read_job_step(record, ledger, contents.kind))
    elif action == "audit" and version > 1:
        ledger.take(_read_draw(record))
    elif action == "close" and version > 2:
        ledger.take(_read_closing(record, ledger))
    elif action == "rename":
        ledger.take(_read_rename(record, ledger))
    else:
        ledger.take(_read_step(record, ledger, contents.kind))
    if "nodes" in record:
        contents.nodes |= zip(record["rows"], from_json(record["nodes"]), strict=True)
    digested = digested_rows(record)
    digests = record.get("digests", [None] * len(digested))
    contents.digests |= _read_digests(digested, digests)
    contents.records.append(record)


def _are_positions(values: list, size: int) -> bool:
    return bool(values) and all(type(k) is int and 0 <= k < size for k in values)


def _read_step(record: dict[str, Any], ledger: Ledger, kind: LabelKind) -> Step:
    action, rows = record["action"], record["rows"]
    if action not in ACTIONS:
        raise ValueError(f"{action!r} is not an action")
    labels = [from_json(label) for label in record["labels"]]
    if action == "undo" and (rows != ledger.last_rows or not ledger.in_force):
        raise ValueError("it does not undo the step before")
    if action == "teach":
        fits = len(labels) == len(rows) and all(map(kind.is_valid, labels))
    else:
        fits = labels == ledger.propose(action, rows).labels
    if not fits:
        raise ValueError("its labels do not go with its rows")
    columns = _read_columns(record, kind)
    by = _read_people(record)
    return Step(record["step"], action, rows, labels, record["time"], columns, by)


def _read_people(record: dict[str, Any]) -> list | None:
    if "by" not in record:
        return None
    by, n_rows = record["by"], len(record["rows"])
    by = by if isinstance(by, list) else [by] * n_rows
    if len(by) != n_rows or not all(map(is_person, by)) or record["action"] == "undo":
        raise ValueError("its people do not go with its rows")
    return by


def _read_rename(record: dict[str, Any], ledger: Ledger) -> Step:
    names = dict(from_json(record["names"]))
    step = ledger.propose_rename(names, tuple(from_json(record["classes"])))
    given = record["rows"], from_json(record["labels"])
    if None in names.values() or given != (step.rows, step.labels):
        raise ValueError("its labels do not go with its names")
    return replace(step, time=record["time"])


def _read_draw(record: dict[str, Any]) -> Draw:
    rows, predictions, sample = record["rows"], record["predictions"], record["sample"]
    classes = from_json(record["classes"])
    if len(predictions) > len(rows) or not _are_positions(predictions, len(classes)):
        raise ValueError("its predictions do not go with its rows and classes")
    if not _are_positions(sample, len(predictions)) or len(set(sample)) < len(sample):
        raise ValueError("its sample is not drawn from its predictions")
    rows, predictions, sample = map(np.array, (rows, predictions, sample))
    return Draw(record["step"], rows, classes, predictions, sample, record["time"])


def _read_closing(record: dict[str, Any], ledger: Ledger) -> Closing:
    sizes = {draw.number: len(draw.sample) for draw in ledger.draws}
    audit, size = record["audit"], record["size"]
    if type(size) is not int or not 0 <= size <= sizes.get(audit, -1):
        raise ValueError("it does not close an audit")
    return Closing(record["step"], audit, size, record["rows"], record["time"])
