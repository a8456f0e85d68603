"""Which classes are offered, under which keys, and which of them a text finds."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from skgrf._values import plain
from skgrf.active import ActiveLearner, Session, session_of
from skgrf.labels import matching, normalized, tidy, whole_number
from skgrf.notebook.widget._content import as_text
from skgrf.query import ActiveSearchQuery

_DIGITS = "1234567890"


def listed_classes(classes: Any, learner: ActiveLearner) -> list:
    """Check the widget's `classes`, and return all that need no label for a button."""
    session = session_of(learner)
    kind, known, given = session.kind, session.known, _as_list(classes)
    if given and not kind.has_classes:
        raise ValueError(f"classes does not apply to {kind.description}. Leave it out.")
    given = [session.retired.get(each, each) for each in given]
    if session.model.hints is not None:  # whose spelling the user may not know
        others = [each for each in known.classes if each not in given]
        given = [
            each if each in known.classes else [*matching(each, others), each][0]
            for each in given
        ]
    for label in given:
        if known.fixed and label not in known.classes:
            raise ValueError(
                f"{label!r} is not among the learner's classes, {list(known.classes)}. "
                "Add it there, or leave classes out."
            )
    kind.arrange(known.classes, given)  # refuses numbers beside text
    if isinstance(learner.strategy_, ActiveSearchQuery) and not known.fixed:
        given += _answers_to_search(plain(learner.strategy_.target), given, session)
    own = [session.retired.get(each, each) for each in _as_list(learner.classes)]
    own = [each for each in own if each in known.classes]
    return list(dict.fromkeys([*given, *own, *known.declared]))


def _as_list(classes: Any) -> list:
    if isinstance(classes, str):
        raise TypeError(f"classes must be a list of labels, not {classes!r}.")
    if isinstance(classes, set | frozenset):  # its order differs between processes
        classes = sorted(classes)
    return [] if classes is None else [plain(each) for each in classes]


def _answers_to_search(target: Any, given: list, session: Session) -> list:
    """Return the target, and a class for "no" unless there is another."""
    classes = [*given, *session.known.classes]
    if classes and isinstance(target, str) != isinstance(classes[0], str):
        return []
    # As the labels spell it, since 1 stands for True.
    target = next((each for each in classes if each == target), target)
    no = f"not {target}" if isinstance(target, str) else type(target)(not target)
    return [target, no] if no in classes or set(classes) <= {target} else [target]


def classes_with_keys(
    session: Session, listed: list, rename: Callable[[Iterable], list] = list
) -> dict[Any, str]:
    """Return the classes to offer, each with its digit or "".

    The keys follow the order of the history, which no correction or restart changes.
    """
    kind, ledger = session.kind, session.ledger
    used = []
    for records in filter(None, ledger.in_force):
        labels = (each["label"] for each in records if each["label"] is not None)
        if ledger.renames.steps:  # a class keeps its key under a new name
            labels = (ledger.renamed(e, records[0]["step"] + 1) for e in list(labels))
        used += [each for label in labels for each in kind.classes_in(label)]
    current = [*listed, *session.known.classes]
    for entry in () if session.known.fixed else ledger.absent.values():
        current += [c for label in entry.labels for c in kind.classes_in(plain(label))]
    order = list(dict.fromkeys(rename(dict.fromkeys([*listed, *used, *current]))))
    keys = _keys(order, n_first=len(set(rename(listed))) or 1)
    shown = set(rename(current))  # a class whose labels were all corrected has gone
    return {each: keys.get(each, "") for each in order if each in shown}


def _keys(classes: list, n_first: int) -> dict[Any, str]:
    """Hand out the digits. One that starts another class's name is left for typing."""
    names = {each: as_text(each) for each in classes}
    if any(whole_number(each) is not None for each in classes[:n_first]):
        # Among numbers, a digit gives the class of that name or none.
        if any(name[:1].isdigit() and len(name) > 1 for name in names.values()):
            return {}
        return {each: name for each, name in names.items() if name in set(_DIGITS)}
    return {
        each: key
        for each, key in zip(classes, _DIGITS, strict=False)
        if not any(name[:1] == key and c != each for c, name in names.items())
    }


def find_classes(text: str, classes: list) -> tuple[list, list, list]:
    """Return the classes that `text` spells, starts a word of, and is otherwise in.

    Case, spaces and underscores are ignored. Ties keep the order of `classes`.
    """
    typed, spelt = _words(text), matching(text, classes)
    wanted = "".join(typed)
    words = {each: _words(as_text(each)) for each in classes if each not in spelt}
    names = {each: "".join(parts) for each, parts in words.items()}
    exact, starting = [], []
    if isinstance(normalized(text), str):  # the number 1 is not short for 12
        exact = [each for each in names if names[each] == wanted]
        starting = [e for e in words if e not in exact and _starts(typed, words[e])]
        starting.sort(key=lambda each: not names[each].startswith(wanted))
    found = {*exact, *starting}
    inside = [each for each in names if wanted in names[each] and each not in found]
    return spelt + exact, starting, inside


def _starts(typed: list[str], words: list[str]) -> bool:
    """Tell whether the typed words start some of `words`, joined or each its own."""
    ends = ("".join(words[k:]) for k in range(len(words)))
    return any(end.startswith("".join(typed)) for end in ends) or all(
        any(word.startswith(each) for word in words) for each in typed
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s_]+", tidy(text).casefold())
