"""Reading the groups within which an audit gives the classes' shares."""

from typing import Any

import numpy as np

from skgrf._typing import Ints
from skgrf._values import as_objects, is_gap, narrow, plain
from skgrf._warnings import warn
from skgrf.active._session import Session
from skgrf.active.identity import item_getter
from skgrf.active.ledger import Draw


def read_groups(by: Any, session: Session, draw: Draw) -> tuple[np.ndarray, Ints]:
    """Return the groups, and each of the draw's rows' position among them.

    A gap is a group of its own. A row that has left the pool is in none, with -1.
    """
    import pandas as pd

    if isinstance(by, str):
        raise TypeError(f"by takes the groups themselves, such as df[{by!r}].")
    try:
        group_of = item_getter(by, session.pool)
    except ValueError as error:
        raise ValueError(f"by is read like query_table's items. {error}") from None
    is_present = draw.rows < session.model.n_rows
    values = as_objects(plain(group_of(row)) for row in draw.rows[is_present].tolist())
    if any(isinstance(each, dict | list | np.ndarray) for each in values):
        raise ValueError("by must hold one value for each row: a Series, not a table.")
    values[is_gap(values)] = None
    codes, names = pd.factorize(values, sort=True, use_na_sentinel=False)
    if len(names) > len(draw.sample):
        raise ValueError(
            f"by has {len(names):,} groups, and the audit only {len(draw.sample):,} "
            "rows. Give fewer groups: for measurements, cut them into bins."
        )
    if not is_present.all():
        warn(
            f"{np.sum(~is_present):,} rows have left the pool since the audit. They "
            "are in no group, so these shares are of the rows that remain."
        )
    groups = np.full(len(draw.rows), -1)
    groups[is_present] = codes
    return narrow(names), groups
