"""Which of the names in hints are classes, and which are no answer at all."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from skgrf._values import show, some
from skgrf._warnings import warn
from skgrf.hints._names import ClassIndex
from skgrf.hints._table import SCORES, Hints
from skgrf.labels import KnownClasses, marker_among, new_class, normalized, tidy

# What a language model writes in place of a class: a sentence, markup or a shrug.
_NO_ANSWER = re.compile(
    r"""(i|i['’]\w+|sorry|as\ an?|there\ is|this|it\ is)\W+\w.*
    | (\S+\ ){2,}\S*\w\w[.!?] | .*\w\w[.!?]\ \S+\ .* | .{80,}
    | [*"`'‘“].* | <NA> | .*\w! | -+ | \?+ | (answer|label|class|category|error):.*
    | (sorry|unknown|unsure|not\ sure|unclear|abstain|n/a|nan|null)\.?
    | ((?-i:None)|error|refused|refusal|ambiguous|no\ answer|insufficient\ \w+)\.?
    | (cannot|can['’]t|unable\ to)\ (be\ )?(determine|classif|answer|tell|say).*""",
    re.IGNORECASE | re.VERBOSE,
)
# Text that comes only once among this many hints is taken for an invention.
_MANY_HINTS = 100


def hinted_classes(
    hints: Hints, known: KnownClasses, marker: Any, earlier: Iterable = ()
) -> list:
    """Return the classes that hints name, spelt as the `known` ones are.

    A name that is no class counts as no opinion, and so does the `marker` of a gap.
    The `earlier` names of classes that have been renamed count as known.
    """
    index = ClassIndex([*known.classes, *earlier])
    n_known, marker = len(index.positions), marker_among(known.classes, marker)
    if hints.scale is not None:
        _add_columns(hints.sources[SCORES].names, index, known.fixed)
    counts = _count_guesses(hints)
    if not index.positions and marker == -1 and counts.keys() == {-1, 1}:
        raise ValueError(
            "hints holds only -1 and 1, which may be two classes. If they are, list "
            "them in the learner's classes. If -1 means no opinion, replace it by None."
        )
    ignored, is_many = [], counts.total() >= _MANY_HINTS
    # The commonest first, so that it is the spelling of a new class.
    for name, count in counts.most_common():
        if index.find(name) >= 0 or normalized(name) == normalized(marker):
            continue
        if isinstance(name, str) and (
            (count == 1 and is_many) or not _may_be_class(name, index)
        ):
            if not known.fixed:  # or else the user has settled it
                ignored.append(name)
        elif known.fixed or _is_other_type(name, index):
            ignored.append(name)
        else:
            index.add(tidy(name) if isinstance(name, str) else name)
    classes = list(index.positions)
    named = _named_classes(hints, index, ignored)
    if ignored:
        _warn_of_ignored(ignored, sum(counts[each] for each in ignored))
    if len(known.classes) > 1 and min(named) >= n_known:
        warn(
            f"The hints name {some([classes[k] for k in named])}, and the labels "
            f"{some(list(known.classes))}, which are all read as different classes. "
            "Name them alike. If they do differ, list them all in a learner's classes."
        )
    return [classes[k] for k in named]


def warn_of_unknown(hints: Hints, classes: list, marker: Any) -> None:
    """Warn of the hints of new rows that look like classes, and are none of these."""
    counts = _count_guesses(hints)
    unknown = [
        name
        for name, code in zip(counts, hints.codes(list(counts), classes), strict=True)
        if code < 0
        and normalized(name) != normalized(marker)
        and not _NO_ANSWER.fullmatch(tidy(name))
    ]
    if unknown:
        _warn_of_ignored(unknown, sum(counts[each] for each in unknown))


def _count_guesses(hints: Hints) -> Counter:
    counts: Counter = Counter()
    for source in hints.guessers:
        names, strengths = hints.sources[source]
        for name, count in zip(names, strengths.sum(axis=0), strict=True):
            counts[name] += int(count)
    return +counts


def _add_columns(names: list, index: ClassIndex, is_fixed: bool) -> None:
    """Add the columns of `hint_scores`, which the user has named on purpose."""
    firsts: dict[int, Any] = {}
    for name in names:
        if index.find(name) < 0:
            if is_fixed or _is_other_type(name, index):
                raise ValueError(
                    f"The column {show(name)} of hint_scores is not one of the "
                    f"classes, {some(list(index.positions))}. Name each column as its "
                    "class is named in the labels."
                )
            index.add(name)
        if (first := firsts.setdefault(index.find(name), name)) != name:
            raise ValueError(
                f"The columns {show(first)} and {show(name)} of hint_scores name one "
                "class. Keep one, or list both in a learner's classes."
            )


def _may_be_class(text: str, index: ClassIndex) -> bool:
    if _NO_ANSWER.fullmatch(tidy(text)):
        return False
    texts = tuple(each for each in index.positions if isinstance(each, str))
    try:
        new_class(text, KnownClasses(texts))
    except ValueError:  # it joins several classes, or is a list
        return False
    return True


def _is_other_type(name: Any, index: ClassIndex) -> bool:
    first = next(iter(index.positions), name)
    return isinstance(first, str) != isinstance(name, str)


def _named_classes(hints: Hints, index: ClassIndex, ignored: list) -> list[int]:
    """Return the positions of the classes named. Refuse a source of another type."""
    named: set[int] = set()
    others = {each for each in ignored if _is_other_type(each, index)}
    for source, (names, _) in hints.sources.items():
        found = {index.find(name) for name in names} - {-1}
        odd = [name for name in names if name in others]
        if len(index.positions) > 2 and {type(name) for name in names} == {bool}:
            odd = names  # a rule's True and False, which equal the classes 1 and 0
        if odd and not (found and isinstance(odd[0], str)):
            raise ValueError(
                f"The hints of {show(source)}, such as {show(odd[0])}, are of another "
                f"type than the classes, {some(list(index.positions))}. Write them as "
                "the labels are written, with None for no opinion."
            )
        named |= found
    if not named:
        raise ValueError(
            "No hint names a class"
            + (f": they are {some(ignored)}" if ignored else "")
            + ". Write them as the labels are written, or leave out hints."
        )
    return sorted(named)


def _warn_of_ignored(names: list, n_hints: int) -> None:
    shortened = [e[:40] + "…" * (len(e) > 40) if type(e) is str else e for e in names]
    warn(
        f"{n_hints:,} of the hints name no class, and count as no opinion: "
        f"{some(shortened)}. To mean that, replace them by None. If one is a class, "
        "list all the classes in a learner's classes."
    )
