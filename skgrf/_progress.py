"""Progress bars for steps that turn out to be long, and giving up in the middle."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

from tqdm import tqdm

_DELAY_SECONDS = 5.0
_inside: ContextVar[bool] = ContextVar("inside", default=False)
_abandon: ContextVar[Event | None] = ContextVar("abandon", default=None)


class Abandoned(BaseException):
    """Ends work in the background, as KeyboardInterrupt ends that in the foreground."""


@contextmanager
def in_background(abandon: Event) -> Iterator[None]:
    """Show no bar, and once `abandon` is set, raise at the next `checkpoint`."""
    inside, token = _inside.set(True), _abandon.set(abandon)
    try:
        yield
    finally:
        _abandon.reset(token)
        _inside.reset(inside)


def checkpoint() -> None:
    """Raise if this is background work that is no longer wanted."""
    if (abandon := _abandon.get()) is not None and abandon.is_set():
        raise Abandoned


@contextmanager
def progress(
    description: str, total: int | None, unit: str
) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts work done. A bar appears after a few seconds.

    A step within another shows no bar. ``TQDM_DISABLE=1`` turns them all off.
    """
    if _inside.get():
        checkpoint()
        yield lambda count: checkpoint()
        return
    start, done, bar = time.monotonic(), 0, None

    def advance(count: int) -> None:
        nonlocal done, bar
        done += count
        if bar is not None:
            bar.update(count)
        # Even a hidden bar costs more than a small solve, so it is made late.
        elif done != total and time.monotonic() - start > _DELAY_SECONDS:
            bar = tqdm(
                desc=description, total=total, initial=done, unit=unit, leave=False
            )

    token = _inside.set(True)
    try:
        yield advance
    finally:
        _inside.reset(token)
        if bar is not None:
            bar.close()
