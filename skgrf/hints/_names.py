"""Finding the class that a hint names, by the one rule for spellings."""

from collections.abc import Iterable
from typing import Any

from skgrf.labels import matching, normalized


class ClassIndex:
    """Some classes, among which a name is found without comparing it to each."""

    def __init__(self, classes: Iterable = ()) -> None:
        self.positions: dict[Any, int] = {}
        self._alike: dict[Any, list] = {}
        for each in classes:
            self.add(each)

    def add(self, name: Any) -> None:
        """Add a class, unless it is there."""
        if name not in self.positions:
            self.positions[name] = len(self.positions)
            self._alike.setdefault(normalized(name), []).append(name)

    def find(self, name: Any) -> int:
        """Return the position of the one class that `name` spells, or -1."""
        if name in self.positions:
            return self.positions[name]
        found = matching(name, self._alike.get(normalized(name), ()))
        return self.positions[found[0]] if len(found) == 1 else -1
