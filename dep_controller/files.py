"""Reading the files that users bring, and writing the ones they keep."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dep_controller.errors import DepError

MAX_YAML_BYTES = 128 * 1024
MAX_YAML_DEPTH = 16


@contextmanager
def blame(source: object) -> Iterator[None]:
    """Name `source`, usually a file, in any refusal or system error raised inside."""
    try:
        yield
    except OSError as error:
        raise DepError(f"{source}: {error.strerror or error}") from error
    except DepError as error:
        raise DepError(f"{source}: {error}") from error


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


def read_yaml(path: Path) -> Any:
    """The plain data in a YAML file. Call it inside `blame`."""
    return parse_yaml(read_text(path, MAX_YAML_BYTES))


def parse_yaml(text: str) -> Any:
    """The plain data in YAML text."""
    from ruamel import yaml

    if len(text) > MAX_YAML_BYTES:
        raise DepError(f"has {len(text):,} characters; the limit is {MAX_YAML_BYTES:,}")
    try:
        depth = 0
        for event in yaml.YAML(typ="safe", pure=True).parse(text):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            line = event.start_mark.line + 1
            if depth > MAX_YAML_DEPTH:
                raise DepError(f"line {line}: nested more than {MAX_YAML_DEPTH} deep")
            if isinstance(event, yaml.AliasEvent):  # A few of them can expand without bound.
                raise DepError(f"line {line}: aliases (*{event.anchor}) are not supported")
        return yaml.YAML(typ="safe", pure=True).load(text)
    except yaml.error.MarkedYAMLError as error:
        raise DepError(f"line {error.problem_mark.line + 1}: {error.problem}") from error
    except DepError:
        raise
    except (yaml.error.YAMLError, ValueError, TypeError, KeyError) as error:
        raise DepError(f"not valid YAML: {' '.join(str(error).split())}") from error


def write_durably(path: Path, content: bytes, *, overwrite: bool) -> None:
    """Write so that a crash at any moment leaves the old file or the new one, whole.

    Raises FileExistsError if the file exists and `overwrite` is false.
    """
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        # A link fails if the name is taken, where a check before a rename could be overtaken.
        (os.replace if overwrite else os.link)(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
