"""Reading the files that users bring, and writing the ones they keep."""

import fcntl
import itertools
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dep_controller.errors import DepError

MAX_YAML_BYTES = 128 * 1024


@contextmanager
def blame(source: object) -> Iterator[None]:
    """Name `source`, usually a file, in any refusal or system error raised inside."""
    try:
        yield
    except OSError as error:
        raise DepError(f"{source}: {error.strerror or error}") from error
    except DepError as error:
        raise DepError(f"{source}: {error}") from error


def full_path(name: str | Path) -> Path:
    """An absolute path. `~` is expanded, since no shell does that in files or after `:=`."""
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 - Path's raises on ~nobody


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a UTF-8 file of at most `max_bytes`. Call it inside `blame`."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise DepError("not a regular file")
    if status.st_size > max_bytes:
        raise DepError(f"has {status.st_size:,} bytes; the limit is {max_bytes:,}")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise DepError(f"byte {error.start} is not UTF-8; save the file as UTF-8") from error


def write_durably(path: Path, content: bytes, *, overwrite: bool) -> None:
    """Write so that a crash at any moment leaves the old file or the new one, whole.

    Raises FileExistsError if the file exists and `overwrite` is false.
    """
    with _draft(path.parent) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        # A link fails if the name is taken, where a check before a rename could be overtaken.
        (os.replace if overwrite else os.link)(draft.name, path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


@contextmanager
def _draft(folder: Path) -> Iterator[BinaryIO]:
    """A new hidden file. It takes the first name not in use, so killed writers leave no pile."""
    for number in itertools.count():
        path = folder / f".dep-{number}.draft"
        with suppress(OSError), path.open("r+b") as abandoned:
            if _take(abandoned):
                path.unlink()  # Never reused: it may be linked to a finished file.
        try:
            file = path.open("xb")
        except FileExistsError:
            continue
        with file:
            if _take(file):
                try:
                    yield file
                finally:
                    if _take(file):
                        path.unlink()
                return


def _take(file: BinaryIO) -> bool:
    """Lock a draft until it is closed. False if another has it, or its name has moved on."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(file.fileno()), os.lstat(file.name))
    except (BlockingIOError, FileNotFoundError):
        return False
