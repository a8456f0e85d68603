"""Following a class's name through the steps that rename classes, and their undoing."""

from bisect import bisect_left
from typing import Any, NamedTuple

from skgrf.active.ledger._steps import Step


class Rename(NamedTuple):
    """A step that renames classes, and the names that lead back from it."""

    step: Step
    inverse: dict[Any, Any]  # a merged class has no entry


class Renames:
    """Which renames are in force now, and which were at any earlier step."""

    def __init__(self) -> None:
        self._numbers = [-1]  # of the steps that changed this
        self._in_force: list[tuple[Rename, ...]] = [()]  # after each of those

    @property
    def steps(self) -> list[Step]:
        """The renames in force, the latest last."""
        return [each.step for each in self._in_force[-1]]

    @property
    def reused(self) -> set:
        """The names that one class has given up, and another has been given since."""
        names: set = set()
        for k, step in enumerate(self.steps):
            given = {new for later in self.steps[k:] for new in later.names.values()}
            names |= {
                e for e in step.names.keys() & given if self.follow(e, step.number) != e
            }
        return names

    def add(self, step: Step, classes: set) -> None:
        """Take a step that renames some of `classes`."""
        after = [step.names.get(each, each) for each in classes | step.names.keys()]
        inverse = {new: old for old, new in step.names.items() if after.count(new) == 1}
        self._numbers.append(step.number)
        self._in_force.append((*self._in_force[-1], Rename(step, inverse)))

    def undo(self, number: int) -> None:
        """Take back the latest rename, at the step `number`."""
        self._numbers.append(number)
        self._in_force.append(self._in_force[-1][:-1])

    def since(self, number: int) -> list[dict]:
        """Return the mappings that lead in turn from a step's names to the present."""
        undone, added = self._difference(number)
        return [e.inverse for e in undone[::-1]] + [e.step.names for e in added]

    def follow(self, name: Any, number: int) -> Any:
        """Return the present name of the class that had `name` before a step."""
        for names in self.since(number):
            name = names.get(name, name)
        return name

    def split_since(self, number: int) -> list:
        """Return the classes that were merged at a step, and no longer are."""
        undone, _ = self._difference(number)
        return [k for e in undone for k in e.step.names.values() if k not in e.inverse]

    def _difference(self, number: int) -> tuple[list[Rename], list[Rename]]:
        then = self._in_force[bisect_left(self._numbers, number) - 1]
        now = self._in_force[-1]
        n_shared = sum(a is b for a, b in zip(then, now, strict=False))
        return list(then[n_shared:]), list(now[n_shared:])
