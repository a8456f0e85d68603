"""Reading sets of tags, however they are given: by name or as indicators."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skgrf._typing import Floats, Ints
from skgrf._values import as_values, is_gap, show
from skgrf.active._lessons import Lesson
from skgrf.active.ledger._ledger import plain

_NAME_THEM = "Pass a DataFrame with the tags as its columns, or a set for each row."


def check_tags(tags: Iterable, place: str) -> list:
    """Return distinct tags as plain text or integers."""
    tags = plain(list(tags))
    for tag in tags:
        if type(tag) not in (str, int) or (isinstance(tag, str) and not tag.strip()):
            raise ValueError(
                f"The tag {show(tag)} in {place} is neither text nor an integer, or is "
                "blank. Rename it. For a row with no tag, give an empty set."
            )
    for tag, count in Counter(tags).items():
        if count > 1:
            raise ValueError(f"The tag {tag!r} is in {place} twice. Keep one.")
    arranged((), tags)
    return tags


def arranged(columns: tuple, used: Iterable) -> list:
    """Return the tags in the order of `columns`, and then the others sorted."""
    others = set(used) - set(columns)
    examples = {type(tag): tag for tag in [*columns, *others]}
    if len(examples) > 1:
        raise ValueError(
            f"The tags mix text and numbers, as with {examples[str]!r} and "
            f"{examples[int]!r}. Use only one kind. If the numbers are the columns of "
            "an array, name them with classes=, or pass a DataFrame."
        )
    return [*columns, *sorted(others)]


class TagReader:
    """Reads labels for a learner whose `tags` start with the declared `columns`."""

    def __init__(self, tags: list, columns: tuple, fixed: bool) -> None:
        self._tags, self._columns, self._fixed = tags, columns, fixed

    def read(self, labels: Any, rows: Ints) -> Lesson:
        """Return those of `rows` that have an answer, each with its sorted tags."""
        names = getattr(labels, "columns", None)
        if issparse(labels):
            labels = labels.toarray()
        elif len(rows) == 1 and names is None and _is_one_row(labels):
            if hasattr(labels, "iloc") and all(map(_is_mark, labels)):
                names = labels.index
            labels = [labels]
        if isinstance(labels, str | Set | Mapping) or not hasattr(labels, "__len__"):
            raise ValueError(
                f"There are {len(rows)} rows, but the labels are {labels!r}. Give a "
                "set of tags for each row, or an indicator matrix."
            )
        if len(labels) != len(rows):
            raise ValueError(
                f"There are {len(rows)} rows, but the labels have length "
                f"{len(labels)}. Give a set of tags, or a row of indicators, for each."
            )
        if not len(rows):
            return Lesson([], [])
        if names is not None or self._are_indicators(labels):
            return self._read_indicators(_as_matrix(labels, rows), names, rows)
        pairs = zip(rows.tolist(), labels, strict=True)
        given = {k: pair for k, pair in enumerate(pairs) if not _is_missing(pair[1])}
        return Lesson(
            [row for row, _ in given.values()],
            [self._read_names(row, each) for row, each in given.values()],
        )

    def _are_indicators(self, labels: Any) -> bool:
        if isinstance(labels, np.ndarray) and labels.dtype.kind in "biuf":
            return labels.ndim == 2
        given = [each for each in labels if not _is_missing(each)]
        if not given or not all(map(_could_be_indicators, given)):
            return False
        lists = [list(each) for each in given]
        are_tags = not any(hasattr(each, "dtype") for each in given) and all(
            type(mark) is int and mark >= 0 and marks.count(mark) == 1
            for marks in lists
            for mark in marks
        )
        if not are_tags or any(isinstance(tag, str) for tag in self._tags):
            return True
        widths = set(map(len, lists))
        if len(widths) > 1 or (self._tags and widths != {len(self._tags)}):
            return False
        raise ValueError(
            f"The label {lists[0]} could be indicators, or tags that are numbers. Pass "
            "a numpy array for indicators, or a set for each row's tags."
        )

    def _read_names(self, row: int, tags: Any) -> list:
        if isinstance(tags, str) and tags in self._tags:
            return [plain(tags)]
        if isinstance(tags, str | bytes | Mapping) or not isinstance(tags, Iterable):
            raise ValueError(
                f"The label of row {row} is {show(tags)}, where a set of tags is due, "
                "such as {'a', 'b'} or {'a'}, or set() for no tag."
            )
        place = f"the label of row {row}"
        return sorted(check_tags({check_tags([t], place)[0] for t in tags}, place))

    def _read_indicators(self, marks: Floats, names: Any, rows: Ints) -> Lesson:
        tags = self._name_columns(names, marks.shape[1])
        missing = np.isnan(marks) | (marks == -1)
        is_given = ~missing.all(axis=1)
        odd = np.argwhere((marks != 0) & (marks != 1) & is_given[:, None])
        if len(odd):
            k, column = odd[0]
            raise ValueError(
                f"Row {rows[k]} has {marks[k, column]:g} for the tag {tags[column]!r}. "
                "Give 0 or 1 for every tag, or -1 or NaN throughout an unlabelled row."
            )
        labels = [
            sorted(tags[k] for k in each.nonzero()[0]) for each in marks[is_given]
        ]
        return Lesson(rows[is_given].tolist(), labels, tuple(tags))

    def _name_columns(self, names: Any, width: int) -> list:
        numbers = list(range(width))
        if not width:
            raise ValueError("The indicators have no column. Give one for each tag.")
        if names is not None and list(names) != numbers:
            tags = check_tags(names, "the labels' columns")
            lacking = [tag for tag in self._columns if tag not in tags]
            extra = [tag for tag in tags if self._fixed and tag not in self._columns]
            if extra:
                raise ValueError(
                    f"The labels' column {extra[0]!r} is not in classes, {self._tags}. "
                    "Drop it, or use classes=None to accept new tags."
                )
            if lacking:
                raise ValueError(
                    f"The labels have no column for the tag {lacking[0]!r}. Give one "
                    f"for each of {list(self._columns)}, or a set for each row."
                )
            return tags
        if width == len(self._columns):
            return list(self._columns)
        if not self._columns and set(self._tags) <= set(numbers):
            return numbers
        # Tags that came one by one are sorted, which an array need not be.
        if self._columns and width == len(self._tags):
            return self._tags
        raise ValueError(
            f"The indicators have {width} columns with no names, which cannot be "
            f"matched with the tags so far, {self._tags}. {_NAME_THEM} Or list the "
            "columns' tags in classes=."
        )


def _is_missing(value: Any) -> bool:
    if hasattr(value, "__len__"):
        return False
    return bool(is_gap(as_values([value]))[0] or value == -1)


def _is_mark(value: Any) -> bool:
    return _is_missing(value) or (
        isinstance(value, Real | np.bool_) and value in (0, 1)
    )


def _could_be_indicators(label: Any) -> bool:
    if isinstance(label, str | bytes | Set | Mapping) or not hasattr(label, "__len__"):
        return False
    return len(label) > 0 and all(map(_is_mark, label))


def _is_one_row(labels: Any) -> bool:
    """Tell whether these are one row's tags or indicators, not wrapped in a list."""
    if isinstance(labels, str | Set | Mapping) or not hasattr(labels, "__len__"):
        return True
    if len(labels) == 1 and _is_missing(next(iter(labels))):
        return False
    return all(isinstance(each, str) or not hasattr(each, "__len__") for each in labels)


def _as_matrix(labels: Any, rows: Ints) -> Floats:
    """Return indicators as floats, with NaN for a gap."""
    if len(getattr(labels, "shape", ())) == 2:
        cells = np.asarray(labels)
    else:
        width = next(len(each) for each in labels if not _is_missing(each))
        lines = [[None] * width if _is_missing(e) else list(e) for e in labels]
        if any(len(line) != width for line in lines):
            raise ValueError(
                "The rows of indicators differ in length. Give each a 0 or 1 for every "
                "tag, or give a set of tags for each row."
            )
        cells = np.array(lines, dtype=object)
    if cells.dtype.kind in "biuf":
        return cells.astype(np.float64)
    flat = cells.astype(object).ravel()
    flat[is_gap(flat)] = np.nan
    for k, cell in enumerate(flat):
        if not isinstance(cell, Real | np.bool_):
            raise ValueError(
                f"Row {rows[k // cells.shape[1]]} has {show(cell)} among its "
                "indicators. Give 0 or 1 in every column, or a set for each row."
            )
    return flat.astype(np.float64).reshape(cells.shape)
