"""Between a journal's bytes and its header and steps."""

import json
import re
import zlib
from dataclasses import dataclass, field
from typing import Any

from skgrf.active._ledger import ACTIONS, Ledger, Step, plain
from skgrf.exceptions import JournalError

VERSION = 1
_OPENING = b'{"format":"skgrf-journal",'
_SEAL = re.compile(rb',"crc":"([0-9a-f]{8})"\}')
_SEAL_LENGTH = len(b',"crc":"00000000"}')


@dataclass(frozen=True)
class Contents:
    """What a journal holds."""

    header: dict[str, Any] | None  # None until the first line is whole
    ledger: Ledger
    torn: bytes  # the start of a line that was never finished
    nodes: dict[int, Any] = field(default_factory=dict)  # ids, by row


def header_line(n_rows: int, seed: int, pool: dict[str, Any]) -> bytes:
    """Return the first line of a new journal."""
    opening = {"format": "skgrf-journal", "version": VERSION}
    return _sealed(opening | {"n_rows": n_rows, "seed": seed, "pool": pool})


def step_line(step: Step, nodes: list | None = None) -> bytes:
    """Return the line that records `step`, with its rows' ids in a network."""
    labels = [_to_json(label) for label in step.labels]
    record = {"step": step.number, "action": step.action, "rows": step.rows}
    if nodes is not None:
        record["nodes"] = [_id_to_json(node) for node in nodes]
    return _sealed(record | {"labels": labels, "time": step.time})


def parse(data: bytes, path: str) -> Contents:
    """Check every line of a journal, and play its steps."""
    *lines, tail = data.split(b"\n")
    # A write that was cut short cannot have reached its checksum.
    if _SEAL.search(tail) or not _starts_line(tail, len(lines)):
        lines, tail = [*lines, tail], b""
    if not lines:
        return Contents(None, Ledger(), tail)
    _check_version(lines[0], path)
    header, ledger, number = None, Ledger(), 0
    nodes: dict[int, Any] = {}
    try:
        header = _read_header(_unsealed(lines[0]))
        for number in range(1, len(lines)):
            record = _unsealed(lines[number])
            ledger.take(_read_step(record, ledger, header["n_rows"]))
            if "nodes" in record:
                nodes.update(
                    zip(record["rows"], _from_json(record["nodes"]), strict=True)
                )
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise JournalError(
            f"Line {number + 1} of the journal {path} is damaged: {cause}. Restore the "
            "file from a backup, or see 'A damaged journal' in the manual's "
            "troubleshooting page to save the other lines."
        ) from None
    return Contents(header, ledger, tail, nodes)


def _starts_line(tail: bytes, n_lines: int) -> bool:
    """Tell whether `tail` could be the start of the line that follows `n_lines`."""
    opening = b'{"step":%d,' % (n_lines - 1) if n_lines else _OPENING
    # After a power cut, some file systems show unwritten data as zeros.
    written = tail.partition(b"\0")[0] if n_lines else tail
    return opening.startswith(written[: len(opening)])


def _check_version(line: bytes, path: str) -> None:
    match = re.match(re.escape(_OPENING) + rb'"version":(\d+)', line)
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


def _sealed(record: dict[str, Any]) -> bytes:
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    # A lone surrogate, as in a file name, becomes its JSON escape.
    body = text[:-1].encode(errors="backslashreplace")
    return body + b',"crc":"%08x"}\n' % zlib.crc32(body)


def _unsealed(line: bytes) -> dict[str, Any]:
    line = line.removesuffix(b"\r")  # as git leaves it on Windows
    seal = _SEAL.fullmatch(line[-_SEAL_LENGTH:])
    if seal is None:
        raise ValueError("it does not end in a checksum")
    if int(seal[1], 16) != zlib.crc32(line[:-_SEAL_LENGTH]):
        raise ValueError("its checksum is wrong, so it changed after it was written")
    return json.loads(line)


def _read_header(record: dict[str, Any]) -> dict[str, Any]:
    for name, kind in ("n_rows", int), ("seed", int), ("pool", dict):
        if not isinstance(record[name], kind):
            raise ValueError(f"its {name} is {record[name]!r}")
    return record


def _read_step(record: dict[str, Any], ledger: Ledger, n_rows: int) -> Step:
    number, action, rows = record["step"], record["action"], record["rows"]
    labels = [_from_json(label) for label in record["labels"]]
    if number != ledger.n_steps:
        raise ValueError(f"it holds step {number}, where step {ledger.n_steps} is due")
    if action not in ACTIONS:
        raise ValueError(f"{action!r} is not an action")
    if not rows or not all(type(row) is int and 0 <= row < n_rows for row in rows):
        raise ValueError("its rows are not rows of the pool")
    if action == "undo" and rows != ledger.undoable:
        raise ValueError("it does not undo the step before")
    if action == "teach":
        fits = len(labels) == len(rows) and None not in labels
    else:
        fits = labels == ledger.propose(action, rows).labels
    if not fits:
        raise ValueError("its labels do not go with its rows")
    return Step(number, action, rows, labels, record["time"])


def _to_json(label: Any) -> Any:
    label = plain(label)
    if label is None or type(label) in (str, int, float, bool):
        return label
    if type(label) is list:
        return [_to_json(each) for each in label]
    if type(label) is tuple:
        return {"tuple": [_to_json(each) for each in label]}
    if type(label) is bytes:
        return {"bytes": label.hex()}
    raise TypeError(
        f"A journal cannot give the label {label!r} back as a {type(label).__name__}. "
        "Use text, numbers, booleans, bytes or tuples of these."
    )


def _id_to_json(node: Any) -> Any:
    try:
        return _to_json(node)
    except TypeError:  # an id may be any hashable, and its text still names it
        return str(node)


def _from_json(value: Any) -> Any:
    if isinstance(value, list):
        return [_from_json(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "bytes" in value:
        return bytes.fromhex(value["bytes"])
    return tuple(_from_json(value["tuple"]))
