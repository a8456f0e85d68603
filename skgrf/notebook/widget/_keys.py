"""Which key does what."""

from typing import Any

from skgrf.labels import whole_number
from skgrf.notebook.widget._content import as_text

_DIGITS, _LETTERS = "1234567890", "abcdefghijklmopqrtvwxyz"
# A tool's key, and the one that it takes if a class has that name.
_TOOLS = {"skip": ("s", ">"), "undo": ("u", "<"), "new": ("n", "+")}
_NAMEABLE = {*_DIGITS, *_LETTERS, *(keys[0] for keys in _TOOLS.values())}


def class_keys(classes: list, with_shift: bool = False) -> dict[Any, str]:
    """Give each class a key while they last, or else "".

    A class takes no notice of later ones, so adding one moves no key. The exception is
    a class named by a digit or a letter, which gets that key whoever had it. A
    capital stands for a letter with Shift.
    """
    holders: dict[str, Any] = {}
    has_numbers = False
    for label in classes:
        has_numbers = has_numbers or whole_number(label) is not None
        own, keyless = _own_key(label), [label]
        if own and (own not in holders or _own_key(holders[own]) != own):
            keyless = [holders[own]] if own in holders else []
            holders[own] = label
        # Among numbers, a digit that gave another class would be pressed by mistake.
        choice = _LETTERS if has_numbers else _DIGITS + _LETTERS
        choice += _LETTERS.upper() if with_shift else ""
        free = [key for key in choice if key not in holders]
        holders |= zip(free, keyless, strict=False)
    return dict.fromkeys(classes, "") | {label: key for key, label in holders.items()}


def tool_keys(keys: dict[Any, str]) -> dict[str, str]:
    """Return the keys of Skip, Undo and New class, given those of the classes."""
    return {
        tool: spare if usual in keys.values() else usual
        for tool, (usual, spare) in _TOOLS.items()
    }


def key_name(key: str) -> str:
    """Return a key as it stands on a button."""
    return f"⇧{key}" if key.isupper() else key.upper()


def _own_key(label: Any) -> str:
    name = as_text(label).lower()
    name = name.removesuffix(".0") if isinstance(label, float) else name
    return name if name in _NAMEABLE else ""
