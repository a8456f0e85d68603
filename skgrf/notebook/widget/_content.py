"""An item as data for the browser, which shows it as text or as a picture."""

import base64
import io
import sys
import traceback
from collections.abc import Callable, Mapping
from datetime import date
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from skgrf._values import as_values, is_gap, plain
from skgrf.labels import tidy

Content = dict[str, Any]
_MAX_FIELDS = 500
_MAX_PIXELS = 1000
_THUMBNAIL_PIXELS = 64


def as_text(value: Any) -> str:
    """Return a value as text that JSON can carry."""
    value = value if isinstance(value, np.float32) else plain(value)
    # Every digit that can have been typed, and none of the rounding error after them.
    text = f"{value:.15g}" if isinstance(value, float) and value % 1 else str(value)
    return text.encode(errors="replace").decode()


def error_text(error: BaseException) -> str:
    """Return an error as Python would print it, for whoever wrote the notebook."""
    return as_text("".join(traceback.format_exception_only(error)))


def is_word(item: Any) -> bool:
    """Tell whether an item is one plain value."""
    return isinstance(item, str | Number | tuple | date | np.generic)


def what_is_lacking(item: Any) -> str:
    """Return "(missing)" or "(empty)" if the item is, and otherwise ""."""
    if isinstance(item, str):
        return "" if tidy(item) else "(empty)"
    if isinstance(item, bytes | list | tuple | Mapping):
        return "" if len(item) else "(empty)"
    if hasattr(item, "__len__"):
        return "(empty)" if isinstance(item, np.ndarray) and not item.size else ""
    return "(missing)" if is_gap(as_values([item]))[0] else ""


def as_content(item: Any, max_pixels: int = _MAX_PIXELS) -> Content | None:
    """Return text, an image or a table, or None for an object of any other kind."""
    if lack := what_is_lacking(item):
        return {"kind": "lack", "text": lack}
    if isinstance(item, Path | bytes):
        with Image.open(item if isinstance(item, Path) else io.BytesIO(item)) as image:
            return _image(ImageOps.exif_transpose(image), max_pixels)
    if is_word(item):
        return {"kind": "text", "text": as_text(item)}
    if isinstance(item, Image.Image):
        return _image(item, max_pixels)
    if isinstance(item, Mapping) or (hasattr(item, "iloc") and item.ndim == 1):
        return _table(list(item.items()))
    if isinstance(item, np.ndarray) and item.ndim in (2, 3):
        return _image(_picture(item), max_pixels)
    if isinstance(item, list) or (isinstance(item, np.ndarray) and item.ndim == 1):
        return _table(list(enumerate(item)))
    return None


def as_summary(item: Any) -> Content | None:
    """Return a thumbnail, or all of the item's text."""
    content = as_content(item, _THUMBNAIL_PIXELS)
    if content is None or content["kind"] == "image":
        return content
    text = content.get("text") or " ".join(value for _, value in content["fields"])
    return {"kind": "text", "text": text}


def with_figures(get_item: Callable[[], Any]) -> tuple[Any, list[Content]]:
    """Return an item, and as images the figures that it is or that getting it drew."""
    before = _open_figures()
    item = get_item()
    figures = [figure for figure in _open_figures() if figure not in before]
    artist = item[0] if isinstance(item, list) and item else item
    if hasattr(getattr(artist, "figure", None), "savefig"):
        item, figures = None, list(dict.fromkeys([artist.figure, *figures]))
    images = []
    for figure in figures:
        figure.savefig(file := io.BytesIO(), format="png", bbox_inches="tight")
        images.append(_image(Image.open(file)))
        if figure not in before and "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close(figure)
    return item, images


def _open_figures() -> list:
    pyplot = sys.modules.get("matplotlib.pyplot")
    return [pyplot.figure(number) for number in pyplot.get_fignums()] if pyplot else []


def _table(fields: list[tuple[Any, Any]]) -> Content:
    shown = [
        [as_text(name), what_is_lacking(value) or as_text(value)]
        for name, value in fields[:_MAX_FIELDS]
    ]
    if len(fields) > _MAX_FIELDS:
        shown.append(["…", f"and {len(fields) - _MAX_FIELDS:,} more"])
    return {"kind": "table", "fields": shown}


def _picture(pixels: np.ndarray) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] not in (1, 3, 4):
        raise ValueError(
            "An image has shape (height, width), (height, width, 3) or (height, width, "
            f"4), not {pixels.shape}. Move its channels last."
        )
    values = np.nan_to_num(pixels.astype(float), posinf=0, neginf=0)
    values = values[..., 0] if pixels.ndim == 3 and pixels.shape[2] == 1 else values
    low, high = values.min(), values.max()
    if values.ndim == 3 and low >= 0 and high <= 255:  # colours keep their own scale
        low, high = 0, 1 if pixels.dtype.kind in "fb" and high <= 1 else 255
    scaled = 255 * (values - low) / (high - low or 1)
    return Image.fromarray(scaled.round().astype(np.uint8))


def _image(image: Image.Image, max_pixels: int = _MAX_PIXELS) -> Content:
    if image.mode.startswith(("I", "F")):  # more than eight bits deep
        image = _picture(np.asarray(image))
    image = image.convert("RGBA")
    image.thumbnail((max_pixels, max_pixels))
    image.save(file := io.BytesIO(), "png", compress_level=1)
    data = base64.b64encode(file.getvalue()).decode()
    return {"kind": "image", "png": data, "small": max(image.size) < 128}
