"""The arm file: an arm's muscles, their scales and their limits."""

import hashlib
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec

from dep_controller.errors import DepError, unknown
from dep_controller.files import blame, read_yaml
from dep_controller.schema import Record, about, convert

MAX_MUSCLES = 1000
DEFAULT_MUSCLES = (*(f"shoulder_{i}" for i in range(1, 8)), "elbow_flexor", "elbow_extensor")

MuscleName = Annotated[str, msgspec.Meta(pattern=r"\A[^\s\x00-\x1f]+\Z", max_length=100)]
MuscleNames = Annotated[tuple[MuscleName, ...], msgspec.Meta(min_length=1, max_length=MAX_MUSCLES)]
Stiffness = Annotated[float, msgspec.Meta(ge=100, le=1e6)]


def check_distinct(muscles: tuple[str, ...]) -> None:
    """Refuse a list of muscles in which a name stands twice."""
    name, count = Counter(muscles).most_common(1)[0]
    if count > 1:
        raise DepError(f"muscles: {name!r} is listed {count} times")


class Scaling(Record, frozen=True):
    """From SI units to the rule's: l = length / travel, f = (tension - pretension) / force."""

    travel: Annotated[
        float, about("The length at l = 1, m. The controller asks for no more.", 1e-4, 10)
    ] = 0.022
    force: Annotated[float, about("The rise in tension that raises f by 1, N.", 0.01, 1e5)] = 276.0
    pretension: Annotated[float, about("The tension at f = 0, N.", 0, 1e4)] = 27.6


class Limits(Record, frozen=True):
    """What the guard enforces."""

    travel: Annotated[
        float, about("No target lies further from the central pose, for any reason, m.", 1e-4, 10)
    ] = 0.045
    speed: Annotated[float, about("No target moves faster, m/s.", 1e-4, 10)] = 0.16
    min_tension: Annotated[
        float, about("The tension floor: below it a winch reels in, N.", 2, 1e4)
    ] = 12.0
    max_tension: Annotated[float, about("Above it a winch pays out, N.", 4, 1e5)] = 200.0
    overload: Annotated[
        float, about("Half a second above this tension is a fault, N.", 4, 1e5)
    ] = 276.0
    lookahead: Annotated[
        float, about("How long a winch takes to follow its target, latency included, s.", 0, 0.5)
    ] = 0.06
    take_up: Annotated[
        float, about("The most slack that a holding muscle reels in, m.", 0, 1)
    ] = 0.012

    def __post_init__(self) -> None:
        if not self.min_tension < self.max_tension <= self.overload:
            raise DepError("min_tension, max_tension and overload must rise in this order")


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
    calibration: Annotated[
        str, about("A label for the calibration. Snapshots remember it.")
    ] = "nominal"
    scaling: Scaling = Scaling()
    limits: Limits = Limits()

    def __post_init__(self) -> None:
        check_distinct(self.muscles)
        if isinstance(self.stiffness, dict):
            for name in self.stiffness.keys() - set(self.muscles):
                raise unknown("muscle under stiffness", name, self.muscles)
            for name in set(self.muscles) - self.stiffness.keys():
                raise DepError(f"stiffness: no value for {name!r}")
        if self.scaling.travel > self.limits.travel:
            raise DepError(
                f"scaling.travel ({self.scaling.travel:g} m) exceeds "
                f"limits.travel ({self.limits.travel:g} m)"
            )

    @classmethod
    def load(cls, path: str | Path | None) -> Self:
        """Read an arm file; no path means the default arm."""
        if not path:
            return cls()
        with blame(path):
            data = read_yaml(Path(path))
            if data is None:
                raise DepError("the file is empty")
            return convert(data, cls)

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
