"""Turning keys and typed text into one row's label.

An editor saves nothing. Its actions return the label once the person has confirmed
it, and None until then. They refuse a mistake with a ValueError in plain words.
"""

from contextlib import suppress
from typing import Any, NamedTuple

from skgrf.active import Person, Session
from skgrf.labels import KnownClasses, LabelKind, matching, new_class, split_tags, tidy
from skgrf.notebook.widget._classes import classes_with_keys, find_classes
from skgrf.notebook.widget._content import as_text

_ARROWS = {"ArrowLeft": -1, "ArrowUp": -1, "ArrowRight": 1, "ArrowDown": 1}
_ADD = object()  # stands after the classes found, for the button that adds one


class Question(NamedTuple):
    """What an editor starts from."""

    session: Session
    listed: list  # the classes that have a button without a label
    row: int
    words: list[str]  # of a sequence
    label: Any = None  # that the person gave before
    guess: Any = None  # the model's label, if it may be suggested
    ranking: tuple = ()  # the classes, the likeliest first
    by: Person | None = None  # who is asked, unless the owner is


class Editor:
    """Any label as typed text, which its kind reads."""

    draft: Any
    has_draft = False  # whether a label is put together before it is saved
    takes_guess = False
    cursor = 0  # the position of a sequence whose item is shown

    def __init__(self, question: Question) -> None:
        self.question, self.kind = question, question.session.kind
        self.text = ""  # in the field
        self.mistake = ""  # that holds up the draft until the person has seen it
        self.edits: list[tuple[str, Any]] = []  # each in words, with the draft before
        has_label = question.session.ledger.has_label(question.row, question.by)
        self._skip = "Keep" if has_label else "Skip"  # as its button reads

    @staticmethod
    def describe(kind: LabelKind, label: Any, words: list[str]) -> str:
        """Return a label in words."""
        return kind.format(label)

    def type(self, text: str) -> None:
        """Follow the field."""
        self.text = text

    def press(self, key: str) -> Any:
        """Take Enter, an arrow, Backspace or one of the view's keys."""
        return self.save() if key == "Enter" else None

    def save(self) -> Any:
        """Confirm what is on the page."""
        if not self.text.strip():
            raise ValueError(f"Type the answer first, or press {self._skip}.")
        return self.kind.parse(self.text, self.question.session.known)

    def clear(self) -> None:
        """Take Escape."""
        self.mistake = ""
        self.type("")

    def take_back(self) -> str:
        """Undo the last edit of the draft, and return it in words."""
        self.clear()
        description, self.draft = self.edits.pop()
        return description

    def is_unambiguous(self) -> bool:
        """Tell whether the text alone settles what Enter does, seen or not."""
        return True

    def view(self) -> dict[str, Any]:
        """Return what the page draws."""
        return {"placeholder": "Type the answer", "save": "Save"}

    def _edit(self, draft: Any, description: str) -> None:
        if draft != self.draft:
            self.edits.append((description, self.draft))
            self.draft = draft


class ClassEditor(Editor):
    """One class, by its digit, its button or a part of its name."""

    takes_guess = True

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.noun, self.keys = self.kind.noun, self._classes_with_keys()
        ranked = [each for each in question.ranking if each in self.keys]
        self.classes = list(dict.fromkeys([*ranked, *self.keys]))
        self.type("")

    def type(self, text: str) -> None:
        self.text = text if tidy(text) else ""
        self._exact: list = []
        self._found, self._marked = self.classes, self._default()
        if self.text:
            self._exact, starting, inside = find_classes(text, self.classes)
            self._found = self._exact + starting + inside
            # Nothing is marked in advance that would add a class, or guess wildly.
            self._marked = next(iter(self._exact + starting), None)
            if not (self._exact or self._known.fixed):
                self._found.append(_ADD)

    def press(self, key: str) -> Any:
        if key == "Enter":
            if self._marked is _ADD:
                return self.add()
            if self._marked is not None:
                return self._choose(self._marked)
            return self._enter_text() if self.text else self.save()
        if key in _ARROWS and self._found:
            step = _ARROWS[key]
            # Only ↑ reaches Add, or ↓ past the last match would make a class of a part.
            found = [e for e in self._found if e is not _ADD or step < 0] or [None]
            start = found.index(self._marked) if self._marked in found else -(step > 0)
            self._marked = found[(start + step) % len(found)]
        for each in self.classes:
            if self._key_of(each) == key:
                return self._choose(each)
        return None

    def click(self, name: str) -> Any:
        """Take a click on a class's button."""
        return self._choose({as_text(each): each for each in self.classes}[name])

    def add(self) -> Any:
        """Make the typed text a new class, and give it."""
        return self._choose(self._new(self.text))

    def save(self) -> Any:
        raise ValueError(f"Choose a {self.noun} first, or press {self._skip}.")

    def is_unambiguous(self) -> bool:
        others = [each for each in self._found if each is not _ADD]
        return (
            not self.text
            or self._marked in [None, _ADD, *self._exact]
            or len(others) < 2
        )

    def view(self) -> dict[str, Any]:
        is_open = not self._known.fixed
        add = f"Add “{self._new_text()}” as a new {self.noun}"
        return {
            "classes": [self._button(e) for e in self._found if e is not _ADD],
            "keys": [key for each in self.classes if (key := self._key_of(each))],
            "add": as_text(add) if _ADD in self._found else "",
            "is_add_marked": self._marked is _ADD,
            "placeholder": f"Type to find{' or add' * is_open} a {self.noun}",
            "hint": as_text(self._hint_on_text() if self.text else self._hint()),
        }

    @property
    def _known(self) -> KnownClasses:
        return self.question.session.known._replace(classes=tuple(self.classes))

    def _classes_with_keys(self) -> dict[Any, str]:
        return classes_with_keys(self.question.session, self.question.listed)

    def _key_of(self, label: Any) -> str:
        # A new class gets its key once it is saved, and so has its place for good.
        return self.keys.get(label, "")

    def _default(self) -> Any:
        """Return the class that Enter gives while the field is empty."""
        return self.question.guess

    def _new(self, text: str) -> Any:
        return new_class(text, self._known, self.noun)

    def _choose(self, label: Any) -> Any:
        return label

    def _enter_text(self) -> Any:
        raise ValueError(self._hint_on_text())

    def _button(self, label: Any) -> dict[str, Any]:
        return {
            "name": as_text(label),
            "key": self._key_of(label),
            "count": self.question.session.counts.get(label, 0),
            "is_marked": label == self._marked,
            "is_suggested": self._is_suggested(label),
        }

    def _is_suggested(self, label: Any) -> bool:
        return bool(label == self._default())

    def _new_text(self) -> str:
        return tidy(self.text)

    def _hint(self) -> str:
        if not self.classes:
            return f"Type the name of the first {self.noun}."
        if self._marked is None:
            return ""
        is_guess = self._marked == self._default()
        return f"Enter gives {'the suggestion, ' * is_guess}{as_text(self._marked)}."

    def _hint_on_text(self) -> str:
        if self._marked is _ADD:
            return "Enter adds it."
        if self._marked is not None:
            return f"Enter gives {as_text(self._marked)}. ↓ goes to the next."
        adding = "To add it, press ↑ and Enter. " * (_ADD in self._found)
        return f"No {self.noun} is called “{self._new_text()}”. {adding}Esc clears it."


class DraftEditor(ClassEditor):
    """Classes change a draft, and Enter with an empty field saves that."""

    has_draft = True

    def save(self) -> Any:
        if self.text:  # the button says that it takes the text too
            self.add() if self._is_text_new else self.press("Enter")
        return self._label()

    def view(self) -> dict[str, Any]:
        save = self._save_text()
        if self.text:
            name = (
                self._new_text() or self.text
                if self._marked in (None, _ADD)
                else self._marked
            )
            save = f"Save with {'the new ' * self._is_text_new}“{as_text(name)}”"
        return super().view() | {"save": save}

    @property
    def _is_text_new(self) -> bool:
        return self._marked in (None, _ADD) and _ADD in self._found

    def _default(self) -> Any:
        return None

    def _choose(self, label: Any) -> None:
        self._apply(label)
        if label not in self.classes:
            self.classes.append(label)
        self.type("")

    def _apply(self, label: Any) -> None:
        """Change the draft by a class."""
        raise NotImplementedError

    def _label(self) -> Any:
        """Return the draft as a label."""
        raise NotImplementedError

    def _save_text(self) -> str:
        return "Save"


class TagEditor(DraftEditor):
    """Tags that are switched on and off. The draft says which are only suggested."""

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.draft = dict.fromkeys(question.guess or [], True)
        self.draft |= dict.fromkeys(question.label or [], False)
        self.classes = list(dict.fromkeys([*self.draft, *self.classes]))
        self.type("")

    def type(self, text: str) -> None:
        super().type(text)
        self._typed: list | None = None  # the tags, if the text lists known ones
        with suppress(ValueError):  # the text is then taken for one name
            if self.text and split_tags(text, self._known.classes) != [text.strip()]:
                self._marked, self._found = None, [] if self._known.fixed else [_ADD]
                self._found = self._typed = self.kind.parse(text, self._known)

    def add(self) -> None:
        for part in split_tags(self.text, self._known.classes):
            self.text = str(part)
            self._choose(self._new(self.text))

    def _new_text(self) -> str:
        with suppress(ValueError):
            parts = split_tags(self.text, self._known.classes)
            return "; ".join(str(e) for e in parts if not matching(e, self.classes))
        return super()._new_text()

    def _enter_text(self) -> None:
        if (tags := self._typed) is None:
            raise ValueError(self._hint_on_text())
        draft = self.draft | dict.fromkeys(tags, False) if tags else {}
        self._edit(draft, f"“{tidy(self.text)}” typed")
        self.type("")

    def _apply(self, tag: Any) -> None:
        if tag in self.draft and not self.text:  # one who types a tag wants it on
            rest = {each: v for each, v in self.draft.items() if each != tag}
            self._edit(rest, f"{as_text(tag)} switched off")
        else:
            self._edit(self.draft | {tag: False}, f"{as_text(tag)} switched on")

    def _label(self) -> list:
        return sorted(self.draft)

    def _button(self, tag: Any) -> dict[str, Any]:
        return super()._button(tag) | {"is_on": tag in self.draft}

    def _is_suggested(self, tag: Any) -> bool:
        return self.draft.get(tag, False)

    def _save_text(self) -> str:
        n = len(self.draft)
        return f"Save {n} tag{'s' * (n > 1)}" if n else "Save with no tag"

    def _hint(self) -> str:
        if self._marked is not None:
            return f"Enter switches {as_text(self._marked)} on or off."
        if any(self.draft.values()):
            return "Dashed tags are suggestions. Nothing is saved until you confirm."
        return "Switch tags on, then save." if self.classes else super()._hint()

    def _hint_on_text(self) -> str:
        if self._marked is None and self._typed is not None:
            return f"Enter gives {self.kind.format(self._typed)}."
        return super()._hint_on_text()
