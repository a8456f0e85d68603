"""Checking that the target of a search is a class, or could become one."""

from typing import Any

import numpy as np

from skgrf._values import as_values, is_gap, show
from skgrf._warnings import warn
from skgrf.query._state import QueryState


def target_code(target: Any, state: QueryState) -> int | None:
    """Return the position of `target` in the classes, or None if it may yet arrive."""
    if not np.isscalar(target) or is_gap(as_values([target]))[0]:
        raise ValueError(
            f"target must be one label, a number or text, not {target!r}. To search "
            "for several classes, teach them under one name."
        )
    # The field is read first, since it refuses labels that are not classes.
    is_listed = state.positions is None and not state.field.counts.all()
    classes = state.classes.tolist()
    if target in classes:
        return classes.index(target)
    if is_listed or any(_excludes(each, target) for each in classes):
        raise ValueError(
            f"The target {show(target)} is not one of the classes, {classes}. Give "
            "ActiveSearchQuery one of them as it is written there, or list the target "
            "in the learner's classes."
        )
    if len(classes) > 1:
        warn(
            f"The target {show(target)} is not among the learner's classes_, so the "
            "search only explores. Check its spelling. If it is right and has yet to "
            "turn up, list it in the learner's classes to silence this warning.",
        )
    return None


def _excludes(label: Any, target: Any) -> bool:
    """Tell whether a known class shows that `target` is mistyped."""
    if isinstance(label, str) and isinstance(target, str):
        return label.strip().casefold() == target.strip().casefold()
    return isinstance(label, str) or isinstance(target, str)
