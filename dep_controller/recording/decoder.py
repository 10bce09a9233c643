"""Recorded messages from their bytes, with no ROS. A damaged one may raise any exception."""

from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from dep_controller.recording.bag import Topic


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
