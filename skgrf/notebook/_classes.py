"""The classes that are offered, and those that the person types."""

from numbers import Number
from typing import Any

from skgrf.active import ActiveLearner, matching, plain, session_of, tidy, whole_number


def offered_classes(classes: Any, learner: ActiveLearner) -> list:
    """Return `classes` as a list whose order is the same in every process."""
    if isinstance(classes, str):
        raise TypeError(f"classes must be a list of labels, not {classes!r}.")
    if isinstance(classes, set | frozenset):
        classes = sorted(classes)
    offered = [] if classes is None else [plain(each) for each in classes]
    answers = session_of(learner).answers
    if offered and session_of(learner).model.task == "regression":
        raise ValueError(
            "classes does not apply to a regression, whose labels are typed as numbers."
            " Leave it out."
        )
    known = answers.classes.tolist()
    for label in offered:
        if answers.fixed and label not in known:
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


def read_class(text: str, classes: list, fixed: bool, noun: str = "class") -> Any:
    """Return the class typed: a known one if it is only spelt otherwise."""
    name = tidy(text)
    if not name:
        raise ValueError(f"Type the name of the {noun} first.")
    found = matching(text, classes)
    if len(found) > 1:
        raise ValueError(f"{text!r} could be any of {found}. Use a button.")
    if found:
        return found[0]
    if fixed:
        raise ValueError(f"{text!r} is not one of the learner's classes.")
    number = whole_number(text)
    if not classes:  # "007" is a code, and not a number
        return number if str(number) == name else name
    if isinstance(classes[0], bool):
        if not (found := matching(text, [False, True])):
            raise ValueError(f"The classes are True and False, and {text!r} is not.")
        return found[0]
    if not isinstance(classes[0], Number):
        return name
    if number is None:
        raise ValueError(
            f"The classes are whole numbers, and {text!r} is not. Give the new class "
            "a number. To mix the two, start with classes=[...] as text."
        )
    return number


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
