"""The interface that each kind of label fulfils."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf._values import as_objects, as_values, is_gap, narrow, plain

# By the name under which a journal stores them.
KINDS: dict[str, type["LabelKind"]] = {}


class Labels(NamedTuple):
    """Rows and their labels, which have been read and checked."""

    rows: list[int]
    labels: list
    columns: tuple = ()  # the tags of an indicator matrix, in its order


class Cell(NamedTuple):
    """What a person typed for a row."""

    row: int
    value: Any


class KnownClasses(NamedTuple):
    """The classes or tags against which new labels are read."""

    classes: tuple = ()  # all of them, in the order of `classes_`
    declared: tuple = ()  # those that count even if no row has them
    fixed: bool = False  # whether any other is refused


class LabelKind(ABC):
    """How labels of one kind are read, typed, stored, fitted to and scored.

    A *label* is one row's answer, in types that JSON can hold. A *y* is an array of
    them, as estimators take and predict it. A subclass needs a `name`, a
    `description`, `read` and `parse`. An estimator that takes it has an instance as its
    attribute ``label_kind``.
    """

    name: ClassVar[str]  # the journal's "task"
    description: ClassVar[str]  # the labels, in a message
    example = "one that takes them"  # an estimator, in a message
    metric = "accuracy"  # the name of what `compare` returns
    noun = "class"  # what `classes_in` returns, in a message
    has_classes = False  # whether labels are made of classes or tags
    one_class_a_row = False
    keeps_class_order = False  # whether the order of the classes is the user's
    lengths: Ints | None = None  # each row's positions, if each takes its own class

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            KINDS[cls.name] = cls

    # Reading what a program passes.

    @abstractmethod
    def read(self, labels: Any, rows: Ints, known: KnownClasses) -> Labels:
        """Return those of `rows` that have a label, or raise ValueError."""

    def read_y(
        self, y: Any, n_rows: int, known: KnownClasses, strict: bool = False
    ) -> Labels:
        """Read the y of a pool. If `strict`, refuse one whose gaps are ambiguous."""
        return self.read(y, np.arange(n_rows), known)

    def read_answers(self, labels: Any, rows: Ints, known: KnownClasses) -> Labels:
        """Read what is taught, where every row must have a label."""
        read = self.read(labels, rows, known)
        if lacking := Counter(rows.tolist()) - Counter(read.rows):
            raise ValueError(
                f"The label of row {next(iter(lacking))} means unlabelled. Give it "
                "one, or leave the row out."
            )
        return read

    def declare(self, classes: Any, trained: tuple = ()) -> KnownClasses:
        """Read a `classes` parameter, given the classes of a frozen estimator."""
        if classes is None:
            return KnownClasses(tuple(self.arrange(trained, ())), trained)
        if not self.has_classes:
            raise ValueError(
                f"classes does not apply to {self.description}. Leave it out, or use a "
                "classifier as the estimator."
            )
        values = as_values(sorted(classes) if isinstance(classes, set) else classes)
        if values.ndim != 1 or not len(values) or is_gap(values).any():
            raise ValueError(f"classes must list one or more labels, not {classes!r}.")
        if not set(trained) <= set(values.tolist()):
            raise ValueError(
                f"classes must list all of the frozen estimator's, {list(trained)}."
            )
        listed = tuple(self.arrange(tuple(plain(list(values))), ()))
        return KnownClasses(listed, listed, fixed=True)

    # Reading and writing what a person sees.

    @abstractmethod
    def parse(self, value: Any, known: KnownClasses) -> Any:
        """Return the label that typed text or a cell spells, or raise ValueError."""

    def parse_column(
        self, cells: list[Cell], known: KnownClasses, decimal: str | None = None
    ) -> list:
        """Return the label in each cell of a sheet. Cells may explain one another."""
        labels = []
        for row, value in cells:
            try:
                labels.append(self.parse(value, known))
            except ValueError as error:
                raise ValueError(f"The label of row {row}: {error}") from None
        return labels

    def format(self, label: Any) -> str:
        """Return a label as text that `parse` reads back."""
        return str(label)

    def overwrites(self, old: Any, new: Any) -> bool:
        """Tell whether `new` contradicts the label `old`, and does not just fill it."""
        return bool(old != new)

    # Storing.

    def is_valid(self, label: Any) -> bool:
        """Tell whether a value from a journal is a label of this kind."""
        return label is not None

    def check(self, row: int, label: Any) -> None:  # noqa: B027
        """Raise ValueError if a valid label does not fit this row of the pool."""

    # Between labels and arrays.

    def classes_in(self, label: Any) -> list:
        """Return the classes or tags that a label holds."""
        return []

    def renamed(self, label: Any, names: dict) -> Any:
        """Return a label with the new `names` of any of its classes or tags."""
        return label

    def arrange(self, declared: tuple, used: Iterable) -> list:
        """Return the classes in order, or raise ValueError if they cannot be mixed."""
        return []

    def encode(self, labels: list, classes: np.ndarray) -> np.ndarray:
        """Return an array with an entry for each label, in which they are kept."""
        return as_objects(labels)

    def codes(self, encoded: np.ndarray) -> Ints:
        """Return the position of each row's class, or 0 if it has no single one."""
        return np.zeros(len(encoded), np.intp)

    def to_y(
        self, labels: np.ndarray, encoded: np.ndarray, classes: np.ndarray
    ) -> np.ndarray:
        """Return labels, which are also given `encoded`, as a new y."""
        return np.array(labels.tolist())

    def from_y(self, y: Any, classes: np.ndarray) -> np.ndarray:
        """Return the label for each row of a predicted y."""
        y = np.asarray(y)
        return y if y.ndim == 1 else as_objects(map(tuple, y.tolist()))

    # Judging.

    def score(self, labels: list, predicted: np.ndarray, weights: Any = None) -> float:
        """Return the share of `predicted` labels that are right, or the like."""
        hits = [true == guess for true, guess in zip(labels, predicted, strict=True)]
        return float(np.average(hits, weights=weights))

    def compare(self, labels: list, predicted: np.ndarray) -> float:
        """Return the `metric` by which strategies are compared."""
        return self.score(labels, predicted)

    def change(self, then: np.ndarray, now: np.ndarray) -> float:
        """Return how much the predicted labels have changed, as a share."""
        return float(np.mean(then != now))

    def rank_doubts(self, y: np.ndarray, codes: Ints, held_out: Floats) -> Ints:
        """Return the order of the labels, the worst predicted by the others first."""
        errors = np.abs(held_out - y.reshape(held_out.shape)).max(axis=1)
        return np.argsort(-errors, kind="stable")

    def result_columns(
        self, y: np.ndarray, spread: Floats | None, taught: Ints, classes: np.ndarray
    ) -> dict[str, Any]:
        """Return the columns of `results` that say how sure each label is.

        `spread` holds the model's probabilities or standard deviations, if it has any.
        """
        return {}


def as_column(labels: Any, n_rows: int) -> np.ndarray:
    """Return one value for each row as a 1-D array."""
    values = np.atleast_1d(as_values(labels))
    if values.shape not in [(n_rows,), (n_rows, 1)]:
        raise ValueError(
            f"There are {n_rows} rows, but the labels have shape {values.shape}. Give "
            "one label for each row."
        )
    return values.ravel()


def as_classes(classes: Iterable) -> np.ndarray:
    """Return classes or tags as the array that `classes_` shows."""
    classes = as_objects(classes)
    return narrow(classes) if len(classes) else np.empty(0)
