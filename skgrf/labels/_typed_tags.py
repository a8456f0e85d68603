"""Several tags in one cell or text field."""

import ast
import contextlib
import re
from typing import Any

import numpy as np

from skgrf.labels._spelling import is_blank, matching, normalized

# From the strongest, so that a tag may hold a weaker one.
_SEPARATORS = "\n", "[;；]", "[,，、]"
_NO_TAG = "-", "–", "—", "none", "no tag", "no tags"
_BRACKETS = re.compile(r"\[.*\]|\{.*\}|\(.*\)|set\(\)", re.DOTALL)
# numpy writes ['a' 'b'], which Python would read as the one tag 'ab'.
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def split_tags(cell: Any, tags: tuple) -> list:
    """Return each tag in a cell as it was typed, given the known `tags`."""
    if isinstance(cell, str) and not matching(cell, tags):
        cell = _unbracketed(cell.strip())
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        parts = list(cell)
        if len(set(map(str, parts))) < len(parts) and set(parts) <= {0, 1}:
            raise ValueError(f"{cell!r} looks like indicators. Write the tags' names.")
        return parts
    if normalized(cell) in _NO_TAG and not matching(cell, tags):
        return []
    words = [tag for tag in tags if isinstance(tag, str)]
    parts = _split(cell, words, _SEPARATORS) if isinstance(cell, str) else [cell]
    marks = [e for e in parts if normalized(e) in _NO_TAG and not matching(e, tags)]
    if marks or not parts:
        raise ValueError(
            f"{cell!r} is neither tags nor a mark for no tag. Write the tags with "
            "semicolons between them, or - alone for none."
        )
    return parts


def _unbracketed(text: str) -> Any:
    """Return the tags of a list as pandas or a person writes one, or else the text."""
    if not _BRACKETS.fullmatch(text):
        return text
    inner = text[1:-1]
    with contextlib.suppress(ValueError, SyntaxError, TypeError):
        if not _QUOTED.sub("", inner).strip(" ,\n"):
            return [ast.literal_eval(each) for each in _QUOTED.findall(inner)]
        if re.fullmatch(r"[\d\s]+", inner):
            return [int(each) for each in inner.split()]
        value = ast.literal_eval(text)
        if not isinstance(value, dict):
            return value
    if re.search(r"""[\[\]{}"]|'\s*[,:]""", inner):
        raise ValueError(
            f"{text!r} is not a list of tags. Write them with semicolons between them."
        )
    return text if re.search(r"[()]", inner) else inner


def _split(text: str, words: list[str], separators: tuple[str, ...]) -> list[Any]:
    if not separators or ("\n" not in text.strip() and matching(text, words)):
        return [] if is_blank(text) else [text.strip()]
    parts = re.split(separators[0], text)
    return [tag for part in parts for tag in _split(part, words, separators[1:])]
