"""Finding what to show of a row, so that it is the row that gets the label."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from skgrf._values import plain, show
from skgrf.active.adapters import count_rows
from skgrf.active.identity._pool import PoolIdentity, is_default

_BY_POSITION = "If they are in the pool's order, pass them as a list."


def item_getter(items: Any, pool: PoolIdentity) -> Callable[[int], Any]:
    """Return a function from a row number to its item. A table's row is a dict."""
    model = pool.model
    if items is None:
        return lambda row: _item(model.items(np.array([row])), 0)
    if callable(items):
        return items
    nodes = None if model.ids is None else model.ids.tolist()
    names = nodes if pool.ids is None else pool.ids
    if isinstance(items, Mapping):
        noun = "node ids" if names == nodes else "the ids that fit was given"
        keys = names or range(model.n_rows)
        _require_keys(items, keys, noun if names else "row numbers")
        return lambda row: items[keys[row]]
    if isinstance(items, list) or hasattr(items, "iloc"):
        items = copy.copy(items)  # which the user may go on to sort in place
    is_table = hasattr(items, "iloc") or hasattr(items, "to_pandas")  # or polars
    places = _find_rows(items, pool, names, names == nodes) if is_table else None
    if names and isinstance(items, list) and all(isinstance(e, dict) for e in items):
        _holds_ids_in_order(items, _texts(names), None)
    if places is not None:
        return lambda row: _item(items, places[row])
    if isinstance(items, str) or count_rows(items) != model.n_rows:
        raise ValueError(
            f"items has {count_rows(items):,} entries, but the pool has "
            f"{model.n_rows:,} rows. Give one item for each row, in the pool's order, "
            "or a function from a row number to its item."
        )
    _refuse_permuted(items, model.X if nodes is None else nodes)
    return lambda row: _item(items, row)


def positions_of(item: Any, row: int, length: int) -> list:
    """Return what to show of each position of a sequence."""
    if item is None:
        return [None] * length
    item = getattr(item, "features", item)
    item = item.toarray() if hasattr(item, "toarray") else item
    parts = item.to_dict("records") if hasattr(item, "columns") else list(item)
    if len(parts) != length:
        raise ValueError(
            f"Row {row} has {length} positions, but its item has "
            f"{len(parts)}. Give a list of one token for each position."
        )
    return parts


def _find_rows(
    items: Any, pool: PoolIdentity, names: list | None, are_nodes: bool
) -> list[int] | None:
    """Return each row's place in a frame or a series, or None if it is its own."""
    index: Any = items.index if hasattr(items, "iloc") else None
    has_index = index is not None and not is_default(index)
    is_aligned = index is not None and any(index.equals(e) for e in pool.indexes)
    if names is not None:
        wanted = _texts(names)
        labels = _texts(range(len(items)) if index is None else index)
        if has_index and labels == wanted:
            return None
        if are_nodes and has_index and not (is_aligned and index.name is None):
            is_listed = any(_texts(cells) == wanted for _, cells in _columns(items))
            return None if is_listed else _look_up(labels, wanted, names)
        lookup = None if index is None else ".loc[ids]" * (not are_nodes)
        if (has_index and is_aligned) or _holds_ids_in_order(items, wanted, lookup):
            return None
        if are_nodes and not is_aligned and labels != wanted:
            raise ValueError(
                "items does not say which node each of its rows is. Give it the node "
                "ids as its index, as by people.set_index('id'), or pass a dict from "
                f"node id to item. {_BY_POSITION}"
            )
        is_shuffled = labels != wanted and set(labels) >= set(wanted)
        if is_shuffled and index is not None and not is_aligned:
            raise ValueError(
                "The index of items holds the pool's ids, but not in the pool's order. "
                f"{_BY_POSITION} If the index does hold each item's id, pass "
                "items.loc[ids]."
            )
    if index is not None and not is_aligned:
        for other in pool.indexes:
            own, theirs = _texts(other), _texts(index)
            if own != theirs and sorted(own) == sorted(theirs):
                raise ValueError(
                    "items has the pool's index in another order. Rows are paired by "
                    "position, so one would be shown and another labelled. Pass "
                    "items.loc[X.index]."
                )
    return None


def _holds_ids_in_order(items: Any, wanted: list[str], lookup: str | None) -> bool:
    """Tell whether a column lists the pool's ids. Refuse one that has another order."""
    known = set(wanted)
    columns = {name: _texts(cells) for name, cells in _columns(items)}
    if wanted in columns.values():
        return True
    for name, texts in columns.items():
        # Nearly all, since a few rows may have come or gone.
        if len(known & set(texts)) >= 0.9 * len(known) and any(
            text != own and text in known
            for text, own in zip(texts, wanted, strict=False)
        ):
            remedy = "" if lookup is None else f"items.set_index({name!r}){lookup}, or "
            raise ValueError(
                f"The column {name!r} of items holds the pool's ids, but not in the "
                f"pool's order, so other rows would be shown. Pass {remedy}a dict "
                "from id to item. If that column means something else, drop it."
            )
    return False


def _refuse_permuted(items: Any, X: Any) -> None:
    """Refuse items that hold the pool's own values, but in another order."""
    if hasattr(X, "columns") and hasattr(items, "columns"):
        pairs = [(items[e], X[e]) for e in X.columns if e in list(items.columns)][:5]
    elif (
        hasattr(X, "__len__")
        and isinstance(next(iter(X), None), str)
        and not hasattr(X, "columns")
    ):
        pairs = (
            [(e, X) for _, e in _columns(items)]
            if hasattr(items, "columns")
            else [(items, X)]
        )
    else:
        return
    for shown, own in pairs:
        shown, own = _texts(shown), _texts(own)
        if shown != own and sorted(shown) == sorted(own):
            raise ValueError(
                "items holds the pool's own values in another order, so one row would "
                "be shown and another labelled. Give the items in the pool's order."
            )


def _columns(items: Any) -> list[tuple[Any, Any]]:
    if isinstance(items, list):  # of dicts
        return [(name, [e.get(name) for e in items]) for name in next(iter(items), ())]
    if not hasattr(items, "columns"):
        return [(items.name, items)]
    if hasattr(items, "iloc"):
        return list(items.items())
    return [(each.name, each) for each in items.iter_columns()]


def _texts(values: Any) -> list[str]:
    """Return ids as text, so that 7 in one file is "7" or 7.0 in another."""
    return [
        str(int(each) if isinstance(each, float) and each.is_integer() else each)
        for each in plain(list(values))
    ]


def _look_up(labels: list[str], wanted: list[str], nodes: list) -> list[int]:
    places = {text: place for place, text in enumerate(labels)}
    if len(places) < len(labels) or len(set(wanted)) < len(wanted):
        raise ValueError(
            "The index of items does not tell the nodes apart. Keep one row for each "
            "node, or pass a dict from node id to item."
        )
    found = {node for node, text in zip(nodes, wanted, strict=True) if text in places}
    _require_keys(found, nodes, "node ids, in its index")
    return [places[text] for text in wanted]


def _require_keys(items: Any, keys: Any, kind: str) -> None:
    for key in keys:
        if key not in items:
            raise ValueError(
                f"items has nothing for {show(key)}. It is looked up by {kind}, and "
                "needs an entry for each row of the pool."
            )


def _item(items: Any, place: int) -> Any:
    if hasattr(items, "iloc"):
        if items.ndim == 1:
            return items.iloc[place]
        # By column, since a whole row would turn integers into floats.
        return {name: column.iloc[place] for name, column in items.items()}
    if hasattr(items, "iter_rows"):  # polars
        return items.row(int(place), named=True)
    if sparse.issparse(items):
        row = sparse.coo_array(items.tocsr()[[place]])
        return dict(zip(row.col.tolist(), row.data.tolist(), strict=True))
    return items[place]
