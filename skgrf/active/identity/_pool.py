"""What the rows of a pool are called, and what they hold."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from skgrf._frames import check_same_order
from skgrf._typing import Ints
from skgrf._values import as_objects, as_values, narrow, show
from skgrf._warnings import warn
from skgrf.active.adapters import Adapter
from skgrf.active.identity._digests import Place, RowDigests, have_moved
from skgrf.active.identity._fingerprint import difference, fingerprint, sample_links
from skgrf.active.identity._ids import check_ids, warn_of_absent

_ROWS_OF_IDS = "To find the rows of ids, use pandas.Index(ids).get_indexer(wanted)."


class PoolIdentity:
    """A pool's ids, fingerprint and digests."""

    def __init__(self, model: Adapter, ids: Any = None) -> None:
        self.model = model
        self.ids: list | None = None  # as the user gave them
        self.keys: list | None = None  # the same, as a journal stores them
        if ids is not None:
            self.ids, self.keys = check_ids(ids, model.n_rows)
            check_same_order("ids", ids, model.X)
        # What pandas calls the rows, if they came in its objects.
        self.indexes = [
            each.index
            for each in (model.X, ids)
            if hasattr(each, "iloc") and len(each) == model.n_rows
        ]

    @cached_property
    def digests(self) -> RowDigests | None:
        """The rows' digests, unless the rows hold nothing to know them by."""
        model, rows = self.model, np.arange(self.model.n_rows)
        if model.ids is not None:
            if set(model.ids.tolist()) == set(rows.tolist()):
                return None
            return RowDigests(list(map(str, model.ids.tolist())))
        lengths = model.kind.lengths
        try:
            return RowDigests(model.table(None if lengths is None else rows), lengths)
        except TypeError:  # objects of the user's own classes
            return None

    @cached_property
    def links(self) -> list:
        """A few edges, if the ids are a network's own numbers and so say nothing."""
        nodes = self.model.ids
        is_own = nodes is not None and self.keys == nodes.tolist()
        return sample_links(self.model.network) if is_own else []

    def digests_of(self, rows: list[int]) -> list[str | None]:
        """Return each row's digest, or None if it has none or has left the pool."""
        digests, n_rows = self.digests, self.model.n_rows
        return [digests[row] if digests and row < n_rows else None for row in rows]

    def fingerprint(self) -> dict[str, Any]:
        """Return what tells this pool, in this order, from another."""
        return fingerprint(
            self.model.table(), self.model.network, self.model.kind.lengths
        )

    def difference(self, stored: dict[str, Any]) -> str | None:
        """Say how the pool differs from a `fingerprint`, or return None."""
        model = self.model
        return difference(stored, model.table(), model.network, model.kind.lengths)

    def has_same_rows(self, other: "PoolIdentity") -> bool:
        """Tell whether `other` has these rows in this order, by their ids or values."""
        if self.keys is None or other.keys is None:
            if self.difference(other.fingerprint()) is not None:
                return False
        elif self.keys != other.keys:
            return False
        rows = sample_rows(self.model.n_rows, 1000)
        stored = dict(zip(rows, other.digests_of(rows), strict=True))
        return not have_moved(self.locate(stored).values())

    def locate(self, stored: dict[int, Any]) -> dict[int, Place]:
        """Say where the rows are that had the `stored` digests."""
        digests, n_rows = self.digests, self.model.n_rows
        return {
            row: digests.locate(digest, row if row < n_rows else None)
            for row, digest in stored.items()
            if digests and digest
        }

    def find_moved(
        self, stored: dict[int, Any], answered: Collection[int], old_size: int
    ) -> int | None:
        """Return an `answered` row that now holds another item, if rows have moved."""
        n_rows = self.model.n_rows
        places = self.locate({row: e for row, e in stored.items() if row < n_rows})
        changed = [row for row in answered if places.get(row, Place.SAME) != Place.SAME]
        # An index that is renumbered after a drop shifts rows, whatever their features.
        is_shifted = n_rows < old_size and self._is_numbered
        return (
            changed[0]
            if changed and (is_shifted or have_moved(places.values()))
            else None
        )

    def warn_of_left(self, keys: list, labeled: dict[int, Any], n_kept: int) -> None:
        """Warn if `labeled` rows, with their digests, only seem to have left."""
        places = self.locate(labeled)
        found = [row for row, place in places.items() if place == Place.ELSEWHERE]
        if n_kept and found and have_moved(places.values()):
            warn(
                f"{len(found):,} labelled rows are in the pool under new ids, such as "
                f"that of {keys[found[0]]!r}. Their labels stay with the old ids, and "
                "are not used. If they are the same rows, give the ids as they were."
            )
        elif n_kept and labeled and not any(labeled.values()) and self._is_numbered:
            warn(
                "The ids are the row numbers, and the journal knows higher ones. If "
                "the rows were renumbered, as by reset_index, the labels are now on "
                "other rows: give each row the id that it had."
            )
        else:
            warn_of_absent(keys, self.model.n_rows, bool(labeled) and not n_kept)

    @property
    def _is_numbered(self) -> bool:
        """Whether the ids only count the rows."""
        n_rows = self.model.n_rows
        return self.keys in (list(range(n_rows)), list(range(1, n_rows + 1)))

    def check_rows(self, rows: Any, labels: Any = None) -> Ints:
        """Return row numbers as an array, and check any index of their `labels`."""
        given, rows = rows, narrow(np.atleast_1d(as_values(rows)))
        if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
            raise ValueError(
                "rows must be row numbers of the pool, as query returns them, not "
                f"{rows.dtype} of shape {rows.shape}. {_ROWS_OF_IDS}"
            )
        rows, n_rows = rows.astype(np.intp), self.model.n_rows
        for row in rows[(rows < 0) | (rows >= n_rows)][:1]:
            raise ValueError(
                f"Row {row} is not in the pool, whose rows are 0 to {n_rows - 1}. Pass "
                f"row numbers as query returns them, not ids. {_ROWS_OF_IDS}"
            )
        index = labels.index if hasattr(labels, "iloc") else None
        is_index = hasattr(given, "get_indexer") and given.name != "row"
        if index is not None and index.name != "row":
            is_index = is_index or index.tolist() == rows.tolist()
        if is_index and (cause := self._as_names(rows)):
            raise ValueError(
                "rows is a pandas Index, or that of labels. But rows are taken by "
                f"position, and {cause}. For names, pass X.index.get_indexer(rows), or "
                "the same of the ids. For positions, pass rows and labels as arrays."
            )
        if index is not None:
            self.check_order("labels", labels, rows)
        return rows

    def check_order(self, name: str, values: Any, rows: Ints) -> None:
        """Refuse a pandas object whose index names these `rows` in another order."""
        if not hasattr(values, "iloc") or any(
            values.index.equals(e[rows]) for e in self.indexes
        ):
            return
        check_same_order(name, values, rows, *(each[rows] for each in self._names))

    @cached_property
    def _names(self) -> list:
        """Each way in which the rows are named."""
        ids = None if self.ids is None else as_objects(self.ids)
        return [
            each for each in (ids, self.model.ids, *self.indexes) if each is not None
        ]

    def _as_names(self, rows: Ints) -> str | None:
        """Say what other rows these numbers would mean as names, if any."""
        for names in self._names:
            renamed = [row for row in rows.tolist() if names[row] not in {row}]
            # Tested last, since it goes through the whole pool.
            if renamed and set(rows.tolist()) <= set(names):
                row = renamed[0]
                return f"the row at position {row} is called {show(names[row])}"
        return None


def sample_rows(n_rows: int, size: int) -> list[int]:
    """Return at most `size` rows, spread from the first to the last."""
    return np.unique(np.linspace(0, n_rows - 1, size).astype(int)).tolist()


def is_default(index: Any) -> bool:
    """Tell whether a pandas index is only the positions, and so names nothing."""
    return index.name is None and np.array_equal(index, np.arange(len(index)))
