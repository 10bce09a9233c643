"""The life of a process that only looks on: the page or the recorder. Needs no ROS."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dep_controller.nodes.place import watch_supervisor

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def until_ended() -> Iterator[Callable[[], bool]]:
    """Gives the test for a signal or the death of `dep run`, so that the work ends in order."""
    signals: list[int] = []
    for number in _ENDING:
        signal.signal(number, lambda number, _: signals.append(number))
    orphaned = watch_supervisor()
    try:
        yield lambda: bool(signals) or orphaned()
    finally:
        for number in _ENDING:  # Python restores the defaults while it exits.
            signal.signal(number, signal.SIG_IGN)
