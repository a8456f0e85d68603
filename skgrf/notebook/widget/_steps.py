"""The steps of a history that no undo has taken back, and what they say."""

from operator import itemgetter
from typing import Any

from skgrf.notebook.widget._content import as_text

Record = dict[str, Any]


def classes_met(steps: list[list[Record]]) -> list:
    """Return the classes in the order that they came, which no correction changes."""
    met: dict[Any, None] = {}
    for step in steps:
        for label in map(itemgetter("label"), step):
            met |= dict.fromkeys(label if isinstance(label, list) else [label])
    return [label for label in met if label is not None]


def changed_positions(record: Record) -> list[int]:
    """Return the positions of a sequence whose labels a step has changed."""
    new, old = record["label"], record["previous"]
    gaps = [None] * len(new or old or [])
    pairs = zip(new or gaps, old or gaps, strict=True)
    return [position for position, (a, b) in enumerate(pairs) if a != b]


def next_position(labels: list | None) -> int:
    """Return the position that follows the last one with a label."""
    known = [k for k, label in enumerate(labels or []) if label is not None]
    return known[-1] + 1 if known else 0


def is_unfinished(label: Any) -> bool:
    """Tell whether a label is that of a sequence whose end is still to be tagged."""
    return isinstance(label, list) and label[-1:] == [None]


def label_text(label: Any, task: str) -> str:
    """Return a class, a number or a row's tags in words."""
    if task == "multilabel":
        return ", ".join(map(as_text, label)) or "(no tag)"
    # With all the digits that were typed.
    return f"{label:.15g}" if task == "regression" else as_text(label)


def describe(record: Record, name: str, task: str) -> str:
    """Return in words what a step did to the row called `name`."""
    new, old = record["label"], record["previous"]
    if record["action"] == "skip" or (new == old and is_unfinished(new)):
        return f"{name} skipped"
    if record["action"] == "forget":
        return f"{name} " + ("put back" if old is None else "made unlabelled")
    if new == old:
        return f"{name} kept as it is"
    if isinstance(new, list) and task != "multilabel":
        position, *others = changed_positions(record)
        if others or new[position] is None:
            return f"{name} tagged" + ("" if old is None else " anew")
        name = f"position {position} of {name}"
        new, old = new[position], old and old[position]
    if old is None:
        return f"{name} labelled {label_text(new, task)}"
    return f"{name} changed from {label_text(old, task)} to {label_text(new, task)}"
