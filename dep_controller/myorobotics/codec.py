"""What the motor driver boards say and hear, as bytes."""

import math
import re
import struct
from typing import NamedTuple, Self

from dep_controller.errors import DepError

Frame = tuple[int, bytes]  # An 11-bit id and up to 8 bytes.

# These ids follow from the node, except the echo, which all boards share.
ECHO_ID, SPI_TIMEOUT_BASE, WAKE_UP_BASE, TEXT_BASE, CONFIG_BASE = 0x011, 0x300, 0x500, 0x600, 0x700
BLANK_NODE = 0xFFFF  # Adding it wraps, so a blank board uses each base minus 1.

POSITION_MODE, SPI_MODE = 1, 0xFFFF
MODES = {0: "open loop", 1: "position", 2: "velocity", 3: "position, limp on silence"}
P_GAIN, I_GAIN, D_GAIN = 1, 2, 3

# The reel's 108,544 counts per turn would wrap in the int16 and reverse the loop.
COUNTS_PER_BOARD_TURN = 27_136
BOARD_TURN = 2 * 3.141593  # The firmware's own pi.
FULL_DUTY = 4000
AMPERES_PER_COUNT = 0.01611

WELCOME = "Welcome to the MyoMotorDriver"
END_OF_DUMP = "readyForConfiguration.\n"
MAX_TEXT = 2024  # The firmware's buffer.

ACTUAL = struct.Struct("<fi")  # Angle in board rad, encoder count.
STATES = struct.Struct("<hhi")  # Current, spring count, zero.
_CONFIG = struct.Struct("<HH7fh4H")
_WORDS = _CONFIG.size // 2


class Config(NamedTuple):
    """A board's 42 stored bytes. The defaults are the factory's."""

    mode: int = SPI_MODE
    cycle: int = 30
    p_gain: float = 1.0
    i_gain: float = 1.0
    d_gain: float = 1.0
    positive_duty: float = 99.9
    negative_duty: float = 99.9
    integrator_limit: float = 1.0
    current_factor: float = 16.113
    counts_per_turn: int = 1000
    reference_id: int = 0x110
    actual_id: int = 0x120
    gains_id: int = 0x135
    node: int = 0

    def pack(self) -> bytes:
        """The block as the UART takes it. The board checks nothing, so this does."""
        for name, value in self._asdict().items():
            low, high = _RANGES.get(name, (-1e6, 1e6))
            if not low <= value <= high:
                raise DepError(f"{name}: {value} is outside {low:g} to {high:g}")
        if self.counts_per_turn == 0:
            raise DepError("counts_per_turn: the board would divide by 0")
        return _CONFIG.pack(*self)

    def frames(self, old_node: int) -> list[Frame]:
        """The block as seven frames. The last one commits, even if others were lost."""
        block = self.pack()
        return [
            (node_id(CONFIG_BASE, old_node), struct.pack("<H", word) + block[2 * word :][:6])
            for word in range(0, _WORDS, 3)
        ]

    @classmethod
    def from_dump(cls, text: str) -> Self | None:
        """The last dump in `text`, or None if that is damaged."""
        if _BLANK_DUMP.search(text):
            return cls._make(BLANK)
        found = _DUMP.search(text)
        if found is None:
            return None
        values = [read(value) for read, value in zip(_READERS, found.groups(), strict=True)]
        return cls._make(values)

    def differences(self, wanted: "Config") -> list[str]:
        """The fields that differ by more than a dump can show."""
        return [
            name
            for name, mine, theirs in zip(self._fields, self, wanted, strict=True)
            if not math.isclose(mine, theirs, rel_tol=1e-6, abs_tol=1e-4)
        ]

    def show(self, name: str) -> str:
        """One field, for people."""
        value = getattr(self, name)
        if name == "mode":
            return "SPI" if value == SPI_MODE else f"{value} ({MODES.get(value, 'undocumented')})"
        return f"{value:#05x}" if name.endswith("_id") else f"{value:g}"

    @property
    def ids(self) -> tuple[int, int, int]:
        """The reference, actual and gains ids."""
        return self.reference_id, self.actual_id, self.gains_id


BLANK = Config._make((0xFFFF, 0xFFFF, *[math.nan] * 7, -1, 0xFFFF, 0xFFFF, 0xFFFF, BLANK_NODE))

_RANGES = {
    "mode": (0, 0xFFFF),
    "cycle": (1, 1040),
    "positive_duty": (0, 100),  # Outside this range the firmware allows full duty.
    "negative_duty": (0, 100),
    "counts_per_turn": (-0x8000, 0x7FFF),
    "reference_id": (0, 0x7FF),
    "actual_id": (0, 0x7FE),
    "gains_id": (0, 0x7FF),
    "node": (0, 0xFF),
}


def _unsigned(text: str) -> int:
    return int(text) & 0xFFFF


_INTEGER, _ID = r"(-?[0-9]{1,5})", r"(0x[0-9a-f]{1,4})"
_FLOAT = r"([-+]?(?:[0-9]{1,40}\.[0-9]{4}|(?i:nan|inf)))"
_LINES = (
    ("ControlMode", _INTEGER, _unsigned),
    ("CycleTimeIn100usIncrements", _INTEGER, _unsigned),
    *((label, _FLOAT, float) for label in ("PGain", "IGain", "DGain")),
    *((f"{kind}Saturation", _FLOAT, float) for kind in ("positive", "negative", "integrator")),
    ("currentConversionFactor", _FLOAT, float),
    ("encoderCountsPerRevolution", _INTEGER, int),
    *(
        (f"{kind}MessageId", _ID, lambda text: int(text, 16))
        for kind in ("referenceValue", "actualValue", "pidGains")
    ),
    ("nodeID", _INTEGER, _unsigned),
)
_READERS = [read for _, _, read in _LINES]
_DUMP = re.compile(
    r"Motor Configuration:\n +DataLength: 42 *\n"
    + "".join(rf" +{label}: +{pattern} *\n" for label, pattern, _ in _LINES)
    + rf" +{re.escape(END_OF_DUMP)}\Z",
    re.ASCII,
)
_BLANK_DUMP = re.compile(rf"Device not configurerd, data checked: 0 \n, {re.escape(END_OF_DUMP)}\Z")


class Text:
    """Joins the frames of one node's texts."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self.overlapped = False  # More than one board has spoken as this node.

    def add(self, data: bytes) -> str | None:
        """The whole text, if this frame ends one of which no frame was lost."""
        offset = int.from_bytes(data[:2], "little")
        if 0 < offset < len(self._bytes):
            self.overlapped = True
        if offset == 0:
            self._bytes.clear()
        if offset != len(self._bytes) or len(data) != 8 or offset > MAX_TEXT:
            return None
        characters, end, _ = data[2:].partition(b"\0")
        self._bytes += characters
        if not end:
            return None
        text, self._bytes = self._bytes.decode("latin-1"), bytearray()
        return text


def node_id(base: int, node: int) -> int:
    """The id that a node uses for one kind of frame."""
    return (base + node) & 0x7FF


def node_of(base: int, frame_id: int) -> int | None:
    """The inverse of `node_id`, or None if the id is of another kind."""
    return (frame_id - base) & 0xFFFF if base - 1 <= frame_id < base + 0xFF else None


def period(cycle: int) -> float:
    """A board's period in s."""
    return (63 * cycle + 1) * 1.6e-6


def reference(frame_id: int, angle: float) -> Frame:
    """A target in board rad."""
    return frame_id, _float32(angle)


def gain(frame_id: int, index: int, value: float) -> Frame:
    """One of the three gains. It lasts until the board reboots."""
    return frame_id, struct.pack("<H", index) + _float32(value) + bytes(2)


def dump_request(gains_id: int) -> Frame:
    """Makes a board print its config. Its loop stalls meanwhile, so ask only at rest."""
    return gain(gains_id, 0, 0.0)


def hold_in_window(node: int) -> Frame:
    """Writes nothing, but keeps a booting board waiting for its config. The echo names it."""
    return node_id(CONFIG_BASE, node), struct.pack("<4H", _WORDS, node, 0, 0)


def _float32(value: float) -> bytes:
    # A NaN would stay in the board's integrator until it reboots.
    if not abs(value) <= 3.4e38:
        raise DepError(f"{value} cannot be sent to a board")
    return struct.pack("<f", value)
