"""Progress bars for steps that turn out to be long, and when work may be stopped."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from threading import Event, Lock, current_thread, main_thread

from tqdm import tqdm

_DELAY_SECONDS = 5.0
_inside: ContextVar[bool] = ContextVar("inside", default=False)
_refresh: ContextVar[Callable[[], None] | None] = ContextVar("refresh", default=None)
_abandon: ContextVar[Event | None] = ContextVar("abandon", default=None)


class Abandoned(BaseException):
    """Ends work in the background, as KeyboardInterrupt ends that in the foreground."""


@contextmanager
def _setting(variable: ContextVar, value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def hidden(is_hidden: bool = True) -> AbstractContextManager:
    """Show no bar for the steps within, if `is_hidden`."""
    return _setting(_inside, is_hidden or _inside.get())


@contextmanager
def in_background(abandon: Event) -> Iterator[None]:
    """Show no bar, and once `abandon` is set, raise at the next `checkpoint`."""
    with _setting(_abandon, abandon), hidden():
        yield


def checkpoint() -> None:
    """Raise in background work that is no longer wanted, and refresh any bar."""
    if (abandon := _abandon.get()) is not None and abandon.is_set():
        raise Abandoned
    if (refresh := _refresh.get()) is not None:
        refresh()


@contextmanager
def progress(
    description: str, total: int | None, unit: str
) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts work done. A bar appears after a few seconds.

    With no `unit`, it shows the time alone. A step within another shows no bar.
    ``TQDM_DISABLE=1`` turns them all off.
    """
    if _inside.get():
        checkpoint()
        yield lambda count: checkpoint()
        return
    start, done, bar, lock = time.monotonic(), 0, None, Lock()

    def advance(count: int = 0) -> None:
        nonlocal done, bar
        with lock:  # a step's threads all refresh its bar
            done += count
            if bar is not None:
                bar.update(count)
            # Even a hidden bar costs more than a small solve, so it is made late.
            elif done != total and time.monotonic() - start > _DELAY_SECONDS:
                bar = tqdm(
                    desc=description,
                    total=total,
                    initial=done,
                    unit=unit,
                    bar_format=None if unit else "{desc}: {elapsed}",
                    leave=False,
                    miniters=0,
                    smoothing=0,
                )

    try:
        with _setting(_refresh, advance), hidden():
            yield advance
    finally:
        with lock:  # after Ctrl-C, threads still running must not show it again
            start = float("inf")
            if bar is not None:
                bar.close()


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Let the block finish before a Ctrl-C takes effect."""
    handler = signal.getsignal(signal.SIGINT)
    # Only the main thread is ever interrupted.
    if not callable(handler) or current_thread() != main_thread():
        yield
        return
    pending = []
    try:
        signal.signal(signal.SIGINT, lambda *arguments: pending.append(arguments))
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pending:
            handler(*pending[0])
