"""Editors for sequences: a class for each word, or entities as spans of words."""

import re
from collections.abc import Iterable
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np

from skgrf.active import Session
from skgrf.crf import find_entities
from skgrf.labels import LabelKind
from skgrf.notebook.widget._classes import classes_with_keys
from skgrf.notebook.widget._content import as_text
from skgrf.notebook.widget._editors import DraftEditor, Question

_STEPS = {"ArrowLeft": -1, "ArrowRight": 1}
_PREFIX = re.compile("[BIES]-(?=.)")


class WordEditor(DraftEditor):
    """A class for the word at the cursor, which then moves on.

    The draft holds the person's own classes, and None where the suggestion stands.
    """

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.words, gaps = question.words, [None] * len(question.words)
        self.draft, self._guess = list(question.label or gaps), question.guess or gaps
        self.cursor = self.draft.index(None) if None in self.draft else 0

    def press(self, key: str) -> Any:
        if key in _STEPS and not self.text:
            self.cursor = min(max(self.cursor + _STEPS[key], 0), len(self.words) - 1)
            return None
        return super().press(key)

    def select(self, first: int, last: int, is_resize: bool) -> None:
        """Take a click on a word."""
        self.cursor = last

    def take_back(self) -> str:
        later, description = self.draft, super().take_back()
        self.cursor = [a != b for a, b in zip(later, self.draft, strict=True)].index(
            True
        )
        return description

    def save_own(self) -> list:
        """Confirm the person's own classes, and leave the other words unknown."""
        if not self.kind.classes_in(self.draft):
            raise ValueError("Tag a word first, or press Skip.")
        return self._checked(self.draft)

    def view(self) -> dict[str, Any]:
        words = [
            {
                "text": self.words[k],
                "tag": "" if tag is None else as_text(tag),
                "is_suggested": tag is not None and self.draft[k] is None,
                "is_selected": k == self.cursor,
            }
            for k, tag in enumerate(self._filled())
        ]
        can_save_own = None in self.draft and bool(self.edits)
        return super().view() | {"words": words, "can_save_own": can_save_own}

    def _key_of(self, label: Any) -> str:
        # Where every name is one character, to type it is to give it.
        names = [as_text(each).lower() for each in self.keys]
        if label in self.keys and all(len(e) == names.count(e) == 1 for e in names):
            return as_text(label).lower()
        return super()._key_of(label)

    def _apply(self, label: Any) -> None:
        if self.cursor == len(self.words):
            raise ValueError("There were more keys than words, so check the tags.")
        draft = self.draft.copy()
        draft[self.cursor] = label
        # Not the later words, which are retyped next.
        self._checked(draft[: self.cursor + 1] + [None] * len(draft[self.cursor + 1 :]))
        self._edit(draft, f"“{self.words[self.cursor]}” tagged {as_text(label)}")
        self.cursor += 1

    def _filled(self) -> list:
        pairs = zip(self.draft, self._guess, strict=True)
        return [guess if own is None else own for own, guess in pairs]

    def _label(self) -> list:
        if None in (tags := self._filled()):
            self.cursor = tags.index(None)
            raise ValueError(f"“{self.words[self.cursor]}” has no tag yet.")
        return self._checked(tags)

    def _checked(self, tags: list) -> list:
        """Return `tags`, or name the first word at which they break the constraints."""
        if self._is_allowed(tags):
            return tags
        starts = (tags[: k + 1] + [None] * len(tags[k + 1 :]) for k in range(len(tags)))
        self.cursor = [*map(self._is_allowed, starts)].index(False)
        tag, word = tags[self.cursor], self.words[self.cursor]
        raise ValueError(f"The rules for tags do not allow {tag} at “{word}”.")

    def _is_allowed(self, tags: list) -> bool:
        try:
            self.kind.read([tags], np.array([self.question.row]), self._known)
        except ValueError:
            return False
        return True

    def _hint(self) -> str:
        if self.cursor == len(self.words):
            return "Check the tags, then press Enter to save them."
        if self._filled() != self.draft:
            return "Dashed tags are suggestions. Correct any, then press Enter to save."
        return super()._hint() or "Give each word its tag. ← and → move."


class Span(NamedTuple):
    """An entity. `last` is its last word."""

    first: int
    last: int
    type: str
    is_suggested: bool = False


class SpanEditor(DraftEditor):
    """Words are selected and given a type. Every other word is saved as "O".

    Each word has a letter. One letter selects a word, and a second extends to another.
    """

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.noun, self.words = "type", question.words
        self.draft = spans_of(question.label or [])
        for span in spans_of(question.guess or []):
            if not any((question.label or [])[span.first : span.last + 1]):
                self.draft.append(span._replace(is_suggested=True))
        self.draft.sort()
        self.classes += {s.type: None for s in self.draft if s.type not in self.classes}
        self.clear()

    @staticmethod
    def describe(kind: LabelKind, label: Any, words: list[str]) -> str:
        names = [f"{s.type} {_quote(words, s.first, s.last)}" for s in spans_of(label)]
        return ", ".join(names) or "no entity"

    def clear(self) -> None:
        super().clear()
        self._selection: tuple[int, int] | None = None  # its first and last word
        self._letters: list[int] = []  # the words whose letters made it

    def press(self, key: str) -> Any:
        arrow = key.removeprefix("Shift+")
        if key in list(ascii_letters[: len(self.words)]) and len(self._letters) < 2:
            self._take_letter(ascii_letters.index(key))
        elif key == "Backspace":
            self._apply("O")
        elif arrow in _STEPS and not self.text:
            self._move(_STEPS[arrow], extends=arrow != key)
        elif key == "Enter" or "Arrow" in key or key in self.keys.values():
            return super().press(key)
        else:
            raise ValueError("Letters select words. To type a name, press Space first.")
        return None

    def select(self, first: int, last: int, is_resize: bool) -> None:
        """Select words, or with one word its entity. A resize applies at once."""
        (first, last), self.cursor, self._letters = sorted([first, last]), last, []
        touched = self._touched(first, last)
        if is_resize and len(touched) == 1:
            self._selection = first, last
            self._apply(touched[0].type)
        elif first == last and touched:
            first, last = touched[0][:2]
        self._selection = first, last

    def view(self) -> dict[str, Any]:
        first, last = self._selection or (0, -1)
        words: list[dict[str, Any]] = [
            {"text": word, "key": ascii_letters[k : k + 1], "is_selected": False}
            for k, word in enumerate(self.words)
        ]
        for word in words[first : last + 1]:
            word["is_selected"] = True
        for span in self.draft:
            style = {"color": self._color(span.type), "is_suggested": span.is_suggested}
            for k in range(span.first, span.last + 1):
                words[k] |= style | {"continues": k > span.first}
            words[span.first]["tag"] = as_text(span.type)
        return super().view() | {
            "words": words,
            "has_spans": True,
            "placeholder": "Space, then a type's name",
        }

    def _take_letter(self, position: int) -> None:
        letters = [*self._letters, position]
        self.select(letters[0], position, is_resize=False)
        if len(letters) == 2:  # also one word of an entity, by its letter twice
            self._selection = min(letters), max(letters)
        self._letters = letters

    def _move(self, step: int, extends: bool) -> None:
        first, last = self._selection or (len(self.words), -1)
        if extends and self._selection:
            end = min(max(last + step, first), len(self.words) - 1)
            is_entity = any(span[:2] == self._selection for span in self.draft)
            self.select(first, end, is_resize=is_entity)
        else:
            position = (last + 1 if step > 0 else first - 1) % len(self.words)
            self.select(position, position, is_resize=False)

    def _touched(self, first: int, last: int) -> list[Span]:
        return [s for s in self.draft if s.first <= last and s.last >= first]

    def _classes_with_keys(self) -> dict[Any, str]:
        question = self.question
        return classes_with_keys(question.session, question.listed, _types) | {"O": ""}

    def _new(self, text: str) -> str:
        return str(super()._new(_PREFIX.sub("", text.strip(), 1)))

    def _apply(self, name: str) -> None:
        if self._selection is None:
            raise ValueError("Select words first: click them, or press their letters.")
        touched, words = self._touched(*self._selection), self.words
        kept = [span for span in self.draft if span not in touched]
        new = [] if name == "O" else [Span(*self._selection, name)]
        self._edit(sorted(kept + new), f"{_quote(words, *self._selection)} as {name}")
        self._selection, self._letters = None, []

    def _label(self) -> list[str]:
        is_entity = any(span[:2] == self._selection for span in self.draft)
        if self._selection and (self._letters or not is_entity):
            words = _quote(self.words, *self._selection)
            raise ValueError(f"{words} is selected, and waits for a type.")
        scheme = scheme_of(self.question.session, self.question.listed)
        return write_tags(self.draft, len(self.words), scheme or "bio")

    def _color(self, name: str) -> int:
        return [each for each in self.classes if each != "O"].index(name)

    def _button(self, name: str) -> dict[str, Any]:
        if name == "O":
            return super()._button(name) | {"key": "⌫", "count": "no entity"}
        return super()._button(name) | {"color": self._color(name), "count": ""}

    def _save_text(self) -> str:
        n = len(self.draft)
        entities = f"{n} {'entities' if n > 1 else 'entity'}"
        return f"Save {entities}, the rest as O" if n else "Save with no entity"

    def _hint(self) -> str:
        if self._selection:
            return "Give the selected words a type. Shift+← and Shift+→ resize."
        if any(span.is_suggested for span in self.draft):
            return "Dashed entities are suggestions. Correct any, then press Enter."
        return "Select words with the mouse, or by their first and last word's letters."


def scheme_of(session: Session, listed: list) -> str | None:
    """Return "bio" or "bioes" if that is how the tags mark entities."""
    tags = {*listed, *session.known.classes} - {"O"}
    if declared := getattr(session.kind, "scheme", None):
        return declared
    if not tags or not all(isinstance(tag, str) and _PREFIX.match(tag) for tag in tags):
        return None
    prefixes = {tag[0] for tag in tags}
    scheme = "bioes" if prefixes & {"E", "S"} else "bio"
    # IOB1 has the same tags as BIO, and must not be rewritten.
    is_kept = all(
        None in label or write_tags(spans_of(label), len(label), scheme) == list(label)
        for label in session.answers.labels
    )
    return scheme if is_kept and prefixes & {"B", "S"} else None


def spans_of(tags: list) -> list[Span]:
    """Return the entities that `tags` mark, in order."""
    entities = find_entities([tag or "O" for tag in tags])
    return sorted(Span(start, end - 1, name) for name, start, end in entities)


def write_tags(spans: list[Span], n_words: int, scheme: str) -> list[str]:
    """Return the tags that mark `spans`."""
    tags = ["O"] * n_words
    for first, last, name, _ in spans:
        tags[first : last + 1] = [f"B-{name}"] + [f"I-{name}"] * (last - first)
        if scheme == "bioes":
            tags[last] = f"{'S' if first == last else 'E'}-{name}"
    return tags


def _types(tags: Iterable) -> list[str]:
    return [_PREFIX.sub("", str(tag), 1) for tag in tags if tag != "O"]


def _quote(words: list[str], first: int, last: int) -> str:
    return f"“{' '.join(words[first : last + 1])}”"
