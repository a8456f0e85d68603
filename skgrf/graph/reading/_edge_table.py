"""Finding the ends and the weights among the columns of a table of edges."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from skgrf._parameters import is_auto
from skgrf._values import as_values, show, some
from skgrf._warnings import warn
from skgrf.graph.reading._cells import is_unnamed, parse_number, split_frame
from skgrf.graph.reading._networkx import choose_attribute, without_keys

# The conventional names, which docs/networks.md lists.
_ENDS = ("source", "target"), ("from", "to"), ("src", "dst")
_NOT_WEIGHTS = "id", "index", "type", "label"


def read_columns(
    edges: Any, source: Any, target: Any, weight: Any, has_weights: bool
) -> list[np.ndarray]:
    """Return the sources, the targets and, if the table has them, the weights."""
    names, columns = _split(edges)
    _refuse_sources_in_index(edges)
    if names == [0, 1, 2] and isinstance(next(iter(columns[2]), None), Mapping):
        attributes = columns.pop()  # of networkx's G.edges(data=True)
        key = choose_attribute(attributes, weight)
        if key is not None:
            columns.append([each.get(key, 1) for each in attributes])
        names, weight = names[: len(columns)], None if key is None else 2

    named = [k for k, name in enumerate(names) if not is_unnamed(name)]
    by_name = {_fold(names[k]): k for k in named}
    ends = _named_ends(names, by_name, source, target)
    if is_auto(weight):
        weights = [k for k in named if k == by_name.get("weight") and k not in ends]
    else:
        weights = [] if weight is None else [_find(names, "weight", weight)]
    rest = [k for k in named if k not in ends + weights]
    may_guess = is_auto(weight) and not weights

    guess = None  # a warning of what was assumed
    if not ends:
        ends = _first_two(names, rest, may_guess)
        if may_guess and (weights := rest[2:]) and isinstance(names[rest[2]], str):
            first, second, third = (names[k] for k in rest)
            guess = (
                f"The columns {first!r} and {second!r} are read as the ends, and "
                f"{third!r} is read as the weights. Say which is which with source=, "
                "target= and weight=, where weight=None means no weights."
            )
    elif may_guess and not has_weights:
        weights, guess = _weights_by_position(names, named, rest)

    values = [as_values(columns[k]) for k in ends + weights]
    if source is None:
        _check_first_row(columns)
        _check_header([names[k] for k in ends + weights], values)
    if guess:
        warn(guess)
    return values


def _split(edges: Any) -> tuple[list, list]:
    """Return the names of the columns, or else their positions, and the columns."""
    if isinstance(edges, str | os.PathLike):
        raise ValueError("edges is a table, not a file. Read it with pandas.read_csv.")
    if hasattr(edges, "columns"):
        return split_frame(edges)
    if isinstance(edges, np.ndarray):
        columns = list(edges.T) if edges.ndim == 2 else [edges]
        return list(range(len(columns))), columns
    rows = list(without_keys(edges))
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = list(dict.fromkeys(name for row in rows for name in row))
        return names, [[row.get(name) for row in rows] for name in names]
    first = next((row for row in rows if hasattr(row, "__len__") and len(row)), (0, 0))
    for number, row in enumerate(rows):
        is_row = hasattr(row, "__len__") and not isinstance(row, str)
        if not is_row or len(row) not in (0, len(first)):
            raise ValueError(
                f"Edge {number} is {row!r}. Pass a table whose rows are all "
                "(source, target) or all (source, target, weight)."
            )
    rows = [row if len(row) else [None] * len(first) for row in rows]
    names = list(getattr(first, "_fields", range(len(first))))
    return names, list(zip(*rows, strict=True)) or [(), ()]


def _refuse_sources_in_index(edges: Any) -> None:
    """Check the index, where pandas puts the sources if the header is too short."""
    if not hasattr(edges, "iloc") or edges.index.name is not None:
        return
    index = edges.index
    if index.inferred_type != "string":
        return
    # A saved index that was read back as text still counts the lines.
    if index.tolist() != list(map(str, range(len(index)))):
        raise ValueError(
            f"The table's index, which starts with {index[0]!r}, looks like the "
            "sources. pandas puts them there if the lines have more cells than the "
            "header. Read the file with index_col=False, or name every column with "
            "header=0 and names=. If the table is right, pass "
            "edges.reset_index(drop=True)."
        )


def _fold(name: Any) -> str:
    return str(name).strip().lower()


def _find(names: list, argument: str, name: Any) -> int:
    if np.ndim(name) and not isinstance(name, tuple):
        raise ValueError(
            f"{argument}= takes the name of a column, not its values. An array of "
            "weights goes in weights=."
        )
    if names.count(name) != 1:
        raise ValueError(
            f"{argument}={name!r} must name one column of edges, whose columns are "
            f"{some(names)}."
        )
    return names.index(name)


def _named_ends(names: list, by_name: dict, source: Any, target: Any) -> list[int]:
    if source is not None or target is not None:
        if source is None or target is None:
            raise ValueError("Pass both source= and target=, or neither.")
        ends = [_find(names, "source", source), _find(names, "target", target)]
        if ends[0] == ends[1]:
            raise ValueError("source= and target= must name two different columns.")
        return ends
    for pair in _ENDS:
        if set(pair) <= by_name.keys():
            ends = [by_name[name] for name in pair]
            # Ids that cannot be sorted keep this order, and journals depend on it.
            return ends if pair == _ENDS[0] else sorted(ends)
    return []


def _first_two(names: list, rest: list[int], may_guess: bool) -> list[int]:
    """Return the columns of the ends, if there are too few others to be in doubt."""
    has_header = any(isinstance(name, str) for name in names)
    if len(rest) == 2 or (len(rest) == 3 and (may_guess or not has_header)):
        return rest[:2]
    if len(rest) < 2 and len(names) == 2 and not any(map(is_unnamed, names)):
        remedy = "It needs one for each end, which source= and target= can name."
    elif len(rest) < 2:
        remedy = (
            "Read a CSV with its separator, such as sep=';', and skip a title "
            "with skiprows=, or comments with comment='#'."
        )
    else:
        remedy = "Name its ends with source= and target="
        remedy += "." if has_header else ", or transpose a shape of (2, n_edges)."
    raise ValueError(f"edges has {len(names)} columns: {some(names)}. {remedy}")


def _weights_by_position(
    names: list, named: list[int], rest: list[int]
) -> tuple[list[int], str | None]:
    """Take a lone column where a weight would stand, and word a warning."""
    rest = [k for k in rest if _fold(names[k]) not in _NOT_WEIGHTS]
    if not rest:
        return [], None
    if len(named) == 3 and rest != named[:1]:
        name = show(names[rest[0]])
        return rest, (
            f"The column {name} is read as the weights. Pass weight={name} if it is "
            "meant to be, or weight=None if not."
        )
    return [], (
        "No column is called 'weight', so every edge has weight 1. Name one of "
        f"{some([names[k] for k in rest])} with weight=, or pass weight=None."
    )


def _check_header(header: list, values: list[np.ndarray]) -> None:
    """Refuse an edge that was read as the header, or a header repeated below."""
    if not all(isinstance(name, str) for name in header):
        return
    # Only text can equal a name, and pandas' NA cannot be compared.
    sources, targets = (
        [each if isinstance(each, str) else None for each in column.tolist()]
        for column in values[:2]
    )
    if any({_fold(name) for name in header[:2]} == set(pair) for pair in _ENDS):
        if tuple(header[:2]) in zip(sources, targets, strict=True):
            raise ValueError(
                f"A row repeats the header, {some(header)}. Drop it, or, if it is an "
                "edge, pass source= and target=."
            )
    elif {*sources, *targets} & set(header[:2]) or any(
        parse_number(name) is not None for name in header
    ):
        raise ValueError(
            f"The header, {some(header)}, looks like an edge. If it is one, read the "
            "file with header=None (in polars, has_header=False). If not, pass "
            "source= and target=."
        )


def _check_first_row(columns: list) -> None:
    cells = [next(iter(column), None) for column in columns]
    if any(set(pair) <= set(map(_fold, cells)) for pair in _ENDS):
        raise ValueError(
            f"The first row, {some(cells)}, looks like a header. If it is one, drop "
            "it, or skip the line above with read_csv's skiprows=. If not, pass "
            "source= and target=."
        )
