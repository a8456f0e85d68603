"""Labels that may not follow one another, or start or end a chain."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf._values import show
from skgrf._warnings import warn
from skgrf.crf.inputs._schemes import PREFIXES, advise_on_scheme, split_tag
from skgrf.inference import Propagation, Structure, best_labels, clamp


@dataclass(frozen=True, eq=False)
class Constraints:
    """Log-potentials that are 0 where a label is allowed, and -inf elsewhere."""

    given: Any  # the `constraints` parameter
    classes: list
    pairs: Floats
    first: Floats
    last: Floats

    @cached_property
    def fits_any_length(self) -> bool:
        """Whether some label may fill a whole chain, so that none is impossible."""
        return bool((self.first + self.pairs.diagonal() + self.last == 0).any())

    def apply(
        self, structure: Structure, unary: Floats, pairwise: Floats
    ) -> tuple[Floats, Floats]:
        """Add them to the potentials of chains. `unary` is changed in place."""
        unary[structure.offsets[:-1]] += self.first
        unary[structure.offsets[1:] - 1] += self.last
        return unary, pairwise + self.pairs

    def broken(self, structure: Structure, labels: Ints) -> Ints:
        """Return the chains whose known labels no legal labelling agrees with."""
        if (labels < 0).any():
            unary = clamp(np.zeros((len(labels), len(self.classes))), labels)
            potentials = self.apply(structure, unary, np.zeros((1, 1, 1)))
            filled = best_labels(structure, *potentials, Propagation())[0]
            labels = np.where(labels < 0, filled, labels)
        starts, ends = structure.offsets[:-1], structure.offsets[1:] - 1
        scores = self.pairs[np.roll(labels, 1), labels]
        scores[starts] = self.first[labels[starts]]
        scores[ends] += self.last[labels[ends]]
        return np.unique(structure.vertex_example[scores < 0])

    def require(self, structure: Structure, labels: Ints, numbers: Any) -> None:
        """Refuse labels that break them. `numbers` holds what each chain is called."""
        for i in self.broken(structure, labels)[:1]:
            own = labels[structure.offsets[i] : structure.offsets[i + 1]]
            tags = [self.classes[each] if each >= 0 else None for each in labels]
            raise ValueError(
                f"Sentence {numbers[i]} breaks the constraints at position "
                f"{self._first_break(own)}. Correct its labels, or change constraints."
                + advise_on_scheme(self.given, tags)
            )

    def _first_break(self, labels: Ints) -> str:
        names = [show(self.classes[each]) if each >= 0 else "" for each in labels]
        allowed = clamp(np.zeros((len(labels), len(self.classes))), labels) == 0
        reached = self.first == 0
        for t, name in enumerate(names):
            reached = reached & allowed[t]
            if not reached.any():
                before = names[t - 1] or "the labels before it"
                place = f"follow {before}" if t else "come first"
                return f"{t}: {name + ' cannot' if name else 'no label can'} {place}"
            reached = (self.pairs[reached] == 0).any(axis=0)
        return f"{t}: {name + ' cannot' if name else 'no label can'} come last"


def read_constraints(given: Any, classes: list) -> Constraints:
    """Return the `constraints` parameter for these classes."""
    k = len(classes)
    pairs, first, last = np.zeros((k, k)), np.zeros(k), np.zeros(k)
    if isinstance(given, str):
        prefixes, kinds = np.array([_parse(given, each) for each in classes]).T
        continues = np.isin(prefixes, ["I", "E"])
        is_open = np.isin(prefixes, ["B", "I"])
        joins = is_open[:, None] & continues & (kinds[:, None] == kinds)
        pairs[continues & ~joins] = first[continues] = -np.inf
        if given == "bioes":
            pairs[is_open[:, None] & ~joins] = last[is_open] = -np.inf
    else:
        numbers = {label: i for i, label in enumerate(classes)}
        for before, after in given:
            # A fold, or the first labels of a learner, may lack a class.
            if before in numbers and after in numbers:
                pairs[numbers[before], numbers[after]] = -np.inf
    return Constraints(given, classes, pairs, first, last)


def check_constraints(given: Any) -> None:
    """Check the form of the `constraints` parameter."""
    if isinstance(given, str):
        is_valid = given in PREFIXES
    else:
        is_valid = given is None or (
            isinstance(given, Collection)
            and all(
                isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2
                for pair in given
            )
        )
    if not is_valid:
        raise ValueError(
            'constraints must be None, "bio", "bioes" or a collection of forbidden '
            f'pairs such as [("O", "I")], not {given!r}.'
        )


def check_tags(
    given: Any, classes: list, structure: Structure, labels: Ints, numbers: Any
) -> None:
    """Refuse labels that break the constraints, even if more classes are added."""
    check_constraints(given)
    if isinstance(given, str):
        kinds = {_parse(given, each)[1] for each in classes if each != "O"}
        others = {p + kind for p in PREFIXES[given] for kind in kinds} | {"O"}
        classes = classes + sorted(others - set(classes))
    else:
        classes = [*classes, object()]
    read_constraints(given, classes).require(structure, labels, numbers)


def usable_labels(
    constraints: Constraints, structure: Structure, labels: Ints, numbers: Any
) -> Ints:
    """Ignore the partial labels that only a class missing from y could complete."""
    broken = constraints.broken(structure, labels)
    if not len(broken):
        return labels
    is_outside = np.array([each == "O" for each in constraints.classes])[labels]
    kept = np.where(np.isin(structure.vertex_example, broken) & ~is_outside, -1, labels)
    if (kept < 0).all() or len(constraints.broken(structure, kept)):
        constraints.require(structure, labels, numbers)
    warn(
        f"No class in y can fill the gaps of sentence {numbers[broken[0]]} within the "
        'constraints, so its labels other than "O" are not used. Label the rest of it.'
    )
    return kept


def _parse(scheme: str, tag: Any) -> tuple[str, str]:
    return split_tag(tag, scheme, f'constraints="{scheme}"', "pass the forbidden pairs")
