"""A link through a serial-line CAN adapter.

python-can's own reads a byte per call, waits for each write and raises on a garbled line.
"""

import errno
import os
import re
import termios
from binascii import unhexlify
from collections.abc import Sequence
from contextlib import suppress

import serial

from dep_controller.errors import DepError
from dep_controller.myorobotics.codec import Frame
from dep_controller.myorobotics.link import IN_USE, Clock, Link, LinkLostError

BITS_PER_FRAME = 220  # 22 characters with start and stop bits
_LONGEST_LINE = 64
_MOST_PER_CALL = 1 << 18  # bytes
_BACKLOG = 512  # bytes that may wait in the kernel: three cycles of targets.
_FRAME = re.compile(rb"t([0-7][0-9A-Fa-f]{2})([0-8])((?:[0-9A-Fa-f]{2})*)")
_NOT_FOR_US = re.compile(rb"[zZ]?|[TR][0-9A-Fa-f]{9,29}|r[0-9A-Fa-f]{4,8}")
_PORT_ERRORS = (OSError, termios.error)  # pyserial lets the second through.
_HINTS = {
    errno.EAGAIN: IN_USE,
    errno.EBUSY: IN_USE,
    errno.ENOENT: "no such port; is the adapter plugged in?",
    errno.EACCES: "permission denied; join the group dialout, or install the udev rule",
}


class Lines:
    """Turns the adapter's bytes into frames, however they are cut up."""

    def __init__(self) -> None:
        self.damaged = self.refusals = 0
        self._rest = b""

    def feed(self, chunk: bytes) -> list[Frame]:
        """The frames that `chunk` completes."""
        self.refusals += chunk.count(b"\a")
        *lines, rest = (self._rest + chunk.replace(b"\a", b"\r")).split(b"\r")
        self._rest = rest[:_LONGEST_LINE]
        frames = []
        for line in lines:
            if found := _FRAME.fullmatch(line):
                frame_id, length, digits = found.groups()
                size = 2 * int(length)
                if len(digits) - size in (0, 4):  # Some adapters add a time stamp.
                    frames.append((int(frame_id, 16), unhexlify(digits[:size])))
                    continue
            if not _NOT_FOR_US.fullmatch(line):
                self.damaged += 1
        return frames


def encode(frames: Sequence[Frame]) -> bytes:
    """The lines that make an adapter send these frames."""
    return "".join(
        [f"t{key:03X}{len(data)}{data.hex().upper()}\r" for key, data in frames]
    ).encode()


def open_serial(port: str, baud: int) -> serial.Serial:
    """Open a port for this process alone. Reads do not wait."""
    try:
        return serial.Serial(port, baud, timeout=0, exclusive=True)
    except (*_PORT_ERRORS, ValueError) as error:
        hint = _HINTS.get(getattr(error, "errno", 0), f"not a usable serial port ({error})")
        raise DepError(f"{port}: {hint}") from error


def read_all(port: serial.Serial) -> bytes:
    """All bytes that have arrived."""
    data = b""
    try:
        while len(data) < _MOST_PER_CALL and (chunk := port.read(4096)):
            data += chunk
    except _PORT_ERRORS as error:
        raise _lost(port) from error
    return data


def write_some(port: serial.Serial, data: bytes) -> int:
    """How many bytes there was room for. With a full queue, pyserial's `write` would spin."""
    try:
        return os.write(port.fileno(), data)
    except BlockingIOError:
        return 0
    except _PORT_ERRORS as error:
        raise _lost(port) from error


def _lost(port: serial.Serial) -> LinkLostError:
    return LinkLostError(f"{port.port} has gone; was it unplugged?")


class SerialLink(Link):
    """An adapter that speaks the Lawicel protocol, at 1 Mbit/s."""

    def __init__(self, port: str, baud: int, clock: Clock) -> None:
        super().__init__(port)
        self._clock = clock
        self._port = open_serial(port, baud)
        self._lines = Lines()
        self._cut_line = b""
        self._backlog = 0  # The most bytes of ours that can still be in the kernel.
        try:
            # After a crash the adapter is still open, and full of old frames.
            write_some(self._port, b"\rC\r")
            for _ in range(20):
                clock.sleep(0.05)
                if not read_all(self._port):
                    break
            # Never listen-only: an older board freezes if nobody acknowledges its frames.
            write_some(self._port, b"S8\rO\r")
        except BaseException:
            self._port.close()
            raise

    def receive(self) -> list[Frame]:
        """All frames that have arrived whole."""
        lines, traffic = self._lines, self.traffic
        frames = lines.feed(read_all(self._port))
        traffic.received += len(frames)
        traffic.damaged += lines.damaged
        if traffic.sent:  # An adapter that was closed already refuses our first command.
            traffic.unsent += lines.refusals
        lines.damaged = lines.refusals = 0
        return frames

    def send(self, frames: Sequence[Frame], *, urgent: bool = False) -> bool:
        """Whether the port had room for all."""
        # A line once begun is finished: a lax adapter would send its stump as a short frame.
        owed = len(self._cut_line)
        data = self._cut_line + encode(frames)
        # Linux's cdc-acm reports a whole buffer, 1,280 bytes or more, for each write in flight.
        try:
            self._backlog = min(self._backlog, self._port.out_waiting)
        except _PORT_ERRORS as error:
            raise _lost(self._port) from error
        written = write_some(self._port, data) if urgent or self._backlog < _BACKLOG else 0
        self._backlog += written
        ends_cleanly = data[:written].endswith(b"\r") if written else not owed
        end = written if ends_cleanly else data.index(b"\r", written) + 1
        self._cut_line = data[written:end]
        sent = data.count(b"\r", owed, end)
        self.traffic.sent += sent
        self.traffic.unsent += len(frames) - sent
        return written == len(data)

    def close(self) -> None:
        """Let the last frames leave, then take the adapter off the bus."""
        if not self._port.is_open:
            return
        with suppress(LinkLostError, *_PORT_ERRORS):
            self._clock.sleep(0.02)
            write_some(self._port, self._cut_line + b"C\r")
            self._clock.sleep(0.02)
            if self._port.out_waiting:  # Closing would wait up to 30 s for these.
                self._port.reset_output_buffer()
        with suppress(*_PORT_ERRORS):
            self._port.close()
