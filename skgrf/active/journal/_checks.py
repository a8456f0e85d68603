"""Whether a journal's labels belong to this estimator, and to these rows."""

from skgrf.active.identity import PoolIdentity, has_other_links
from skgrf.active.journal._parsing import Contents
from skgrf.exceptions import JournalError


def check_journal(
    contents: Contents, pool: PoolIdentity, path: str, trust_ids: bool
) -> None:
    """Raise JournalError unless each stored label can go to the row that it names."""
    header, kind, stored = contents.header, pool.model.kind, contents.kind
    if header is None:
        return
    if stored.name != kind.name:
        raise JournalError(
            f"The journal {path} holds {stored.description}, and this estimator takes "
            f"{kind.description}. To resume it, use an estimator such as "
            f"{stored.example}. Otherwise give a new path."
        )
    if not header["ids"]:
        _check_same_pool(contents, header, pool, path)
    elif pool.keys is None:
        raise JournalError(
            f"The journal {path} knows its rows by id. Pass each row's id, as in "
            "fit(X, ids=ids)."
        )
    elif not trust_ids:
        _check_same_ids(contents, header, pool, path)
    for row, entry in contents.ledger.entries.items():
        try:
            for label in entry.labels:
                kind.check(row, label)
        except ValueError as error:
            raise JournalError(
                f"A label in the journal {path} does not fit this pool and estimator. "
                f"{error} Or pass the row as it was when it was labelled."
            ) from None


def _check_same_pool(
    contents: Contents, header: dict, pool: PoolIdentity, path: str
) -> None:
    cause = pool.difference(header["pool"])
    if cause is None and header["n_rows"] != pool.model.n_rows:
        cause = f"that had {header['n_rows']:,} items to label"
    if cause is None and _moved_row(contents, header, pool) is not None:
        cause = "the rows of X are in another order"
    if cause is not None:
        raise JournalError(
            f"The journal {path} belongs to a different pool: {cause}. Pass the same X "
            "as before, or a new path. To let the pool change, first give the journal "
            "ids: call fit(X, ids=ids) once with its original pool."
        )


def _check_same_ids(
    contents: Contents, header: dict, pool: PoolIdentity, path: str
) -> None:
    keys, ledger = contents.keys or [], contents.ledger
    if (row := _moved_row(contents, header, pool)) is not None:
        raise JournalError(
            f"The rows of the journal {path} now stand under other ids: the id "
            f"{keys[row]!r} is no longer the row that it was. That happens when an "
            "index is renumbered, as by reset_index, or when X is sorted without its "
            "ids. Give each row the id that it had. If each does have it, and only the "
            "features have changed, pass trust_ids=True."
        )
    if pool.links and has_other_links(header.get("links", []), pool.model.network):
        raise JournalError(
            f"The graph has lost nearly all the edges that the journal {path} knows, "
            "as when its nodes are numbered anew. Give each node the id that it had. "
            "If each does have it, pass trust_ids=True."
        )
    absent = [row for row, entry in ledger.absent.items() if entry.labels]
    n_kept = sum(bool(entry.labels) for entry in ledger.entries.values())
    pool.warn_of_left(keys, {row: contents.digests[row] for row in absent}, n_kept)


def _moved_row(contents: Contents, header: dict, pool: PoolIdentity) -> int | None:
    """Return a labelled, skipped or audited row that now holds another item."""
    ledger, nodes = contents.ledger, pool.model.ids
    if not any(contents.digests.values()) and nodes is not None and pool.digests:
        # Before version 3, only a network's steps say what their rows held.
        places = {node: row for row, node in enumerate(nodes.tolist())}
        moved = (k for k, node in contents.nodes.items() if places.get(node, k) != k)
        return next((row for row in moved if row in ledger.entries), None)
    drawn = [row for draw in ledger.draws for row in draw.rows[draw.sample].tolist()]
    answered = [*ledger.entries, *drawn]
    return pool.find_moved(contents.digests, answered, header.get("n_rows", 0))
