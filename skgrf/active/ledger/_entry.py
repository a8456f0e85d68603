"""What is known of one row."""

from collections.abc import Callable
from typing import Any, NamedTuple

Person = str | int


class Entry(NamedTuple):
    """The answers to a row. With no label among them, it is skipped."""

    rank: int  # the place in the history, for the order first taught
    label: Any  # the owner's, or None
    # Each person's latest, or None if they skipped the row. Never changed in place.
    votes: dict[Person, Any] = {}  # noqa: RUF012

    @property
    def labels(self) -> list:
        """The owner's label, if there is one, and then the votes."""
        own = [] if self.label is None else [self.label]
        if not self.votes:
            return own
        return own + [each for each in self.votes.values() if each is not None]

    def answer_of(self, person: Person | None) -> Any:
        """Return a person's vote, or for None the owner's label."""
        return self.label if person is None else self.votes.get(person)

    def without(self, person: Person) -> "Entry | None":
        """Return what is left without a person's vote or skip."""
        votes = {name: vote for name, vote in self.votes.items() if name != person}
        return self._replace(votes=votes) if votes or self.label is not None else None

    def translated(self, translate: Callable[[Any], Any]) -> "Entry":
        """Return the entry with a function applied to each of its `labels`."""
        label, *votes = (
            None if each is None else translate(each)
            for each in (self.label, *self.votes.values())
        )
        return Entry(self.rank, label, dict(zip(self.votes, votes, strict=True)))


Changes = dict[int, Entry | None]


def is_person(name: Any) -> bool:
    """Tell whether a value can be a person's name."""
    return type(name) is int or (type(name) is str and bool(name.strip()))
