"""JointStates as the bytes that ROS sends and records: little-endian CDR.

Three of them make a control cycle, and only their stamps and numbers ever change. Going through
message objects would spell out every name each time, which costs more than the rule.
"""

import struct
from collections.abc import Sequence

ARRAYS = ("position", "velocity", "effort")  # In the order of the message.
POSITION, EFFORT = 0, 2
STAMP = slice(4, 12)  # In any message with a header.
_LITTLE_ENDIAN = b"\0\1"
_STAMP, _COUNT = struct.Struct("<iI"), struct.Struct("<I")
_BILLION = 1_000_000_000


class JointWriter:
    """Writes messages that share their frame and names."""

    def __init__(self, frame_id: str, names: Sequence[str]) -> None:
        self._spelling = _spelt(frame_id) + _COUNT.pack(len(names)) + b"".join(map(_spelt, names))

    def message(self, stamp: int, position: bytes, effort: bytes = b"") -> bytes:
        """`stamp` is in ns, and the arrays are doubles."""
        data = _LITTLE_ENDIAN + b"\0\0" + _STAMP.pack(*divmod(stamp, _BILLION)) + self._spelling
        for doubles in (position, b"", effort):
            data += _COUNT.pack(len(doubles) // 8)
            if doubles:
                data += bytes(_padding(len(data))) + doubles
        return data


class JointReader:
    """Reads one of the arrays, and the names only when they change.

    A damaged message raises ValueError or struct.error.
    """

    def __init__(self, array: int) -> None:
        self.frame_id = ""  # Of the latest message, as are the names.
        self.names: tuple[str, ...] = ()
        self._arrays = range(array + 1)
        self._spelling = b""

    def values(self, data: bytes) -> bytes:
        """The array, as doubles."""
        if not (self._spelling and data.startswith(self._spelling, STAMP.stop)):
            self._read_names(data)
        end = STAMP.stop + len(self._spelling)
        for _ in self._arrays:
            (count,) = _COUNT.unpack_from(data, end)
            start = end + 4 + (_padding(end + 4) if count else 0)
            end = start + 8 * count
        return _whole(data, start, end)

    def _read_names(self, data: bytes) -> None:
        frame_id, at = _string(data, STAMP.stop)
        (count,), at, names = _COUNT.unpack_from(data, at), at + 4, []
        for _ in range(count):
            name, at = _string(data, at)
            names.append(name)
        self.frame_id, self.names, self._spelling = frame_id, tuple(names), data[STAMP.stop : at]


def stamp_of(data: bytes) -> int:
    """The stamp in ns of a message with a header."""
    seconds, nanoseconds = _STAMP.unpack(data[STAMP].ljust(_STAMP.size, b"\0"))
    return int(min(seconds * _BILLION + nanoseconds, 2**31 * _BILLION - 1))


def point(data: bytes) -> bytes:
    """A PointStamped's x, y and z, as doubles."""
    _, at = _string(data, STAMP.stop)
    at += _padding(at)
    return _whole(data, at, at + 24)


def _padding(at: int) -> int:
    """Bytes up to the next place for a double. Alignment counts from the fifth byte."""
    return (4 - at) % 8


def _spelt(text: str) -> bytes:
    letters = text.encode() + b"\0"
    return _COUNT.pack(len(letters)) + letters + bytes(-len(letters) % 4)


def _string(data: bytes, at: int) -> tuple[str, int]:
    """The text, and the next place at which a count could stand."""
    start = at + 4
    end = start + _COUNT.unpack_from(_whole(data, at, start))[0]
    return _whole(data, start, end)[:-1].decode(), end + -end % 4


def _whole(data: bytes, start: int, end: int) -> bytes:
    if end > len(data) or not data.startswith(_LITTLE_ENDIAN):
        raise ValueError("cut short, or not little-endian CDR")
    return data[start:end]
