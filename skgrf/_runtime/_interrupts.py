"""Deferring Ctrl-C during the few lines that must run to their end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Let the block finish before a Ctrl-C takes effect."""
    handler = signal.getsignal(signal.SIGINT)
    # Only the main thread is ever interrupted.
    if not callable(handler) or threading.current_thread() != threading.main_thread():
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
