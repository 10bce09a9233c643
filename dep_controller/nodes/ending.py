"""How a process of the graph learns that it must end, so that it can end in order. Needs no ROS."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from dep_controller.nodes.place import watch_supervisor

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Ending:
    """Call it to ask whether a signal has come, or `dep run` has died."""

    def __init__(self) -> None:
        self.signals: list[int] = []
        self._orphaned = watch_supervisor()

    def __call__(self) -> bool:
        return bool(self.signals) or self._orphaned()


@contextmanager
def until_ended() -> Iterator[Ending]:
    """Catch the signals that end a process."""
    ended = Ending()
    for number in _ENDING:
        signal.signal(number, lambda number, _: ended.signals.append(number))
    try:
        yield ended
    finally:
        for number in _ENDING:  # Python restores the defaults while it exits.
            signal.signal(number, signal.SIG_IGN)
