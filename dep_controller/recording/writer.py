"""Writes an MCAP file that is whole after every flush, so that a kill leaves one that opens."""

import contextlib
import io
import os
from pathlib import Path
from typing import Any, Self

from mcap.data_stream import RecordBuilder
from mcap.records import DataEnd, Footer
from mcap.writer import MCAP0_MAGIC, Writer

from dep_controller.files import blame
from dep_controller.recording.definition import definition, type_name
from dep_controller.recording.destination import check_destination

FORMAT = 1


def _bare_ending() -> bytes:
    """The end of a file that has no index."""
    builder: Any = RecordBuilder()
    DataEnd(0).write(builder)
    Footer(summary_start=0, summary_offset_start=0, summary_crc=0).write(builder)
    return bytes(builder.end() + MCAP0_MAGIC)


_ENDING = _bare_ending()


class _Batches(io.BufferedIOBase):
    """Collects what is written, until `commit` puts all of it on the disk or none."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
        self._committed = 0
        self._batch = bytearray()

    def write(self, data: Any) -> int:
        self._batch += data
        return len(data)

    def tell(self) -> int:
        return self._committed + len(self._batch)

    def commit(self, ending: bytes) -> None:
        """The next batch overwrites `ending`."""
        try:
            self._put(self._batch + ending)
        except OSError:
            with contextlib.suppress(OSError):  # The old ending needs no new space.
                os.ftruncate(self._file, self._committed + len(_ENDING))
                self._put(_ENDING)
            raise
        self._committed, self._batch = self.tell(), bytearray()

    def _put(self, data: bytes | bytearray) -> None:
        done = 0
        while done < len(data):
            done += os.pwrite(self._file, data[done:], self._committed + done)

    def close(self) -> None:
        if not self.closed and hasattr(self, "_file"):
            os.close(self._file)
        super().close()


class RecordingWriter:
    """Raises DepError if the disk takes no more. What was flushed before stays readable."""

    def __init__(self, path: str | Path) -> None:
        self.path = check_destination(path)
        self.count = 0
        self._schemas: dict[Any, int] = {}
        self._channels: dict[str, int] = {}
        self._latest = 0
        with blame(self.path):
            self._batches = _Batches(self.path)
        self._mcap: Any = Writer(self._batches)  # type: ignore[arg-type]
        self._mcap.start(profile="ros2", library="dep_controller")
        self._mcap.add_metadata("dep_controller", {"format": str(FORMAT)})
        self.flush()

    def add(self, topic: str, kind: Any, data: bytes, sent: int, received: int) -> None:
        """Take a serialised message of the class `kind`. The times are in ns."""
        if topic not in self._channels:
            if kind not in self._schemas:
                text = definition(kind).encode()
                self._schemas[kind] = self._mcap.register_schema(type_name(kind), "ros2msg", text)
            self._channels[topic] = self._mcap.register_channel(
                topic, "cdr", self._schemas[kind], {"offered_qos_profiles": ""}
            )
        # Without an index readers rely on the order, and the wall clock may be set back.
        self._latest = max(received, self._latest + 1)
        self._mcap.add_message(self._channels[topic], self._latest, data, sent)
        self.count += 1

    def flush(self) -> None:
        """Put all messages so far on the disk."""
        self._mcap.flush()
        self._commit(_ENDING)

    def close(self) -> None:
        """Add the index."""
        if not self._batches.closed:
            self.flush()  # By itself, since there may be room for it and none for the index.
            self._mcap.finish()
            self._commit(b"")
            self._batches.close()

    def _commit(self, ending: bytes) -> None:
        with blame(self.path):
            try:
                self._batches.commit(ending)
            except OSError:
                self._batches.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
