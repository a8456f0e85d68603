"""Finding what to show of a row."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from skgrf._values import show
from skgrf.active._session import Session
from skgrf.active.adapters import Model, count_rows


def item_getter(items: Any, session: Session) -> Callable[[int], Any]:
    """Return a function from a row number to its item. A table's row is a dict."""
    model = session.model
    if items is None:
        return lambda row: _item(model.items(np.array([row])), 0)
    if callable(items):
        return items
    ids = model.ids
    if session.ids is not None and not _are_nodes(session.ids, ids):
        own, ids = session.ids, None
        if isinstance(items, Mapping):
            _require_keys(items, own, "the ids that fit was given")
            return lambda row: items[own[row]]
        if hasattr(items, "iloc"):
            _check_order_of_ids(items, own, model.X)
    if isinstance(items, Mapping):
        keys = range(model.n_rows) if ids is None else ids.tolist()
        _require_keys(items, keys, "row numbers" if ids is None else "node ids")
        return lambda row: items[keys[row]]
    if ids is not None and _is_keyed(items, model):
        _require_keys(items.index, ids.tolist(), "node ids, in its index")
        places = items.index.get_indexer(ids)
        return lambda row: _item(items, places[row])
    if isinstance(items, str) or count_rows(items) != model.n_rows:
        raise ValueError(
            f"items has {count_rows(items):,} entries, but the pool has "
            f"{model.n_rows:,} rows. Give one item for each row, in the pool's order, "
            "or a function from a row number to its item."
        )
    if _is_reordered(items, model.X):
        raise ValueError(
            "items has the pool's index in another order. Rows are paired by "
            "position, so one would be shown and another labelled. Pass "
            "items.loc[X.index]."
        )
    if ids is not None and hasattr(items, "iloc") and items.ndim == 2:
        _warn_of_disorder(items, ids)
    return lambda row: _item(items, row)


def positions_of(item: Any, row: int, model: Model) -> list:
    """Return what to show of each position of a sequence."""
    assert model.lengths is not None
    if item is None:
        return [None] * model.lengths[row]
    item = getattr(item, "features", item)
    item = item.toarray() if hasattr(item, "toarray") else item
    parts = item.to_dict("records") if hasattr(item, "columns") else list(item)
    if len(parts) != model.lengths[row]:
        raise ValueError(
            f"Row {row} has {model.lengths[row]} positions, but its item has "
            f"{len(parts)}. Give a list of one token for each position."
        )
    return parts


def _are_nodes(ids: list, nodes: np.ndarray | None) -> bool:
    return nodes is not None and ids == nodes.tolist()


def _check_order_of_ids(items: Any, ids: list, X: Any) -> None:
    """Refuse a pandas object that lists the pool's ids, but never in its order."""
    columns = {"index": items.index}
    if items.ndim == 2:
        columns |= {f"column {name!r}": cells for name, cells in items.items()}
    holders = {
        k: v.tolist() for k, v in columns.items() if v.isin(ids).sum() >= len(ids)
    }
    if ids in holders.values() or (hasattr(X, "iloc") and items.index.equals(X.index)):
        return
    for name, cells in holders.items():
        if set(cells) >= set(ids):
            raise ValueError(
                f"The {name} of items holds the pool's ids, but rows are paired by "
                "position, and the ids are not in the pool's order. With the ids as "
                "its index, pass items.loc[ids]. If the order is right, pass "
                "items.set_axis(ids)."
            )


def _is_reordered(items: Any, X: Any) -> bool:
    if not (hasattr(items, "iloc") and hasattr(X, "iloc")):
        return False
    return not items.index.equals(X.index) and set(items.index) == set(X.index)


def _is_keyed(items: Any, model: Model) -> bool:
    """Tell whether a pandas object has node ids, not mere positions, as its index."""
    if not hasattr(items, "iloc") or not items.index.is_unique:
        return False
    is_positional = np.array_equal(items.index, np.arange(model.n_rows))
    return not is_positional and items.index.isin(model.ids).any()


def _warn_of_disorder(table: Any, ids: np.ndarray) -> None:
    """Warn of a table that lists the pool's nodes, but in another order."""
    wanted = ids.tolist()
    columns = {
        name: cells.tolist()
        for name, cells in table.items()
        if cells.isin(wanted).all()
    }
    if wanted in columns.values():
        return
    for name, cells in columns.items():
        if len(set(cells)) == len(wanted):
            warnings.warn(
                f"The column {name!r} of items holds the node ids, but not in the "
                "pool's order, so the wrong items may be shown. Pass "
                f"items.set_index({name!r}).",
                stacklevel=4,
            )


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
