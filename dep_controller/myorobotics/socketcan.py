"""A link through python-can."""

import fcntl
import os
import socket
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import can

from dep_controller.errors import DepError
from dep_controller.files import blame
from dep_controller.myorobotics.codec import Frame
from dep_controller.myorobotics.link import IN_USE, Link, LinkLostError

INTERFACES = Path("/sys/class/net")
_CAN_TYPE = "280"  # ARPHRD_CAN
_MOST_PER_CALL = 10_000
_RECEIVE_BUFFER = 1 << 21  # bytes; the usual default holds less than 0.1 s of frames.


class CanLink(Link):
    """Any python-can bus. Closing the link shuts it down."""

    def __init__(self, name: str, bus: can.BusABC, also_close: ExitStack | None = None) -> None:
        super().__init__(name)
        self._bus = bus
        self._resources = also_close or ExitStack()
        self._resources.callback(bus.shutdown)

    def receive(self) -> list[Frame]:
        """All standard data frames that have arrived."""
        frames = []
        try:
            for _ in range(_MOST_PER_CALL):
                if (message := self._bus.recv(0)) is None:
                    break
                if message.is_error_frame:
                    self.traffic.damaged += 1
                elif not (message.is_extended_id or message.is_remote_frame):
                    frames.append((message.arbitration_id, bytes(message.data)))
        except (can.CanError, OSError) as error:
            raise LinkLostError(f"{self.name} has gone down: {error}") from error
        self.traffic.received += len(frames)
        return frames

    def send(self, frames: Sequence[Frame], *, urgent: bool = False) -> bool:
        """Whether the kernel had room for all. Its queue is the only limit, urgent or not."""
        unsent = 0
        for frame_id, data in frames:
            try:
                self._bus.send(
                    can.Message(arbitration_id=frame_id, data=data, is_extended_id=False), 0
                )
            except (can.CanError, OSError):
                unsent += 1
        self.traffic.sent += len(frames) - unsent
        self.traffic.unsent += unsent
        return not unsent

    def close(self) -> None:
        """Shut the bus down."""
        with suppress(can.CanError, OSError):
            self._resources.close()


def open_socketcan(name: str) -> CanLink:
    """Open an interface that no other `dep` has open."""
    folder = INTERFACES / name
    if not folder.is_dir() or not (folder / "type").exists():
        raise DepError(f"{name}: no such CAN interface; for a serial adapter, give its full path")
    with blame(name), ExitStack() as resources:
        if (folder / "type").read_text().strip() != _CAN_TYPE:
            raise DepError("not a CAN interface")
        if not int((folder / "flags").read_text(), 16) & 1:
            raise DepError(f"is down; run: sudo ip link set {name} up type can bitrate 1000000")
        # CAN sockets cannot be exclusive. This lock holds across users and dies with us.
        lock = os.open(folder, os.O_RDONLY)
        resources.callback(os.close, lock)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DepError(IN_USE) from None
        from can.interfaces.socketcan import SocketcanBus

        bus = SocketcanBus(name)
        bus.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER)
        return CanLink(name, bus, resources.pop_all())
