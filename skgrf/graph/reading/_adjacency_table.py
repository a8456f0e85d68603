"""Matching the rows and columns of an adjacency that is a DataFrame."""

import re
from typing import Any

import numpy as np

from skgrf._values import as_values, narrow, show
from skgrf.graph.reading._cells import (
    as_floats,
    as_ids,
    blank_rows,
    is_blank,
    is_unnamed,
    parse_number,
    split_frame,
)


def read_frame(frame: Any) -> tuple[Any, np.ndarray | None]:
    """Return the matrix, with its columns in the order of its rows, and the nodes."""
    header, columns = split_frame(frame)
    columns = [as_values(column) for column in columns]
    if not columns:
        return [], None
    index = list(getattr(frame, "index", range(len(columns[0]))))
    if len(index) == len(header) == len(set(header)) and set(index) == set(header):
        names = narrow(as_values(index))
        by_name = dict(zip(header, columns, strict=True))
        return _stack([by_name[name] for name in index], names), names

    labels = None if index == list(range(len(index))) else as_values(index)
    # A spreadsheet saves the empty cells around a table too.
    rows = ~blank_rows(columns if labels is None else [labels, *columns])
    kept = [
        k
        for k, name in enumerate(header)
        if not (is_unnamed(name) and is_blank(columns[k]).all())
    ]
    header, columns = [header[k] for k in kept], [columns[k][rows] for k in kept]
    n_rows = rows.sum()
    if labels is not None:
        labels = labels[rows]
    if len(header) == n_rows + 1 and n_rows and parse_number(header[0]) is None:
        labels, header, columns = columns[0], header[1:], columns[1:]
    if len(header) != n_rows or not n_rows:
        raise ValueError(
            "An adjacency must be square and not empty, but this one has shape "
            f"({n_rows}, {len(header)}). {_HOW_TO_READ}"
        )
    if labels is None:
        names = _header_as_ids(header)
        return _stack(columns, names), names
    names = as_ids(labels)
    return _stack([columns[k] for k in _match(names, header)], names), names


_HOW_TO_READ = (
    "Read a CSV with its separator, as in sep=';', with header=None if it has no "
    "header, and with keep_default_na=False if a node is called NA. For a table of "
    "edges, use graph_from_edges."
)


def _match(names: np.ndarray, header: list) -> list[int]:
    """Find each row's column. A header stays text where the rows became numbers."""
    by_text = {str(name).strip(): k for k, name in enumerate(header)}
    by_number = {parse_number(name): k for k, name in enumerate(header)}
    by_number.pop(None, None)
    order = [
        by_text.get(str(name).strip(), by_number.get(name, -1))
        for name in names.tolist()
    ]
    if sorted(order) != list(range(len(header))):
        cause = "a name is repeated"
        if -1 in order:
            cause = f"no column is called {show(names[order.index(-1)])}"
        raise ValueError(
            f"The adjacency's rows and columns do not name the same nodes: {cause}. "
            "Give both the same names, or pass to_numpy() to pair them by position. "
            + _HOW_TO_READ
        )
    return order


def _header_as_ids(header: list) -> np.ndarray:
    if len(set(header)) < len(header):
        twice = next(name for name in header if header.count(name) > 1)
        raise ValueError(f"Two columns are called {show(twice)}. Name each node once.")
    # A header is always text, also when it was saved from the numbers 0, 1, 2.
    if all(re.fullmatch("0|-?[1-9][0-9]*", str(name).strip()) for name in header):
        header = [int(name) for name in header]
    return narrow(as_values(header))


def _stack(columns: list[np.ndarray], names: np.ndarray) -> np.ndarray:
    for k, column in enumerate(columns):
        try:
            columns[k] = as_floats(column) if column.dtype.kind in "OU" else column
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"An adjacency must hold numbers, but the column {show(names[k])} does "
                f"not ({error}). For a table of edges, use graph_from_edges."
            ) from None
    return np.array(columns).T
