"""Single key presses from the terminal."""

import os
import select
import sys
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def key_presses() -> Iterator[Callable[[float], bytes] | None]:
    """Yields a function that waits up to so many seconds for keys; None with no terminal."""
    try:
        terminal = sys.stdin.fileno()
        # A background job that touched the terminal would be suspended.
        ours = os.tcgetpgrp(terminal) == os.getpgrp()
    except OSError:
        ours = False
    if not ours:
        yield None
        return

    def read(seconds: float) -> bytes:
        with suppress(OSError):
            ready, _, _ = select.select([terminal], [], [], seconds)
            if not ready:
                return b""
            if keys := os.read(terminal, 64):
                return keys
        time.sleep(seconds)  # The terminal has gone away.
        return b""

    before = termios.tcgetattr(terminal)
    tty.setcbreak(terminal)
    try:
        yield read
    finally:
        with suppress(termios.error):
            termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
