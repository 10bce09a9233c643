"""The snapshot file, NAME.json. Needs no NumPy, so that listing a folder is quick."""

import re
from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec

from dep_controller.errors import DepError
from dep_controller.files import blame
from dep_controller.muscles import MAX_MUSCLES, MuscleNames, Scaling, check_distinct
from dep_controller.rule.settings import Settings
from dep_controller.schema import Record, about, convert, explain

FORMAT = 1
MAX_BYTES = 128 * 1024 * 1024  # Enough for the most muscles that an arm file may list.
# Two matrices of two halves, with room for the rest. Tiny values would fill gigabytes otherwise.
MAX_VALUES = 4 * MAX_MUSCLES**2 + 200_000
MAX_NOTE = 10_000  # characters
LARGEST = {"C": 1e100, "weights": 1000.0}  # entry of each matrix

R = TypeVar("R", bound=msgspec.Struct)
H = TypeVar("H", bound="Header")


class Header(Record, frozen=True):
    """What a snapshot holds beside its matrices. docs/snapshots.md describes the fields."""

    format: int
    created: datetime
    note: Annotated[str, msgspec.Meta(max_length=MAX_NOTE)]
    muscles: MuscleNames
    calibration: str
    # Plain mappings, so that a missing entry is noticed and not filled with today's default.
    settings: dict[str, Any]
    scaling: dict[str, Any]


class SnapshotFile(Header, frozen=True):
    """What a snapshot file holds."""

    C: list[list[Annotated[float, about("", -LARGEST["C"], LARGEST["C"])]]]
    weights: list[list[Annotated[float, about("", -LARGEST["weights"], LARGEST["weights"])]]]


class _Version(msgspec.Struct):
    format: int


def decode(text: str) -> tuple[SnapshotFile, Settings, Scaling]:
    """Parse and check the text of a snapshot file."""
    file = parse(text, SnapshotFile)
    settings, scaling, (rows, columns) = check_header(file)
    for name, matrix in (("C", file.C), ("weights", file.weights)):
        if len(matrix) != rows:
            raise DepError(f"{name} has {len(matrix)} rows for {rows} muscles")
        for index, row in enumerate(matrix):
            if len(row) != columns:
                raise DepError(f"{name}[{index}] has {len(row)} entries, not {columns}")
    return file, settings, scaling


def check_header(header: Header) -> tuple[Settings, Scaling, tuple[int, int]]:
    """Its settings and scaling, and the shape that they ask of the matrices."""
    check_distinct(header.muscles)
    with blame("settings"):
        settings = _complete(header.settings, Settings)
    with blame("scaling"):
        scaling = _complete(header.scaling, Scaling)
    rows = len(header.muscles)
    return settings, scaling, (rows, 2 * rows if settings.delay else rows)


def parse(text: str, kind: type[H]) -> H:
    """JSON of this release's format, with each field of its declared type."""
    if len(text) > MAX_VALUES and sum(map(text.count, ",[{")) > MAX_VALUES:
        raise DepError(f"has more values than a snapshot of {MAX_MUSCLES} muscles")
    try:
        try:
            file = msgspec.json.decode(text, type=kind, strict=False)
        except msgspec.ValidationError:  # A later format may differ in anything but this.
            _check_version(msgspec.json.decode(text, type=_Version, strict=False).format)
            raise
    except msgspec.ValidationError as error:
        raise explain(error, kind) from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise DepError(f"damaged: {_with_line(str(error), text)}") from error
    _check_version(file.format)
    return file


def _with_line(problem: str, text: str) -> str:
    def line(place: re.Match[str]) -> str:
        return "(line {})".format(text.encode().count(b"\n", 0, int(place[1])) + 1)

    return re.sub(r"\(byte (\d+)\)", line, problem)


def _check_version(version: int) -> None:
    if version != FORMAT:
        raise DepError(f"has format {version}, and this release reads format {FORMAT}")


def _complete(values: dict[str, Any], record: type[R]) -> R:
    checked = convert(values, record)
    if missing := [name for name in record.__struct_fields__ if name not in values]:
        raise DepError(f"missing {', '.join(missing)}")
    return checked
