"""The arm file: an arm's muscles, their scales and their limits."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec

from dep_controller.arm.hardware import Board, Hardware
from dep_controller.errors import DepError, unknown
from dep_controller.files import blame, full_path
from dep_controller.muscles import MuscleNames, Scaling, check_distinct
from dep_controller.schema import Record, about, convert

MAX_BOARDS = 16  # More would not fit one bus.
DEFAULT_MUSCLES = (*(f"shoulder_{i}" for i in range(1, 8)), "elbow_flexor", "elbow_extensor")

Stiffness = Annotated[float, msgspec.Meta(ge=100, le=1e6)]


class Limits(Record, frozen=True):
    """What the guard enforces."""

    travel: Annotated[
        float, about("No target lies further from the central pose, for any reason, m.", 1e-4, 10)
    ] = 0.065
    speed: Annotated[float, about("No target moves faster, m/s.", 1e-4, 10)] = 0.16
    min_tension: Annotated[
        float, about("The tension floor: below it a winch reels in, N.", 2, 1e4)
    ] = 23.0
    max_tension: Annotated[
        float, about("Above it a winch pays out; a bracing arm pulls this hard, N.", 4, 1e5)
    ] = 210.0
    reserve: Annotated[
        float, about("While the arm is enabled, every muscle is this much tauter, N.", 0, 1e4)
    ] = 0.0
    overload: Annotated[float, about("Half a second above this tension is a fault, N.", 4, 1e5)] = (
        276.0
    )
    lookahead: Annotated[
        float, about("How long a winch takes to follow its target, latency included, s.", 0, 0.5)
    ] = 0.1
    take_up: Annotated[float, about("The most slack that a holding muscle reels in, m.", 0, 1)] = (
        0.012
    )

    def __post_init__(self) -> None:
        if not self.min_tension < self.max_tension <= self.overload:
            raise DepError("min_tension, max_tension and overload must rise in this order")
        if self.min_tension + self.reserve >= self.max_tension:
            raise DepError("min_tension and reserve together must stay below max_tension")


class ArmFile(Record, frozen=True):
    """An arm. The defaults describe the simulated one."""

    format: Annotated[Literal[1], about("The version of this file's format.")] = 1
    muscles: Annotated[MuscleNames, about("The names used in messages and snapshots.")] = (
        DEFAULT_MUSCLES
    )
    stiffness: Annotated[
        Stiffness | dict[str, Stiffness],
        about("N/m at the tendon: one value for all muscles, or one for each by name."),
    ] = 8000.0
    calibration: Annotated[str, about("A label for the calibration. Snapshots remember it.")] = (
        "nominal"
    )
    scaling: Scaling = Scaling()
    limits: Limits = Limits()
    hardware: Annotated[Hardware | None, about("Only for a physical arm.")] = None

    def __post_init__(self) -> None:
        check_distinct(self.muscles)
        if isinstance(self.stiffness, dict):
            self._check_one_each("stiffness", self.stiffness)
        if self.scaling.travel > self.limits.travel:
            raise DepError(
                f"scaling.travel ({self.scaling.travel:g} m) exceeds "
                f"limits.travel ({self.limits.travel:g} m)"
            )
        if self.hardware is not None:
            if len(self.muscles) > MAX_BOARDS:
                raise DepError(f"muscles: one bus carries at most {MAX_BOARDS} boards")
            if self.hardware.boards:
                self._check_one_each("hardware.boards", self.hardware.boards)

    def _check_one_each(self, place: str, by_muscle: Mapping[str, object]) -> None:
        for name in by_muscle.keys() - set(self.muscles):
            raise unknown(f"muscle under {place}", name, self.muscles)
        for name in set(self.muscles) - by_muscle.keys():
            raise DepError(f"{place}: no value for {name!r}")

    @classmethod
    def load(cls, path: str | Path | None, *, physical: bool = False) -> Self:
        """Read an arm file; no path means the default arm. `physical` implies `hardware`."""
        if not path:
            return cls.from_data({}, physical=physical)
        from dep_controller.yaml_files import read_yaml

        with blame(path):
            data = read_yaml(full_path(path), words=["calibration"])
            if data is None:
                raise DepError("the file is empty")
            return cls.from_data(data, physical=physical)

    @classmethod
    def from_data(cls, data: Any, *, physical: bool = False) -> Self:
        """Check plain data. With `hardware`, limits that are not given suit its winches."""
        if not isinstance(data, dict) or not (physical or "hardware" in data):
            return convert(data, cls)
        section = {} if data.get("hardware") is None else data["hardware"]
        if isinstance(section, dict) and isinstance(boards := section.get("boards"), dict):
            for muscle, board in boards.items():  # msgspec would not name the muscle.
                with blame(f"hardware.boards.{muscle}"):
                    convert(board, Board)
        data = data | {"hardware": section}
        suited, given = convert(data, cls).winches.limits, data.get("limits", {})
        arm = convert(data | {"limits": suited | {"reserve": 0.0} | given}, cls)
        if "reserve" in given:
            return arm
        # It must leave most of the tension's range and of the travel to the controller.
        limits = arm.limits
        room = (limits.max_tension - limits.min_tension, limits.travel * min(arm.stiffnesses))
        limits = msgspec.structs.replace(limits, reserve=min(suited["reserve"], min(room) / 3))
        return msgspec.structs.replace(arm, limits=limits)

    @property
    def winches(self) -> Hardware:
        """The `hardware` section, or its defaults."""
        return self.hardware or Hardware()

    @property
    def boards(self) -> dict[str, Board]:
        """Each muscle's board, in the order of `muscles`."""
        given = self.winches.boards
        return {name: given.get(name) or Board(node) for node, name in enumerate(self.muscles, 1)}

    def with_boards(self, changes: Mapping[str, Mapping[str, Any]]) -> Self:
        """A copy in which some boards have other settings."""
        replace = msgspec.structs.replace
        boards = {name: replace(old, **changes.get(name, {})) for name, old in self.boards.items()}
        return replace(self, hardware=replace(self.winches, boards=boards))

    @property
    def stiffnesses(self) -> list[float]:
        """Each muscle's stiffness, in the order of `muscles`."""
        given = self.stiffness
        return [given[name] if isinstance(given, dict) else given for name in self.muscles]

    @property
    def fingerprint(self) -> str:
        """Equal for two files only if a controller would treat them alike."""
        shared = (self.muscles, self.scaling, self.calibration)
        return hashlib.sha256(msgspec.json.encode(shared)).hexdigest()[:12]
