"""A set of tags for each row."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from itertools import chain, islice
from typing import Any

import numpy as np
from scipy.sparse import issparse

from skgrf._typing import Floats, Ints
from skgrf._values import as_objects, plain, show
from skgrf.labels._classes import Classes
from skgrf.labels._indicators import (
    as_matrix,
    check_marks,
    check_single_tags,
    could_be_indicators,
    holds_classes,
    is_collection,
    is_mark,
    is_table,
    is_unlabeled,
)
from skgrf.labels._kind import Cell, KnownClasses, LabelKind, Labels, as_classes
from skgrf.labels._new_classes import match_class, match_classes, warn_of_spellings
from skgrf.labels._typed_tags import split_tags


class TagSets(LabelKind):
    """A label is a sorted list of tags, which may be empty. A y holds indicators."""

    name = "multilabel"
    description = "sets of tags"
    example = "MultiLabelGRFClassifier()"
    metric = "f1"
    noun = "tag"
    has_classes = keeps_class_order = True

    def read(self, labels: Any, rows: Ints, known: KnownClasses) -> Labels:
        names = getattr(labels, "columns", None)
        if issparse(labels):
            labels = labels.toarray()
        elif len(rows) == 1 and names is None and _is_one_row(labels):
            if hasattr(labels, "iloc") and all(map(is_mark, labels)):
                names = labels.index
            labels = [labels]
        if not is_collection(labels) or isinstance(labels, Set | Mapping):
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
            return Labels([], [])
        if names is not None or _are_indicators(labels, known.classes):
            return _read_indicators(as_matrix(labels, rows), names, rows, known)
        pairs = zip(rows.tolist(), labels, strict=True)
        given = [(row, tags) for row, tags in pairs if not is_unlabeled(tags)]
        return Labels(
            [row for row, _ in given],
            [_read_names(row, tags, known.classes) for row, tags in given],
        )

    def read_y(
        self, y: Any, n_rows: int, known: KnownClasses, strict: bool = False
    ) -> Labels:
        if holds_classes(y):  # one tag for each row
            rows, classes, _ = Classes().read_y(y, n_rows, known, strict)
            check_single_tags(set(classes) - set(known.classes))
            return Labels(rows, [_checked([each], "y") for each in classes])
        if isinstance(y, list) and is_table(y) and not known.classes:
            # As in scikit-learn, lists of one length and mostly 0 and 1 are indicators.
            marks = [is_mark(cell) for line in y for cell in line]
            y = as_matrix(y, np.arange(len(y))) if 2 * sum(marks) > len(marks) else y
        read = self.read(y, np.arange(n_rows), known)
        if not (known.fixed or read.columns):
            warn_of_spellings(chain(*read.labels), known.classes, self.noun)
        return read

    def parse(self, value: Any, known: KnownClasses) -> list:
        parts = split_tags(value, known.classes)
        return sorted({match_class(part, known, self.noun) for part in parts})

    def parse_column(
        self, cells: list[Cell], known: KnownClasses, decimal: str | None = None
    ) -> list:
        parts = []
        for row, value in cells:
            try:
                parts.append([Cell(row, e) for e in split_tags(value, known.classes)])
            except ValueError as error:
                raise ValueError(f"The label of row {row}: {error}") from None
        tags = iter(match_classes(list(chain(*parts)), known, self.noun))
        return [_checked(islice(tags, len(each)), "the table") for each in parts]

    def format(self, label: Any) -> str:
        return "; ".join(map(str, label)) or "no tag"

    def is_valid(self, label: Any) -> bool:
        return type(label) is list and label == _checked(label, "its labels")

    def classes_in(self, label: Any) -> list:
        return label

    def renamed(self, label: Any, names: dict) -> list:
        return _checked((names.get(tag, tag) for tag in label), "the new names")

    def arrange(self, declared: tuple, used: Iterable) -> list:
        """Return the `declared` tags in their order, and then the others sorted."""
        columns = _as_tags(declared, "classes")
        return columns + sorted(set(_checked([*columns, *used], "y")) - set(columns))

    def encode(self, labels: list, classes: np.ndarray) -> np.ndarray:
        columns = {tag: column for column, tag in enumerate(classes.tolist())}
        marks = np.zeros((len(labels), len(classes)), bool)
        rows = np.repeat(np.arange(len(labels)), [len(tags) for tags in labels] or 0)
        marks[rows, [columns[tag] for tag in chain(*labels)]] = True
        return marks

    def to_y(
        self, labels: np.ndarray, encoded: np.ndarray, classes: np.ndarray
    ) -> np.ndarray:
        return encoded.astype(int)

    def from_y(self, y: Any, classes: np.ndarray) -> np.ndarray:
        return as_objects(classes[marks > 0].tolist() for marks in y)

    def score(self, labels: list, predicted: np.ndarray, weights: Any = None) -> float:
        """Return the share of rows whose tags are all right."""
        return super().score(labels, as_objects(map(sorted, predicted)), weights)

    def compare(self, labels: list, predicted: np.ndarray) -> float:
        """Return the micro average of F1."""
        hits = sum(len({*a} & {*b}) for a, b in zip(labels, predicted, strict=True))
        total = sum(map(len, [*labels, *predicted]))
        return 2 * hits / total if total else 1.0

    def change(self, then: np.ndarray, now: np.ndarray) -> float:
        # Predicting no tag at all is stable, but is only how a model starts.
        return super().change(then, now) if any(now) else np.inf

    def result_columns(
        self, y: np.ndarray, spread: Floats | None, taught: Ints, classes: np.ndarray
    ) -> dict[str, Any]:
        shares = np.full(y.shape, np.nan) if spread is None else np.array(spread, float)
        shares[taught] = y[taught]
        names = [f"probability_{tag}" for tag in classes.tolist()]
        return dict(zip(names, shares.T, strict=True))


def as_indicators(y: Any, tags: Any = None) -> tuple[Floats, np.ndarray]:
    """Return 0 or 1 for each row and tag, with NaN in unlabelled rows, and the tags.

    Any known `tags` come first, in their order. A table must have just those columns.
    """
    kind, n_rows = TagSets(), y.shape[0] if hasattr(y, "shape") else len(y)
    rows, labels, columns = kind.read_y(y, n_rows, KnownClasses())
    first = columns if tags is None else tuple(plain(list(tags)))
    if columns and set(columns) != set(first):
        if len(columns) != len(first) or tuple(range(len(first))) not in (
            columns,
            first,
        ):
            raise ValueError(
                f"y must have one column for each of the tags, {[*first]}."
            )
        by_position = dict(zip(columns, first, strict=True))
        labels = [[by_position[tag] for tag in label] for label in labels]
    names = as_classes(kind.arrange(first, chain(*labels)))
    if not len(names):
        raise ValueError("No row of y has a tag. Give some, or a column for each tag.")
    indicators = np.full((n_rows, len(names)), np.nan)
    indicators[rows] = kind.encode(labels, names)
    return indicators, names


def _as_tags(values: Iterable, place: str) -> list:
    """Return tags that must be distinct as plain text or integers, in their order."""
    tags = [_as_tag(value, place) for value in values]
    for tag, count in Counter(tags).items():
        if count > 1:
            raise ValueError(f"The tag {tag!r} is in {place} twice. Keep one.")
    return tags


def _as_tag(value: Any, place: str) -> str | int:
    tag = plain(value)
    if isinstance(tag, int | float) and tag % 1 == 0:
        return int(tag)
    if type(tag) is not str or not tag.strip():
        raise ValueError(
            f"The tag {show(tag)} in {place} is neither text nor an integer, or is "
            "blank. Rename it. For a row with no tag, give an empty set."
        )
    return tag


def _checked(values: Iterable, place: str) -> list:
    """Return tags as a label: distinct and sorted."""
    tags = {_as_tag(value, place) for value in values}
    examples = {type(tag): tag for tag in tags}
    if len(examples) > 1:
        raise ValueError(
            f"The tags mix text and numbers, as with {examples[str]!r} and "
            f"{examples[int]!r}. Use only one kind. If the numbers are the columns of "
            "an array, name them with classes=, or pass a DataFrame."
        )
    return sorted(tags)


def _is_one_row(labels: Any) -> bool:
    """Tell whether these are one row's tags or indicators, not wrapped in a list."""
    if not is_collection(labels) or isinstance(labels, Set | Mapping):
        return True
    if len(labels) == 1 and is_unlabeled(next(iter(labels))):
        return False
    return not any(map(is_collection, labels))


def _are_indicators(labels: Any, tags: tuple) -> bool:
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "biuf":
        return labels.ndim == 2
    given = [each for each in labels if not is_unlabeled(each)]
    if not given or not all(map(could_be_indicators, given)):
        return False
    lists = [list(each) for each in given]
    could_be_tags = not any(hasattr(each, "dtype") for each in given) and all(
        type(mark) is int and mark >= 0 and marks.count(mark) == 1
        for marks in lists
        for mark in marks
    )
    if not could_be_tags or any(isinstance(tag, str) for tag in tags):
        return True
    widths = set(map(len, lists))
    if len(widths) > 1 or (tags and widths != {len(tags)}):
        return False
    raise ValueError(
        f"The label {lists[0]} could be indicators, or tags that are numbers. Pass a "
        "numpy array for indicators, or a set for each row's tags."
    )


def _read_names(row: int, label: Any, tags: tuple) -> list:
    if isinstance(label, str) and label in tags:
        return [plain(label)]
    if isinstance(label, str | bytes | Mapping) or not isinstance(label, Iterable):
        raise ValueError(
            f"The label of row {row} is {show(label)}, where a set of tags is due, "
            "such as {'a', 'b'} or {'a'}, or set() for no tag."
        )
    return _checked(label, f"the label of row {row}")


def _read_indicators(
    marks: Floats, names: Any, rows: Ints, known: KnownClasses
) -> Labels:
    tags = _name_columns(names, marks.shape[1], known)
    check_marks(marks, rows, tags)
    is_labeled = ~np.isnan(marks[:, 0])
    labels = [sorted(tags[k] for k in each.nonzero()[0]) for each in marks[is_labeled]]
    return Labels(rows[is_labeled].tolist(), labels, tuple(tags))


def _name_columns(names: Any, width: int, known: KnownClasses) -> list:
    """Return the tag of each column of indicators, which may have no `names`."""
    numbers, tags, declared = list(range(width)), list(known.classes), known.declared
    if names is not None and list(names) != numbers:
        names = _as_tags(names, "the labels' columns")
        _checked(names, "the labels' columns")
        if extra := [tag for tag in names if known.fixed and tag not in declared]:
            raise ValueError(
                f"The labels' column {extra[0]!r} is not in classes, {tags}. Drop it, "
                "or use classes=None to accept new tags."
            )
        if lacking := [tag for tag in declared if tag not in names]:
            raise ValueError(
                f"The labels have no column for the tag {lacking[0]!r}. Give one for "
                f"each of {list(declared)}, or a set for each row."
            )
        return names
    if width == len(declared):
        return list(declared)
    if not declared and set(tags) <= set(numbers):
        return numbers
    # Tags that came one by one are sorted, which an array's columns need not be.
    if declared and width == len(tags):
        return tags
    raise ValueError(
        f"The indicators have {width} columns with no names, which cannot be matched "
        f"with the tags so far, {tags}. Pass a DataFrame with the tags as its columns, "
        "or a set for each row. Or list the columns' tags in classes=."
    )
