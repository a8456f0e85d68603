"""From a header and steps to the lines of a journal, always in the current version."""

from typing import Any

import numpy as np

from skgrf.active.identity import PoolIdentity, sample_rows
from skgrf.active.journal._jobs import job_record
from skgrf.active.journal._lines import VERSION, sealed, to_json
from skgrf.active.journal._parsing import Contents, digested_rows
from skgrf.active.ledger import Closing, Draw, Event, JobStep

# Besides the labelled rows, this many show whether the pool has been renumbered.
_SAMPLE_SIZE = 32


def header_line(old: dict[str, Any], pool: PoolIdentity) -> bytes:
    """Return a first line for `pool`, with what lasts of an `old` header."""
    model = pool.model
    header = {"format": "skgrf-journal", "version": VERSION, "project": old["project"]}
    header |= {"task": model.kind.name, "seed": old["seed"], "n_rows": model.n_rows}
    if old.get("tags"):
        header["tags"] = old["tags"]
    if pool.keys is None:
        header["pool"] = old.get("pool") or pool.fingerprint()
    else:
        header |= {"ids": True, "links": pool.links}
    if pool.digests is not None:
        rows = sample_rows(model.n_rows, _SAMPLE_SIZE)
        sample = {"rows": rows, "digests": pool.digests_of(rows)}
        header["sample"] = _by_id(sample, pool.keys)
    return sealed(header)


def step_line(step: Event, pool: PoolIdentity, keys: list | None) -> bytes:
    """Return the line that records `step`."""
    record: dict[str, Any]
    if isinstance(step, Draw):
        record = {
            "action": "audit",
            "rows": step.rows.tolist(),
            "classes": to_json(step.classes),
            "predictions": step.predictions.tolist(),
            "sample": step.sample.tolist(),
        }
    elif isinstance(step, Closing):
        record = {"action": "close", "audit": step.audit, "size": step.size}
        record |= {"rows": step.rows, "labels": [None] * len(step.rows)}
    elif isinstance(step, JobStep):
        record = job_record(step)
    else:
        record = {"action": step.action, "rows": step.rows}
        model = pool.model
        is_in_pool = bool(step.rows) and max(step.rows) < model.n_rows
        if model.network is not None and is_in_pool:
            record["nodes"] = list(map(_node_to_json, model.table(np.array(step.rows))))
        record["labels"] = to_json(step.labels)
        if step.columns is not None:
            record["tags"] = list(step.columns)
        if step.by is not None:
            record["by"] = step.by if len(set(step.by)) > 1 else step.by[0]
        if step.action == "rename":
            record["names"] = to_json([list(pair) for pair in step.names.items()])
            record["classes"] = to_json(list(step.listed))
    return _line({"step": step.number} | record | {"time": step.time}, pool, keys)


def is_outdated(contents: Contents, pool: PoolIdentity) -> bool:
    """Tell whether a journal has an old version, gets ids now, or has stale digests."""
    header, n_rows = contents.header or {}, pool.model.n_rows
    if header["version"] < VERSION or header["ids"] != (pool.keys is not None):
        return True
    if not header["ids"]:  # then the pool never changes
        return False
    stored = {row: each for row, each in contents.digests.items() if row < n_rows}
    then = header["n_rows"], header.get("links", []), list(stored.values())
    return then != (n_rows, pool.links, pool.digests_of(list(stored)))


def rewritten(contents: Contents, pool: PoolIdentity) -> bytes:
    """Return a journal in the current version, with the pool's ids and digests."""
    keys = contents.keys or pool.keys
    steps = (_line(record, pool, keys) for record in contents.records)
    return header_line(contents.header or {}, pool) + b"".join(steps)


def _line(record: dict[str, Any], pool: PoolIdentity, keys: list | None) -> bytes:
    rows = digested_rows(record)
    # A row that has left the pool keeps the digest that it had.
    old = record.get("digests", [None] * len(rows))
    digests = [
        new if row < pool.model.n_rows else kept
        for row, new, kept in zip(rows, pool.digests_of(rows), old, strict=True)
    ]
    record = {k: value for k, value in record.items() if k not in ("ids", "digests")}
    return sealed(_by_id(record | ({"digests": digests} if any(digests) else {}), keys))


def _by_id(record: dict[str, Any], keys: list | None) -> dict[str, Any]:
    """Return `record` with its ids in the place of its rows, if there are `keys`."""
    if keys is None:
        return record
    ids = "ids", [to_json(keys[row]) for row in record["rows"]]
    return dict(ids if item[0] == "rows" else item for item in record.items())


def _node_to_json(node: Any) -> Any:
    try:
        return to_json(node)
    except TypeError:  # a node may be any hashable, and its text still names it
        return str(node)
