"""The classes that are offered, and those that the person types."""

from typing import Any

from skgrf._values import plain
from skgrf.active import ActiveLearner, session_of


def offered_classes(classes: Any, learner: ActiveLearner) -> list:
    """Return `classes` as a list whose order is the same in every process."""
    if isinstance(classes, str):
        raise TypeError(f"classes must be a list of labels, not {classes!r}.")
    if isinstance(classes, set | frozenset):
        classes = sorted(classes)
    offered = [] if classes is None else [plain(each) for each in classes]
    answers = session_of(learner).answers
    if offered and session_of(learner).model.kind.name == "regression":
        raise ValueError(
            "classes does not apply to a regression, whose labels are typed as numbers."
            " Leave it out."
        )
    known = answers.classes.tolist()
    for label in offered:
        if answers.known.fixed and label not in known:
            raise ValueError(
                f"{label!r} is not among the learner's classes, {known}. Add it there, "
                "or leave classes out."
            )
        other = [*known, *offered][0]
        if isinstance(label, str) != isinstance(other, str):
            raise ValueError(
                f"The classes {other!r} and {label!r} cannot be used together. Give "
                "classes as only numbers or only text, like the learner's labels."
            )
    return offered


def note_of_fragment(label: Any, classes: list, noun: str = "class") -> str:
    """Tell of a new class that may have been typed only to find a known one."""
    if label in classes or not isinstance(label, str):
        return ""
    found = [each for each in classes if label.lower() in str(each).lower()]
    if not found:
        return ""
    remedy = "undo" if noun == "class" else "switch it off"
    return (
        f"{label} is now a {noun} of its own. If you meant {found[0]}, {remedy}. After "
        "typing part of a name, ↓ goes to its button."
    )
