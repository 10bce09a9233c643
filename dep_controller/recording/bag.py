"""The messages in a recording of ours or of `ros2 bag record`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from dep_controller.errors import DepError

MAX_RECORD_BYTES = 256 * 1024 * 1024


class Topic(NamedTuple):
    """One topic of a recording."""

    name: str
    type: str
    definition: str  # Empty if the recording has none.


class Bag:
    """An .mcap or .db3 file, or a folder that `ros2 bag record` made. Use it inside `blame`."""

    def __init__(self, path: Path) -> None:
        path.stat()
        self._path = path
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self.problem = ""  # What could not be read.

    def messages(self) -> Iterator[tuple[Topic, int, bytes]]:
        """Each message's topic, time of arrival in ns and bytes, as far as they can be read."""
        count = 0
        try:
            for count, message in enumerate(self._messages(), 1):  # noqa: B007
                yield message
        except (OSError, DepError):
            raise
        except Exception as error:  # The parsers and decompressors share no class of error.
            self.problem = f"cut short or damaged; the first {count:,} messages were read"
            if not count:
                raise DepError(f"cannot be read as a recording: {error}") from error

    def decode(self, topic: Topic, data: bytes) -> Any:
        """A message's fields, or None if it is damaged or its type is unknown."""
        try:
            if topic.type not in self._types.fielddefs:
                if not topic.definition:
                    return None
                found = get_types_from_msg(topic.definition, topic.type)
                self._types.register({k: found[k] for k in found.keys() - self._types.fielddefs})
            return self._types.deserialize_cdr(data, topic.type)
        except Exception:  # noqa: BLE001 - as above
            self.problem = f"the messages on {topic.name} that cannot be decoded are left out"
            return None

    def _messages(self) -> Iterator[tuple[Topic, int, bytes]]:
        path = self._path
        # rosbags wants the end of each file and a metadata.yaml; a killed recorder leaves neither.
        parts = list(path.glob("*.mcap")) if path.is_dir() else [path]
        if parts and path.suffix != ".db3" and not _compressed_by_rosbag2(path):
            for part in sorted(parts, key=_part_number) if len(parts) > 1 else parts:
                yield from _stream(part)
            return
        if path.is_dir() and not (path / "metadata.yaml").exists():
            raise DepError("the folder holds no recording")
        with Reader(path) as reader:
            for source, time, data in reader.messages():
                text = source.msgdef.data if source.msgdef.format.name == "MSG" else ""
                yield Topic(source.topic, source.msgtype, text), time, data


def _part_number(path: Path) -> int:
    """rosbag2 splits a recording into NAME_0.mcap, NAME_1.mcap and so on."""
    match = re.search(r"_([0-9]+)$", path.stem)
    if match is None:
        raise DepError("is no folder of `ros2 bag record`; name one of the files in it")
    return int(match[1])


def _compressed_by_rosbag2(folder: Path) -> bool:
    metadata = folder / "metadata.yaml"
    return metadata.is_file() and b"compression_format: zstd" in metadata.read_bytes()


def _stream(path: Path) -> Iterator[tuple[Topic, int, bytes]]:
    schemas: dict[int, Schema] = {}
    topics: dict[int, Topic] = {}
    if not path.is_file():
        raise DepError("not a regular file")
    with path.open("rb") as file:
        if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
            raise DepError("not a recording; give an .mcap or .db3 file, or a bag's folder")
        file.seek(0)
        reader = StreamReader(file, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES)
        for record in reader.records:
            if isinstance(record, Message):
                if record.channel_id in topics:
                    yield topics[record.channel_id], record.log_time, record.data
            elif isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel) and record.schema_id:
                schema = schemas[record.schema_id]
                text = schema.data.decode() if schema.encoding == "ros2msg" else ""
                topics[record.id] = Topic(record.topic, schema.name, text)
