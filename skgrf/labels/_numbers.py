"""One number for each row."""

import math
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from skgrf._typing import Floats, Ints
from skgrf._values import is_gap, show
from skgrf._warnings import warn
from skgrf.labels._decimals import decimal_mark, marks_shown, read_number
from skgrf.labels._kind import Cell, KnownClasses, LabelKind, Labels, as_column
from skgrf.labels._missing import as_labels
from skgrf.labels._spelling import is_error, normalized, tidy


class Numbers(LabelKind):
    """A label is a finite float."""

    name = "regression"
    description = "the numbers of a regression"
    example = "GRFRegressor()"
    metric = "r2"

    def read(self, labels: Any, rows: Ints, known: KnownClasses) -> Labels:
        return _labeled(_as_floats(as_column(labels, len(rows)), rows), rows)

    def read_y(
        self, y: Any, n_rows: int, known: KnownClasses, strict: bool = False
    ) -> Labels:
        return _labeled(as_numbers(as_column(y, n_rows)), np.arange(n_rows))

    def parse(self, value: Any, known: KnownClasses, decimal: Any = None) -> float:
        if isinstance(value, bool) or is_error(value) or tidy(value).startswith("="):
            raise ValueError(f"{value!r} is not a number. Type or paste the value.")
        return read_number(value, decimal) if isinstance(value, str) else _finite(value)

    def parse_column(
        self, cells: list[Cell], known: KnownClasses, decimal: str | None = None
    ) -> list:
        shown, numbers = marks_shown(value for _, value in cells), []
        for row, value in cells:
            try:
                is_open = decimal is None and isinstance(value, str)
                mark = decimal_mark(value, shown) if is_open else decimal
                numbers.append(self.parse(value, known, mark))
            except ValueError as error:
                raise ValueError(f"The label of row {row}: {error}") from None
        return numbers

    def format(self, label: Any) -> str:
        return f"{label:.15g}"  # with all the digits that were typed

    def is_valid(self, label: Any) -> bool:
        return type(label) is float and math.isfinite(label)

    def encode(self, labels: list, classes: np.ndarray) -> np.ndarray:
        return np.array(labels, np.float64)

    def to_y(
        self, labels: np.ndarray, encoded: np.ndarray, classes: np.ndarray
    ) -> np.ndarray:
        return encoded.copy()

    def score(self, labels: list, predicted: np.ndarray, weights: Any = None) -> float:
        return r2_score(labels, predicted, sample_weight=weights)

    def change(self, then: np.ndarray, now: np.ndarray) -> float:
        """Return the mean squared change, as a share of the variance."""
        return (
            float(np.mean((then - now) ** 2) / np.var(now)) if np.ptp(now) else np.inf
        )

    def result_columns(
        self, y: np.ndarray, spread: Floats | None, taught: Ints, classes: np.ndarray
    ) -> dict[str, Any]:
        std = np.full(len(y), np.nan) if spread is None else np.array(spread, float)
        std[taught] = 0
        return {"std": std}


def as_numbers(y: Any) -> Floats:
    """Return one finite number for each row of a y, or NaN where there is a gap."""
    y = as_labels(y)
    numbers = _as_floats(y, np.arange(len(y)))
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    # Signs, and scores of -1, 0 and 1, are measurements. A lone spike at -1 is not.
    if (
        len(values) > 1
        and values[0] == -1
        and values[1] >= 0
        and not set(values[1:]) <= {0, 1}
        and counts[0] > max(counts[1:].max(), 2)
    ):
        warn(
            f"{counts[0]:,} of the {counts.sum():,} values in y are -1, and no other "
            "is negative. They are read as measurements: in a regression, only NaN or "
            "None marks a gap. If they mean unlabelled, replace them by NaN."
        )
    return numbers


def _labeled(numbers: Floats, rows: Ints) -> Labels:
    is_labeled = ~np.isnan(numbers)
    return Labels(rows[is_labeled].tolist(), numbers[is_labeled].tolist())


def _as_floats(values: np.ndarray, rows: Ints) -> Floats:
    if values.dtype.kind in "cmM":
        raise ValueError(
            f"A label must be a real number, not {values.dtype}. Complex data not "
            "supported, nor dates or durations: convert those to a unit such as days."
        )
    if values.dtype.kind in "biuf" and not np.isinf(values).any():
        return values.astype(np.float64)
    numbers, shown = np.full(len(values), np.nan), marks_shown(values)
    for k in np.flatnonzero(~is_gap(values)):
        value = values[k]
        try:
            if not isinstance(value, str):
                numbers[k] = _finite(value)
            elif normalized(value) not in ("", "nan"):
                # 1.234 is read as Python does, unless others have a decimal comma.
                mark = decimal_mark(value, shown) if "," in shown else None
                numbers[k] = read_number(str(value), mark)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"The label of row {rows[k]}: {error}") from None
    return numbers


def _finite(value: Any) -> float:
    is_number = isinstance(value, Real | Decimal | np.bool_)
    if not is_number or isinstance(value, np.timedelta64):
        raise ValueError(f"{show(value)} is not a number, as a regression needs.")
    if not math.isfinite(value):
        raise ValueError(
            f"{show(value)} is infinite. Give a finite number, or NaN for no label."
        )
    return float(value)
