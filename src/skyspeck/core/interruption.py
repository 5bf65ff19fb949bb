"""Stopping a long job cleanly."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

DOUBLE_PRESS = 2.0  # seconds within which a second signal is the first again: wrappers forward it, too


@contextmanager
def interruption() -> Iterator[threading.Event]:
    """Turns Ctrl-C or SIGTERM into a flag, so that a job can finish its files. Another stops at once."""
    flag, first = threading.Event(), 0.0
    if threading.current_thread() is not threading.main_thread():
        yield flag
        return

    def note(*_: object) -> None:
        nonlocal first
        if not first:
            first = time.monotonic()
            flag.set()
        elif time.monotonic() - first > DOUBLE_PRESS:
            raise KeyboardInterrupt

    usual = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield flag
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
