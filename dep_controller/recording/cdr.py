"""Recorded messages, from their bytes. A damaged one may raise any exception."""

import struct
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from dep_controller.recording.bag import Topic

POSITION, EFFORT = 0, 2  # A JointState's arrays, in their order.
STAMP = slice(4, 12)  # In a message with a header: int32 seconds, then uint32 nanoseconds.
_LITTLE_ENDIAN = b"\0\1"
_count = struct.Struct("<I").unpack_from


class Decoder:
    """For any type that is standard, or that the recording defines."""

    def __init__(self) -> None:
        self._types = get_typestore(Stores.ROS2_JAZZY)

    def decode(self, topic: Topic, data: bytes) -> Any:
        """A message's fields, or None if its type is unknown."""
        if topic.type not in self._types.fielddefs:
            if not topic.definition:
                return None
            # rosbags turns a definition into code, so it gets no more than names of fields.
            _, fields = get_types_from_msg(topic.definition, topic.type)[topic.type]
            if any(kind[0] == Nodetype.ARRAY for _, kind in fields):
                raise ValueError("none of our types has an array of fixed size")
            self._types.register({topic.type: ([], fields)})
        return self._types.deserialize_cdr(data, topic.type)


class JointReader:
    """For the JointStates that make up most of a recording: it reads the names only once."""

    def __init__(self, array: int) -> None:
        self.names: tuple[str, ...] = ()  # Of the latest message.
        self._arrays = range(array + 1)
        self._spelling = b""

    def values(self, data: bytes) -> bytes:
        """One of the arrays, as doubles."""
        if not (self._spelling and data.startswith(self._spelling, STAMP.stop)):
            self._read_names(data)
        end = STAMP.stop + len(self._spelling)
        for _ in self._arrays:
            (count,) = _count(data, end)
            start = end + 4 + (-end % 8 if count else 0)  # Alignment counts from the fifth byte.
            end = start + 8 * count
        return _whole(data, start, end)

    def _read_names(self, data: bytes) -> None:
        _, at = _string(data, STAMP.stop)
        (count,), at, names = _count(data, at), at + 4, []
        for _ in range(count):
            name, at = _string(data, at)
            names.append(name)
        self.names, self._spelling = tuple(names), data[STAMP.stop : at]


def point(data: bytes) -> bytes:
    """A PointStamped's x, y and z, as doubles."""
    _, at = _string(data, STAMP.stop)
    at += (4 - at) % 8
    return _whole(data, at, at + 24)


def _string(data: bytes, at: int) -> tuple[str, int]:
    """The text, and the next place at which a count could stand."""
    end = at + 4 + _count(data, at)[0]
    return _whole(data, at + 4, end)[:-1].decode(), end + -end % 4


def _whole(data: bytes, start: int, end: int) -> bytes:
    if end > len(data) or not data.startswith(_LITTLE_ENDIAN):
        raise ValueError("cut short, or not little-endian CDR")
    return data[start:end]
