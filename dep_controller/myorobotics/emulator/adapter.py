"""A serial-line CAN adapter that speaks the Lawicel protocol on a pseudo-terminal."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

from dep_controller.myorobotics.emulator.board import Frame
from dep_controller.myorobotics.emulator.ports import Counts, Port
from dep_controller.myorobotics.emulator.terminal import Terminal

_OK, _ERROR = b"\r", b"\a"
_FIXED_ANSWERS = {b"": _OK, b"V": b"V1013\r", b"N": b"NEMU1\r", b"F": b"F00\r"}
_BITRATES = {b"S%d" % code for code in range(9)}
_ONE_MEGABIT = b"S8"
_DATA_FRAME = re.compile(rb"t([0-7][0-9A-Fa-f]{2})([0-8])((?:[0-9A-Fa-f]{2})*)")
_OTHER_FRAME = re.compile(rb"[TR][01][0-9A-Fa-f]{7}[0-8](?:[0-9A-Fa-f]{2})*|r[0-7]\w\w[0-8]")
_LONGEST_LINE = 32  # bytes
_UNLIMITED = 1 << 16  # bytes in one tick


class _Pace:
    """How many bytes one direction of the line carries."""

    def __init__(self, baud: int | None) -> None:
        self._baud, self._fraction = baud, 0.0

    def bytes_in(self, seconds: float) -> int:
        if self._baud is None:
            return _UNLIMITED
        whole, self._fraction = divmod(self._fraction + seconds * self._baud / 10, 1)
        return int(whole)


class SerialAdapter(Port):
    """Like a real one, it does not notice when the host closes or opens the port.

    `baud` limits the line; None is native USB. With a `latency`, bytes reach the host in bursts
    that many seconds apart. Frames that do not fit in `buffer` bytes are dropped. Without `acks`
    a frame from the host gets no answer, as with some firmware.
    """

    def __init__(
        self,
        path: Path,
        baud: int | None = None,
        latency: float = 0.0,
        buffer: int = 8192,
        *,
        acks: bool = True,
    ) -> None:
        self.path = path
        self.counts = Counts()
        self.garble = 0.0  # The share of lines that are damaged on their way to the host.
        self._latency, self._room, self._acks = latency, buffer, acks
        self._inward, self._outward = _Pace(baud), _Pace(baud)
        self._random = random.Random(0)
        self._terminal: Terminal | None = None
        self.plug()

    def plug(self) -> None:
        """Appear at `path`, freshly powered."""
        if self._terminal is None:
            self._terminal = Terminal(self.path)
            self._channel = self._bitrate = self._line = b""
            self._stamps = False
            self._output = bytearray()
            self._carried = 0  # Bytes of the output that have crossed the line.
            self._clock = self._held = 0.0

    def close(self) -> None:
        """Be unplugged."""
        if self._terminal is not None:
            self._terminal.close()
            self._terminal, self._channel = None, b""

    @property
    def acknowledges(self) -> bool:
        """Not while closed, listening only, or set to another bit rate."""
        return self._channel == b"O" and self._bitrate == _ONE_MEGABIT

    def receive(self, seconds: float) -> Sequence[Frame]:
        """Obey the host's lines."""
        if self._terminal is None:
            return ()
        *lines, rest = (self._line + self._terminal.read(self._inward.bytes_in(seconds))).split(_OK)
        self._line = rest[:_LONGEST_LINE]
        frames: list[Frame] = []
        for line in lines:
            answer = self._transmit(line, frames) if self._channel == b"O" else None
            if answer is None:
                answer = self._obey(line)
            self.counts.refused += answer == _ERROR
            self._queue(answer)
        self.counts.received += len(frames)
        return frames

    def deliver(self, frames: Sequence[Frame], seconds: float) -> None:
        """Queue the frames as lines, and send what the line and the host can take."""
        if self._terminal is None:
            return
        self._clock += seconds
        if self._channel and self._bitrate == _ONE_MEGABIT:
            self._queue_frames(frames)
        output = self._output
        self._carried = min(self._carried + self._outward.bytes_in(seconds), len(output))
        self._held += seconds
        if self._carried and self._held >= self._latency - 1e-9:
            written = self._terminal.write(output[: self._carried])
            del output[:written]
            self._carried -= written
            self._held = 0.0

    def _queue_frames(self, frames: Sequence[Frame]) -> None:
        stamp = f"{int(self._clock * 1000) % 60_000:04X}" if self._stamps else ""
        for identifier, data in frames:
            line = f"t{identifier:03X}{len(data)}{data.hex().upper()}{stamp}\r".encode()
            garbled = self.garble > 0 and self._random.random() < self.garble
            if self._queue(self._damaged(line) if garbled else line):
                self.counts.sent += 1
                self.counts.garbled += garbled
            else:
                self.counts.dropped += 1

    def _queue(self, line: bytes) -> bool:
        fits = len(self._output) + len(line) <= self._room
        if fits:
            self._output += line
        return fits

    def _damaged(self, line: bytes) -> bytes:
        place = self._random.randrange(1, len(line) - 1)
        head, tail = line[:place], line[place + 1 :]
        cut, merged_with_next = head + _OK, line[:-1]
        return self._random.choice(
            (cut, merged_with_next, head + tail, head + b"?" + tail, head + b"\xfe" + tail)
        )

    def _transmit(self, line: bytes, frames: list[Frame]) -> bytes | None:
        """The answer if the line is a frame. Only a standard data frame reaches a board."""
        if (match := _DATA_FRAME.fullmatch(line)) and len(match[3]) == 2 * int(match[2]):
            if self._bitrate == _ONE_MEGABIT:
                frames.append((int(match[1], 16), bytes.fromhex(match[3].decode())))
        elif not _OTHER_FRAME.fullmatch(line):
            return None
        if not self._acks:
            return b""
        return b"z\r" if line[:1].islower() else b"Z\r"

    def _obey(self, line: bytes) -> bytes:
        if line in _FIXED_ANSWERS:
            return _FIXED_ANSWERS[line]
        if self._channel:
            if line != b"C":
                return _ERROR
            self._channel = b""
        elif line in _BITRATES:
            self._bitrate = line
        elif line in (b"O", b"L") and self._bitrate:
            self._channel = line
        elif line in (b"Z0", b"Z1"):
            self._stamps = line == b"Z1"
        else:
            return _ERROR
        return _OK
