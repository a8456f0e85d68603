"""The tags that mark entities, such as "B-LOC", in their several schemes."""

from itertools import pairwise
from typing import Any

from skgrf._values import show

PREFIXES = {"bio": "BI", "bioes": "BIES"}


def split_tag(tag: Any, scheme: str, reader: str, other_tags: str) -> tuple[str, str]:
    """Return a tag's prefix and its type of entity.

    A refusal says what the `reader` needs, and gives advice on `other_tags`.
    """
    prefix = tag[:2].rstrip("-") if isinstance(tag, str) else None
    if tag == "O" or prefix in tuple(PREFIXES[scheme]):
        return tag[0], tag[1:]
    if prefix in ("L", "U"):
        remedy = 'That is a tag of the BILOU scheme. Replace "L-" by "E-" and "U-" by '
        remedy += '"S-", which gives BIOES.'
        remedy += ' Then pass constraints="bioes".' * (scheme == "bio")
    elif prefix in ("E", "S"):
        remedy = 'That is a tag of the BIOES scheme. Pass constraints="bioes".'
    else:
        remedy = f"For other tags, {other_tags}."
    examples = ", ".join(f'"{each}-LOC"' for each in PREFIXES[scheme])
    raise ValueError(
        f'{reader} needs tags such as {examples} and "O", not {show(tag)}. {remedy}'
    )


def advise_on_scheme(scheme: Any, tags: list) -> str:
    """Name any other scheme that `tags` seem to follow. Unknown tags are None."""
    if not isinstance(scheme, str):
        return ""
    prefixes = {tag[0] for tag in tags if tag}
    # IOB1 has "B-" only to part an entity from one of its type just before it.
    pairs = pairwise(["O", *(tag or "O" for tag in tags)])
    starts_with_b = any(tag[0] == "B" and last[1:] != tag[1:] for last, tag in pairs)
    if "I" in prefixes and prefixes <= set("BIO") and not starts_with_b:
        return (
            ' If the tags follow IOB1, where an entity may start with "I-", replace '
            'each "I-" that starts one by "B-", and pass constraints="bio".'
        )
    if scheme == "bioes" and prefixes <= set("BIO"):
        return ' If the tags follow BIO, pass constraints="bio".'
    return ""
