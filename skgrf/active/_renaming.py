"""What `rename_classes` accepts, and how older names are read afterwards."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skgrf._parameters import is_auto, parameters_named
from skgrf._values import plain, show
from skgrf._warnings import warn
from skgrf.active._session import Session
from skgrf.labels import is_blank, misspellings


def read_names(session: Session, names: Any, sought: tuple) -> dict:
    """Return the new name of each class that gets one, or raise."""
    kind = session.kind
    if not kind.has_classes:
        raise TypeError(f"The labels are {kind.description}, with no class to rename.")
    if not isinstance(names, Mapping):
        raise TypeError(
            "names must be a dict from present names to new ones, such as "
            f"{{'fees': 'charges'}}, not {names!r}."
        )
    classes = dict.fromkeys([*session.known.classes, *session.ledger.classes])
    same = {each: each for each in classes}  # 1.0 is the known class 1
    for old, new in names.items():
        if old not in classes:
            raise ValueError(
                f"{show(old)} is not a {kind.noun}, so it cannot be renamed. The names "
                f"are {list(classes)}."
            )
        _check_new_name(session, old, new)
    names = {same[old]: same.get(new, plain(new)) for old, new in names.items()}
    names = {old: new for old, new in names.items() if old != new}
    kept = [each for each in classes if each not in names]
    kind.arrange((), dict.fromkeys([*kept, *names.values()]))  # refuses mixed types
    for new, other in misspellings(names.values(), kept):
        raise ValueError(
            f"The new name {new!r} differs from {other!r} only in case or spacing. To "
            "merge them, spell them alike."
        )
    _check_sequences(session, names)
    _check_parameters(session, names, sought)
    return names


def _check_new_name(session: Session, old: Any, new: Any) -> None:
    marker = getattr(session.kind, "missing_label", None)
    if not np.isscalar(new) or is_blank(new) or (new == marker and not is_auto(marker)):
        raise ValueError(
            f"{show(old)} cannot be renamed to {show(new)}, which is not one "
            f"{session.kind.noun}. To drop or split it, forget its rows and ask for "
            "them again."
        )


def _check_sequences(session: Session, names: dict) -> None:
    """Refuse names that would break the estimator's constraints."""
    kind, entries = session.kind, session.ledger.entries
    for row, entry in () if kind.lengths is None else entries.items():
        for label in entry.labels:
            kind.read([kind.renamed(label, names)], np.array([row]), session.known)


def _check_parameters(session: Session, names: dict, sought: tuple) -> None:
    """Tell of what knows a class by its name, and cannot follow."""
    for each in names.keys() & set(session.model.trained_classes):
        raise ValueError(
            f"The frozen estimator predicts {show(each)}, so that cannot be renamed. "
            "Rename the classes of its predictions instead."
        )
    for each in names.keys() & set(sought):
        raise ValueError(
            f"The search's target is {show(each)}. First call "
            f"set_params(strategy__target={show(names[each])})."
        )
    for weights in parameters_named(session.model.template, "class_weight").values():
        for each in names.keys() & weights if isinstance(weights, dict) else ():
            warn(
                f"The estimator's class_weight names {show(each)}, which is renamed. "
                "Give it the new names, and fit again."
            )
