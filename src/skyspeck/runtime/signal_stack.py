"""Keeping Ctrl-C safe beside OpenVINO.

On Linux each compiled model gives its thread a new stack for signal handlers, and on release puts back the
one that it found. That may be another model's, freed by then, and the next signal kills the process.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_libc = ctypes.CDLL(None) if sys.platform == "linux" else None
_Stack = ctypes.c_size_t * 3  # stack_t: address, flags, size


@contextmanager
def signal_stack_kept() -> Iterator[None]:
    """The thread leaves the block with the signal stack that it had before."""
    if _libc is None:
        yield
        return
    _libc.sigaltstack(None, before := _Stack())
    try:
        yield
    finally:
        _libc.sigaltstack(before, None)
