"""Between a journal's bytes and its records: lines, checksums and users' values."""

import codecs
import json
import re
import zlib
from typing import Any

from skgrf._values import plain

VERSION = 3
OPENING = b'{"format":"skgrf-journal",'
_SEAL = re.compile(rb',"crc":"([0-9a-f]{8})"\}')
_SEAL_LENGTH = len(b',"crc":"00000000"}')
_BLANK = b" \t\r"  # as editors leave it, and git on Windows


def split(data: bytes) -> tuple[dict[int, bytes], bytes]:
    """Return the lines that are not blank, by their numbers, and any torn end."""
    *whole, tail = data.removeprefix(codecs.BOM_UTF8).split(b"\n")
    lines = {k: line for k, line in enumerate(whole, 1) if line.strip(_BLANK)}
    if not tail.strip(_BLANK):
        return lines, b""
    # A write that was cut short cannot have reached its checksum.
    if _SEAL.search(tail) or not _starts_line(tail, len(lines)):
        return lines | {len(whole) + 1: tail}, b""
    return lines, tail


def sealed(record: dict[str, Any]) -> bytes:
    """Return the line of `record`."""
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    # A lone surrogate, as in a file name, becomes its JSON escape.
    body = text[:-1].encode(errors="backslashreplace")
    return body + b',"crc":"%08x"}\n' % zlib.crc32(body)


def unsealed(line: bytes) -> dict[str, Any]:
    """Return the record of `line`, or raise ValueError."""
    line = line.rstrip(_BLANK)
    seal = _SEAL.fullmatch(line[-_SEAL_LENGTH:])
    if seal is None:
        raise ValueError("it does not end in a checksum")
    if int(seal[1], 16) != zlib.crc32(line[:-_SEAL_LENGTH]):
        raise ValueError("its checksum is wrong, so it changed after it was written")
    return json.loads(line[:-_SEAL_LENGTH] + b"}")


def to_json(label: Any) -> Any:
    """Return a label, an id or a list of them as JSON holds it."""
    label = plain(label)
    if label is None or type(label) in (str, int, float, bool):
        return label
    if type(label) is list:
        return [to_json(each) for each in label]
    if type(label) is tuple:
        return {"tuple": [to_json(each) for each in label]}
    if type(label) is bytes:
        return {"bytes": label.hex()}
    raise TypeError(
        f"A journal cannot give the label {label!r} back as a {type(label).__name__}. "
        "Use text, numbers, booleans, bytes or tuples of these."
    )


def from_json(value: Any) -> Any:
    """Undo `to_json`."""
    if isinstance(value, list):
        return [from_json(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "bytes" in value:
        return bytes.fromhex(value["bytes"])
    return tuple(from_json(value["tuple"]))


def _starts_line(tail: bytes, n_lines: int) -> bool:
    """Tell whether `tail` could be the start of the line that follows `n_lines`."""
    opening = b'{"step":%d,' % (n_lines - 1) if n_lines else OPENING
    # After a power cut, some file systems show unwritten data as zeros.
    written = tail.partition(b"\0")[0] if n_lines else tail
    return opening.startswith(written[: len(opening)])
