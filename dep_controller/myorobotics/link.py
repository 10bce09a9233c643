"""The host's way onto the CAN bus, and the clock that goes with it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dep_controller.errors import DepError
from dep_controller.myorobotics.codec import Frame

IN_USE = "in use by another program; is `dep run` still running?"


class Clock(NamedTuple):
    """Steady time. Tests put the emulator's in its place."""

    now: Callable[[], float] = time.monotonic
    sleep: Callable[[float], object] = time.sleep


class LinkLostError(DepError):
    """The adapter or the interface has gone."""


@dataclass
class Traffic:
    """Frames so far."""

    received: int = 0
    sent: int = 0
    damaged: int = 0  # Garbled lines and error frames.
    unsent: int = 0  # Dropped for want of room, or refused by the adapter.


class Link(ABC):
    """Carries frames both ways and never waits. Both directions may raise LinkLostError."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.traffic = Traffic()

    @abstractmethod
    def receive(self) -> list[Frame]:
        """All that has arrived."""

    @abstractmethod
    def send(self, frames: Sequence[Frame], *, urgent: bool = False) -> bool:
        """Whether all were taken. The others are dropped: a late target is worse than none.

        `urgent` frames are first aid, which is queued for as long as the kernel has any room.
        """

    @abstractmethod
    def close(self) -> None:
        """Let go of the device. Never raises."""


def all_silent(name: str) -> str:
    """What to tell the user when no board is heard.

    Frames that nobody acknowledges stay queued, even past our exit, and only root can drop them.
    Sending target 0 after them is no cure: if only the cable is out, the boards would obey it.
    """
    return (
        f"every board fell silent on {name}; check the power and the CAN cable. Before the power "
        "returns, replug the adapter or run hardware/can-up.sh: booting boards would obey the "
        "targets that are still queued"
    )


def open_link(port: str, baud: int, clock: Clock) -> Link:
    """A path is a serial-line adapter; any other name is a SocketCAN interface."""
    if not port:
        raise DepError("no port: pass --port (port:= in a launch), or set hardware.port")
    if "/" in port:
        from dep_controller.myorobotics.slcan import SerialLink

        return SerialLink(port, baud, clock)
    from dep_controller.myorobotics.socketcan import open_socketcan

    return open_socketcan(port)
