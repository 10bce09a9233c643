"""The messages in a recording of ours or of `ros2 bag record`, in bounded memory."""

import io
import re
import stat
import struct
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, Schema
from mcap.writer import MCAP0_MAGIC
from rosbags.rosbag2 import Reader

from dep_controller.errors import DepError

MAX_RECORD_BYTES = 256 * 2**20  # of a message or a chunk of them, once unpacked
MAX_UNPACKED_DATABASE = 16 * 2**30  # bytes; SQLite needs it on the disk.
_MAX_DECLARATION = 2**16  # bytes; the topics that are drawn need far fewer.
_PART = re.compile(r"(.*?)(?:_([0-9]+))?\.(?:mcap|db3)(?:\.zstd)?", re.DOTALL)
_RECORD, _MESSAGE = struct.Struct("<BQ"), struct.Struct("<H4xq8x")


class Topic(NamedTuple):
    """One topic of a recording."""

    name: str
    type: str
    definition: str  # Empty if the recording has none.


Message = tuple[Topic, int, bytes]  # With its time of arrival in ns.


class Bag:
    """An .mcap or .db3 file, or a folder that `ros2 bag record` made. Use it inside `blame`."""

    def __init__(self, path: Path) -> None:
        self._files = _parts(path) if path.is_dir() else [path]
        if not all(stat.S_ISREG(file.stat().st_mode) for file in self._files):
            raise DepError("not a regular file")
        self.problem = ""  # What could not be read.

    def messages(self) -> Iterator[Message]:
        """All messages, as far as they can be read."""
        count = 0
        try:
            for file in self._files:
                for topic, arrival, data in _read(file):
                    packed = data.startswith(zstandard.FRAME_HEADER)  # CDR starts with a zero.
                    yield topic, arrival, _unpack(data, "zstd") if packed else data
                    count += 1
        except (OSError, DepError):
            raise
        except Exception as error:  # The parsers and decompressors share no class of error.
            self.problem = f"cut short or damaged; the first {count:,} messages were read"
            if not count:
                raise DepError(f"cannot be read as a recording: {error}") from error


def _parts(folder: Path) -> list[Path]:
    """NAME_0.mcap, NAME_1.mcap and so on. A killed recorder leaves no metadata.yaml to ask."""
    names = sorted((file.name for file in folder.iterdir()), reverse=True)
    # Beside a file that is still being compressed, the plain one counts.
    parts = {found.groups(""): folder / name for name in names if (found := _PART.fullmatch(name))}
    if not parts:
        raise DepError("the folder holds no recording")
    if len(parts) > 1 and (len({stem for stem, _ in parts}) > 1 or not all(n for _, n in parts)):
        raise DepError("is no folder of `ros2 bag record`; name one of the files in it")
    return [parts[key] for key in sorted(parts, key=lambda key: int(key[1] or 0))]


def _read(path: Path) -> Iterator[Message]:
    if path.suffix == ".db3":
        return _read_database(path)
    return _read_packed_database(path) if path.name.endswith(".db3.zstd") else _read_mcap(path)


def _read_database(path: Path) -> Iterator[Message]:
    with Reader(path) as reader:
        for source, time, data in reader.messages():
            text = source.msgdef.data if source.msgdef.format.name == "MSG" else ""
            topic = Topic(str(source.topic), str(source.msgtype), text[:_MAX_DECLARATION])
            yield topic, int(time), data


def _read_packed_database(path: Path) -> Iterator[Message]:
    with zstandard.open(path) as packed, tempfile.NamedTemporaryFile(suffix=".db3") as plain:
        while block := packed.read(2**20):
            if plain.tell() >= MAX_UNPACKED_DATABASE:
                raise DepError(f"unpacks to more than {MAX_UNPACKED_DATABASE:,} bytes")
            plain.write(block)
        plain.flush()
        yield from _read_database(Path(plain.name))


def _read_mcap(path: Path) -> Iterator[Message]:
    """The libraries' readers need the end of the file, or unpack a chunk whatever its size."""
    schemas: dict[int, Schema] = {}
    topics: dict[int, Topic] = {}

    def messages_in(records: Iterator[tuple[int, bytes]]) -> Iterator[Message]:
        for opcode, body in records:
            if opcode == Opcode.MESSAGE:
                channel_id, arrival = _MESSAGE.unpack_from(body)
                if channel_id in topics:
                    yield topics[channel_id], arrival, body[_MESSAGE.size :]
            elif opcode == Opcode.SCHEMA and len(body) <= _MAX_DECLARATION:
                schema = Schema.read(_fields(body))
                schemas[schema.id] = schema
            elif opcode == Opcode.CHANNEL and len(body) <= _MAX_DECLARATION:
                channel = Channel.read(_fields(body))
                if kind := schemas.get(channel.schema_id):
                    text = kind.data.decode() if kind.encoding == "ros2msg" else ""
                    topics[channel.id] = Topic(channel.topic, kind.name, text)

    with zstandard.open(path) if path.suffix == ".zstd" else path.open("rb") as file:
        if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
            raise DepError("not a recording; give an .mcap or .db3 file, or a bag's folder")
        for opcode, body in _records(file):
            if opcode == Opcode.FOOTER:
                return
            inner = _chunk_records(body) if opcode == Opcode.CHUNK else iter([(opcode, body)])
            yield from messages_in(inner)
    raise EOFError("the file ends early")


def _records(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    while head := stream.read(_RECORD.size):
        opcode, length = _RECORD.unpack(head)
        if not opcode:  # As in the blocks that a power failure left unwritten.
            raise ValueError("a record has no kind")
        if length > MAX_RECORD_BYTES:
            raise ValueError(f"a record has {length:,} bytes; the limit is {MAX_RECORD_BYTES:,}")
        if len(body := stream.read(length)) < length:
            raise EOFError("the file ends early")
        yield opcode, body


def _chunk_records(body: bytes) -> Iterator[tuple[int, bytes]]:
    chunk = Chunk.read(_fields(body))
    data = _unpack(chunk.data, chunk.compression) if chunk.compression else chunk.data
    if chunk.uncompressed_crc not in (0, zlib.crc32(data)) or len(data) != chunk.uncompressed_size:
        raise ValueError("a chunk fails its checksum")
    return _records(io.BytesIO(data))


def _unpack(data: bytes, compression: str) -> bytes:
    if compression not in ("zstd", "lz4"):
        raise ValueError(f"unknown compression {compression[:20]!r}")
    stream = (zstandard.open if compression == "zstd" else lz4.frame.open)(io.BytesIO(data))
    unpacked = io.BytesIO()
    while block := stream.read(2**17):
        unpacked.write(block)
        if unpacked.tell() > MAX_RECORD_BYTES:
            raise DepError(f"a record unpacks to more than {MAX_RECORD_BYTES:,} bytes")
    return unpacked.getvalue()


def _fields(body: bytes) -> ReadDataStream:
    return ReadDataStream(io.BytesIO(body))
