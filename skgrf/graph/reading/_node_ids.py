"""Numbering the nodes that a table of edges names."""

import contextlib
from typing import Any

import numpy as np

from skgrf._typing import Ints, Mask
from skgrf._values import as_values, is_gap, narrow, show
from skgrf.graph.reading._cells import as_ids, is_blank, parse_number

_AS_TEXT = "read the ids as text, with read_csv's dtype=str and keep_default_na=False"


def number_nodes(
    source: np.ndarray, target: np.ndarray, nodes: Any, rows: Ints
) -> tuple[np.ndarray, Ints]:
    """Return the node names, and both ends of each edge as positions among them.

    `rows` holds each edge's row in the user's table, for messages.
    """
    _refuse_gaps(is_gap(source) | is_gap(target), rows)
    source, target = _exact_ids(source), _exact_ids(target)
    is_alike = (
        source.dtype == target.dtype or source.dtype.kind == target.dtype.kind == "U"
    )
    ends = narrow(np.concatenate([source, target], dtype=None if is_alike else object))
    positions: Ints
    if nodes is None and ends.dtype != object and len(ends):
        names, positions = np.unique(ends, return_inverse=True)
    else:
        names = _list_nodes(ends, nodes)
        positions = _look_up(ends, names, rows)
    if nodes is None and names.dtype.kind in "OU":
        _refuse_gaps(np.logical_or(*is_blank(names)[positions].reshape(2, -1)), rows)
        _refuse_two_spellings(names)
    return names, positions.reshape(2, -1)


def _refuse_gaps(gaps: Mask, rows: Ints) -> None:
    if gaps.any():
        raise ValueError(
            f"Edge {rows[gaps.argmax()]} lacks a source or a target. Drop or correct "
            f"it. If a node has a name such as NA, {_AS_TEXT}."
        )


def _list_nodes(ends: np.ndarray, nodes: Any) -> np.ndarray:
    names = list(dict.fromkeys(ends) if nodes is None else nodes)
    if not names:
        raise ValueError("The graph is empty. Pass at least one edge or node.")
    if nodes is None:
        with contextlib.suppress(TypeError):
            names = sorted(names)
    return narrow(as_values(names))


def _look_up(ends: np.ndarray, names: np.ndarray, rows: Ints) -> Ints:
    lookup = {name: position for position, name in enumerate(names.tolist())}
    if len(lookup) < len(names):
        twice = next(name for k, name in enumerate(names) if lookup[name] != k)
        raise ValueError(f"nodes lists {show(twice)} twice. List each node once.")
    positions = np.array([lookup.get(name, -1) for name in ends.tolist()], np.intp)
    if (positions < 0).any():
        k = positions.argmin()
        raise ValueError(
            f"Edge {rows[k % len(rows)]} names {show(ends[k])}, which is not in nodes, "
            f"whose first is {show(names[0])}. Add the node or drop the edge."
        )
    return positions


def _exact_ids(column: np.ndarray) -> np.ndarray:
    ids = narrow(column)
    if ids.dtype.kind == "f":
        large = ids[abs(ids) >= 2.0 ** (np.finfo(ids.dtype).nmant + 1)]
        if len(large):
            raise ValueError(
                f"The id {show(large[0])} is a float too large to be exact, so "
                f"different nodes may have become one. Keep integers, or {_AS_TEXT}."
            )
    return as_ids(ids)


def _refuse_two_spellings(names: np.ndarray) -> None:
    texts = [name for name in names.tolist() if isinstance(name, str)]
    others = {name: name for name in names.tolist() if not isinstance(name, str)}
    spelled = {str(name): name for name in others}
    seen = {text: text for text in texts if text == text.strip()}
    for text in texts:
        bare = text.strip()
        if seen.setdefault(bare, text) != text:
            pair = text, seen[bare]
            remedy = "strip the spaces, as with read_csv's skipinitialspace=True"
        elif bare.endswith(".0") and bare[:-2] in seen:
            pair, remedy = (text, seen[bare[:-2]]), "save both columns as integers"
        elif bare in spelled:
            pair, remedy = (spelled[bare], text), _AS_TEXT
        elif others and parse_number(bare) in others:
            pair, remedy = (others[parse_number(bare)], text), _AS_TEXT
        else:
            continue
        raise ValueError(
            f"{show(pair[0])} and {show(pair[1])} would be two different nodes. If "
            f"they are one, {remedy}. If not, list every node in nodes=."
        )
