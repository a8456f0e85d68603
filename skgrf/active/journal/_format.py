"""Between a journal's records and its header and steps."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skgrf.active._tags import check_tags
from skgrf.active._tasks import LABELS, Task
from skgrf.active.journal._lines import (
    OPENING,
    from_json,
    sealed,
    split,
    to_json,
    unsealed,
)
from skgrf.active.ledger._ledger import ACTIONS, Draw, Ledger, Step
from skgrf.exceptions import JournalError

# Version 2 brought ids, audits and tasks. A journal with none is written as version 1.
VERSION = 2


@dataclass(frozen=True)
class Contents:
    """What a journal holds."""

    header: dict[str, Any] | None  # None until the first line is whole
    ledger: Ledger
    torn: bytes  # the start of a line that was never finished
    nodes: dict[int, Any] = field(default_factory=dict)  # node ids, by row
    # If it knows rows by id: the pool's ids, and then those that have left it.
    keys: list | None = None


def header_line(
    seed: int, n_rows: int, pool: dict[str, Any] | None, task: Task, tags: tuple
) -> bytes:
    """Return the first line of a new journal, which has ids if it has no `pool`."""
    header: dict[str, Any] = {"format": "skgrf-journal", "version": 1}
    if task != "classification":
        header |= {"version": 2, "task": task} | ({"tags": tags} if tags else {})
    if pool is None:
        return sealed(header | {"version": 2, "ids": True, "seed": seed})
    return sealed(header | {"n_rows": n_rows, "seed": seed, "pool": pool})


def step_line(step: Step | Draw, keys: list | None, nodes: list | None) -> bytes:
    """Return the line that records `step`, with its rows' `nodes` in a network."""
    record: dict[str, Any]
    if isinstance(step, Draw):
        record = {
            "action": "audit",
            "rows": step.rows.tolist(),
            "classes": to_json(step.classes),
            "predictions": step.predictions.tolist(),
            "sample": step.sample.tolist(),
        }
    else:
        record = {"action": step.action, "rows": step.rows}
        if nodes is not None:
            record["nodes"] = [_node_to_json(node) for node in nodes]
        record["labels"] = to_json(step.labels)
        if step.columns is not None:
            record["tags"] = list(step.columns)
    return sealed(_by_id({"step": step.number} | record | {"time": step.time}, keys))


def migrated(data: bytes, keys: list | None) -> bytes:
    """Return a checked journal of row numbers as version 2, by id if given `keys`."""
    header, *records = map(unsealed, split(data)[0].values())
    if keys is None:
        first = sealed(header | {"version": 2})
    else:
        old = _read_header(header)
        first = header_line(old["seed"], len(keys), None, old["task"], old["tags"])
    return first + b"".join(sealed(_by_id(record, keys)) for record in records)


def parse(data: bytes, path: str, keys: list | None = None) -> Contents:
    """Check every line of a journal, and play its steps on the pool that has `keys`."""
    lines, torn = split(data)
    if not lines:
        return Contents(None, Ledger(0), torn)
    number, *numbers = lines
    _check_version(lines[number], path)
    rows = {key: row for row, key in enumerate(keys or [])}
    nodes: dict[int, Any] = {}
    try:
        header = _read_header(unsealed(lines[number]))
        n_rows = len(rows) if header["ids"] else header["n_rows"]
        ledger = Ledger(n_rows, header["tags"])
        for number in numbers:
            record = unsealed(lines[number])
            if header["ids"]:
                ids = from_json(record["ids"])
                record["rows"] = [rows.setdefault(key, len(rows)) for key in ids]
            _check_place(record, ledger, len(rows) if header["ids"] else ledger.n_rows)
            is_draw = record["action"] == "audit" and header["version"] > 1
            ledger.take(
                _read_draw(record)
                if is_draw
                else _read_step(record, ledger, header["task"])
            )
            if "nodes" in record:
                nodes.update(
                    zip(record["rows"], from_json(record["nodes"]), strict=True)
                )
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise JournalError(
            f"Line {number} of the journal {path} is damaged: {cause}. Restore the "
            "file from a backup, or see 'A damaged journal' in the manual's "
            "troubleshooting page to save the other lines."
        ) from None
    return Contents(header, ledger, torn, nodes, list(rows) if header["ids"] else None)


def _by_id(record: dict[str, Any], keys: list | None) -> dict[str, Any]:
    """Return `record` with its ids in the place of its rows, if there are `keys`."""
    if keys is None:
        return record
    ids = "ids", [to_json(keys[row]) for row in record["rows"]]
    return dict(ids if item[0] == "rows" else item for item in record.items())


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
    kinds = {"seed": int} if has_ids else {"n_rows": int, "seed": int, "pool": dict}
    for name, kind in kinds.items():
        if not isinstance(record[name], kind):
            raise ValueError(f"its {name} is {record[name]!r}")
    task = record.get("task", "classification")
    if task not in LABELS:
        raise ValueError(f"its task is {task!r}")
    tags = _read_columns(record, task) or ()
    return record | {"ids": has_ids, "task": task, "tags": tags}


def _read_columns(record: dict[str, Any], task: Task) -> tuple | None:
    if task != "multilabel" or "tags" not in record:
        return None
    return tuple(check_tags(record["tags"], "its tags"))


def _is_label(label: Any, task: Task) -> bool:
    if task == "regression":
        return type(label) is float and math.isfinite(label)
    if task == "multilabel":
        return type(label) is list and label == sorted(check_tags(label, "its labels"))
    return label is not None


def _check_place(record: dict[str, Any], ledger: Ledger, n_rows: int) -> None:
    number = record["step"]
    if number != ledger.n_steps:
        raise ValueError(f"it holds step {number}, where step {ledger.n_steps} is due")
    if not _are_positions(record["rows"], n_rows):
        raise ValueError("its rows are not rows of the pool")


def _are_positions(values: list, size: int) -> bool:
    return bool(values) and all(type(k) is int and 0 <= k < size for k in values)


def _read_step(record: dict[str, Any], ledger: Ledger, task: Task) -> Step:
    action, rows = record["action"], record["rows"]
    if action not in ACTIONS:
        raise ValueError(f"{action!r} is not an action")
    labels = [from_json(label) for label in record["labels"]]
    if action == "undo" and rows != ledger.last_rows:
        raise ValueError("it does not undo the step before")
    if action == "teach":
        fits = len(labels) == len(rows) and all(_is_label(e, task) for e in labels)
    else:
        fits = labels == ledger.propose(action, rows).labels
    if not fits:
        raise ValueError("its labels do not go with its rows")
    columns = _read_columns(record, task)
    return Step(record["step"], action, rows, labels, record["time"], columns)


def _read_draw(record: dict[str, Any]) -> Draw:
    rows, predictions, sample = record["rows"], record["predictions"], record["sample"]
    classes = from_json(record["classes"])
    if len(predictions) > len(rows) or not _are_positions(predictions, len(classes)):
        raise ValueError("its predictions do not go with its rows and classes")
    if not _are_positions(sample, len(predictions)) or len(set(sample)) < len(sample):
        raise ValueError("its sample is not drawn from its predictions")
    rows, predictions, sample = map(np.array, (rows, predictions, sample))
    return Draw(record["step"], rows, classes, predictions, sample, record["time"])


def _node_to_json(node: Any) -> Any:
    try:
        return to_json(node)
    except TypeError:  # a node may be any hashable, and its text still names it
        return str(node)
