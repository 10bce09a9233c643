"""A folder of snapshots."""

import itertools
import os
import re
import time
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import platformdirs

from dep_controller.errors import DepError, unknown
from dep_controller.files import blame, full_path, read_text
from dep_controller.snapshots.format import MAX_BYTES, decode

if TYPE_CHECKING:
    from dep_controller.snapshots.snapshot import Snapshot

MAX_NAME_BYTES = 200
_NAME = re.compile(r"\w([\w .+-]*[\w+-])?")
_SETTLED = 2.0  # s after which a further change must show in a file's coarse time stamp


def _is_name(name: str) -> bool:
    letters = name[:MAX_NAME_BYTES]
    if not letters.isascii():  # Many scripts write their vowels as marks, which \w leaves out.
        letters = "".join("a" if unicodedata.category(c)[0] == "M" else c for c in letters)
    return bool(_NAME.fullmatch(letters)) and len(name.encode(errors="replace")) <= MAX_NAME_BYTES


class Entry(NamedTuple):
    """One line of a listing."""

    name: str
    note: str = ""
    created: str = ""
    problem: str = ""  # Why the file cannot be recalled.


class Store:
    """Snapshots by name. With no folder given, the one in the user's data folder."""

    def __init__(self, folder: str | Path | None = None) -> None:
        default = platformdirs.user_data_path("dep_controller") / "snapshots"
        self.folder = full_path(folder or default)
        with blame(self.folder):
            if self.folder.exists() and not self.folder.is_dir():
                raise DepError("the place for snapshots must be a folder")
        self._listed: dict[object, Entry] = {}

    def path(self, name: str) -> Path:
        """The file for a name. No name leads out of the folder."""
        if not _is_name(name):
            raise DepError(
                f"{name[:MAX_NAME_BYTES]!r} cannot name a snapshot: use letters and digits, with "
                f"spaces or . _ + - between them, up to {MAX_NAME_BYTES} bytes"
            )
        return self.folder / f"{name}.json"

    def save(self, name: str, snapshot: "Snapshot", *, overwrite: bool = False) -> Path:
        """Store a snapshot, and return its file."""
        path = self.path(name)
        with blame(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        snapshot.save(path, overwrite=overwrite)
        return path

    def save_numbered(self, stem: str, snapshot: "Snapshot") -> str:
        """Store a snapshot as the first free one of STEM-01, STEM-02, ..., and return the name."""
        names = (f"{stem}-{number:02}" for number in itertools.count(1))
        name = next(name for name in names if not os.path.lexists(self.path(name)))
        self.save(name, snapshot)
        return name

    def load(self, name: str) -> "Snapshot":
        """Read a snapshot."""
        from dep_controller.snapshots.snapshot import Snapshot

        return Snapshot.load(self._existing(name))

    def delete(self, name: str) -> Path:
        """Remove a snapshot, and return the file that it was."""
        path = self._existing(name)
        with blame(path):
            path.unlink()
        return path

    def names(self) -> list[str]:
        """The names of all snapshots, sorted."""
        with blame(self.folder):
            files = os.listdir(self.folder) if self.folder.exists() else []  # noqa: PTH208 - quicker
        stems = (file.removesuffix(".json") for file in files if file.endswith(".json"))
        return sorted(filter(_is_name, stems))

    def entries(self) -> list[Entry]:
        """All snapshots, the damaged ones included. Unchanged files are not read a second time."""
        listed = {}
        for name in self.names():
            version = self._version(name)
            listed[version] = self._listed.get(version) or self._entry(name)
        self._listed = listed
        return list(listed.values())

    def _version(self, name: str) -> object:
        """Equal to an earlier result only if the file has not changed since."""
        with suppress(OSError):
            status = os.stat(f"{self.folder}/{name}.json")  # noqa: PTH116 - quicker
            if time.time() - status.st_ctime > _SETTLED:
                return name, status.st_ino, status.st_ctime_ns
        return object()

    def _entry(self, name: str) -> Entry:
        try:
            with blame(f"{name}.json"):
                file, _, _ = decode(read_text(self.path(name), MAX_BYTES))
        except DepError as error:
            return Entry(name, problem=str(error))
        return Entry(name, file.note, file.created.isoformat())

    def _existing(self, name: str) -> Path:
        path = self.path(name)
        with blame(self.folder):
            found = path.exists()
        if not found:
            raise DepError(f"{self.folder}: {unknown('snapshot', name, self.names())}")
        return path
