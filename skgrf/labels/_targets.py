"""Reading partly labelled measurements and indicator matrices."""

from typing import Any

import numpy as np
from scipy.sparse import issparse

from skgrf._typing import Floats
from skgrf._values import as_values, is_gap, show
from skgrf.labels._missing import as_labels

_RENUMBERED = " For probabilities, cross_val_predict renumbers those: leave them out."


def as_numbers(y: Any) -> Floats:
    """Return one finite number for each row, or NaN where there is a gap."""
    numbers = _as_floats(as_labels(y))
    if np.isinf(numbers).any():
        raise ValueError(
            f"y is infinite in row {np.isinf(numbers).argmax()}. Correct it, or mark "
            "the row as unlabelled with NaN."
        )
    return numbers


def is_table(y: Any) -> bool:
    """Tell whether `y` has rows and columns."""
    return y is not None and (issparse(y) or as_values(y).ndim == 2)


def as_indicators(y: Any) -> tuple[Floats, np.ndarray | None]:
    """Return 0 or 1 for each row and tag, NaN in unlabelled rows, and any names."""
    names = as_values(list(y.columns)) if hasattr(y, "columns") else None
    if names is not None and len(set(names)) < len(names):
        twice = next(name for name in names if list(names).count(name) > 1)
        raise ValueError(f"y has two columns named {show(twice)}. Rename or drop one.")
    indicators = _as_floats(y.toarray() if issparse(y) else as_values(y))
    if not indicators.shape[1]:
        raise ValueError("y has no column. Give it one for each tag.")
    indicators[indicators == -1] = np.nan
    gaps = np.isnan(indicators)
    for is_wrong, advice in [
        (~gaps & (indicators != 0) & (indicators != 1), "Use 1 for a tag, 0 for none"),
        (
            gaps & ~gaps.all(axis=1, keepdims=True),
            "The row has other answers. Put 0 where a tag does not apply",
        ),
    ]:
        if is_wrong.any():
            row, column = np.argwhere(is_wrong)[0]
            found = "a gap or -1" if gaps[row, column] else indicators[row, column]
            raise ValueError(
                f"y has {found} in row {row}, column "
                f"{show(column if names is None else names[column])}. {advice}, and -1 "
                "or NaN in every column of an unlabelled row."
                + _RENUMBERED
                * bool(indicators[row, column] == 2)
            )
    return indicators, names


def _as_floats(values: np.ndarray) -> Floats:
    if values.dtype.kind in "cmM":
        raise ValueError(
            f"y must hold real numbers, not {values.dtype}. Complex data not "
            "supported, nor dates or durations: convert those to a unit such as days."
        )
    flat = values.ravel()
    known, numbers = ~is_gap(flat), np.full(len(flat), np.nan)
    try:
        numbers[known] = flat[known]
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"y must hold numbers, and NaN where unlabelled: {error}. If it comes from "
            'a file with decimal commas, read that with decimal=",".'
        ) from None
    return numbers.reshape(values.shape)
