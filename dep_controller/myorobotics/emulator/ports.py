"""The ways by which a host reaches the boards."""

import select
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dep_controller.myorobotics.emulator.board import Board, Frame
from dep_controller.myorobotics.emulator.terminal import Terminal

if TYPE_CHECKING:
    import can


@dataclass
class Counts:
    """Frames through a port. A host that lost none has read `sent`, and `dropped` is 0."""

    sent: int = 0  # Queued for the host.
    dropped: int = 0  # Meant for the host, but there was no room.
    garbled: int = 0  # Among those sent.
    received: int = 0  # From the host, and put on the bus.
    refused: int = 0  # Lines from the host that were answered with an error.


class Port:
    """The rig calls `receive` before each tick and `deliver` after it."""

    @property
    def acknowledges(self) -> bool:
        """Whether it answers the frames on the bus, as every active CAN node does."""
        return False

    def receive(self, seconds: float) -> Sequence[Frame]:
        """The frames that the host has sent."""
        return ()

    def deliver(self, frames: Sequence[Frame], seconds: float) -> None:
        """Pass on the frames that the boards have sent."""

    def close(self) -> None:
        """Let go of the device. Safe to call twice."""


class BusPort(Port):
    """The boards on a python-can bus, such as `virtual` or SocketCAN's `vcan`."""

    acknowledges = True

    def __init__(self, bus: "can.BusABC") -> None:
        import can

        self.counts = Counts()
        self._bus, self._message, self._error = bus, can.Message, can.CanError

    def receive(self, seconds: float) -> Sequence[Frame]:
        """Standard data frames; a board takes no others."""
        frames = []
        while (message := self._bus.recv(0)) is not None:
            if not (message.is_extended_id or message.is_remote_frame or message.is_error_frame):
                frames.append((message.arbitration_id, bytes(message.data[:8])))
        self.counts.received += len(frames)
        return frames

    def deliver(self, frames: Sequence[Frame], seconds: float) -> None:
        """Send without waiting for room."""
        for identifier, data in frames:
            message = self._message(arbitration_id=identifier, data=data, is_extended_id=False)
            try:
                self._bus.send(message, timeout=0)
                self.counts.sent += 1
            except self._error:
                self.counts.dropped += 1

    def close(self) -> None:
        """Shut the bus down."""
        self._bus.shutdown()


class Uarts(Port):
    """Each board's configuration port, as `uart-MUSCLE` in a folder."""

    def __init__(self, folder: Path, boards: Mapping[str, Board]) -> None:
        self.paths = {muscle: folder / f"uart-{muscle}" for muscle in boards}
        self._lines: dict[int, tuple[Terminal, Board]] = {}
        self._input = select.poll()
        try:
            for muscle, board in boards.items():
                terminal = Terminal(self.paths[muscle])
                self._lines[terminal.fileno()] = terminal, board
                self._input.register(terminal, select.POLLIN)
                board.uart_output.clear()
        except BaseException:
            self.close()
            raise

    def receive(self, seconds: float) -> Sequence[Frame]:
        """Hand each board its bytes. None of them are CAN frames."""
        for descriptor, _ in self._input.poll(0):
            terminal, board = self._lines[descriptor]
            board.hear_uart(terminal.read())
        return ()

    def deliver(self, frames: Sequence[Frame], seconds: float) -> None:
        """There is no flow control: what does not fit is lost."""
        for terminal, board in self._lines.values():
            if board.uart_output:
                terminal.write(board.uart_output)
                board.uart_output.clear()

    def close(self) -> None:
        """Remove the terminals."""
        while self._lines:
            _, (terminal, _) = self._lines.popitem()
            terminal.close()
