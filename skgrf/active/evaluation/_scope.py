"""Refusing a method for the kinds of label that it does not apply to."""

from skgrf.labels import LabelKind


def require_whole_rows(kind: LabelKind, method: str) -> None:
    """Refuse labels that have a part for each position."""
    if kind.lengths is not None:
        raise TypeError(
            f"{method} needs one class for each row, and these rows are sequences. "
            "Score a KernelCRF on sequences that were drawn at random and held out."
        )


def require_one_class_a_row(kind: LabelKind, method: str) -> None:
    """Refuse labels that are not single classes."""
    require_whole_rows(kind, method)
    if not kind.one_class_a_row:
        raise TypeError(
            f"{method} needs one class for each row, and these labels are "
            f"{kind.description}. To measure the predictions, label rows that were "
            "drawn at random, and pass them to score before you teach them."
        )
