"""A sequence of modes: as a user writes it, and ready to play with its snapshots inside."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from dep_controller.errors import DepError, unknown
from dep_controller.files import blame
from dep_controller.rule.settings import MAX_TRANSITION
from dep_controller.schema import Record, about, convert
from dep_controller.snapshots.compose import blend, varied
from dep_controller.snapshots.packed import pack, unpack
from dep_controller.snapshots.snapshot import Snapshot
from dep_controller.snapshots.store import Store
from dep_controller.yaml_files import parse_yaml

MAX_STEPS = 50  # The controller reads them all between two of its cycles.
MAX_PARTS = 20  # of a blend

Weight = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class Phase(Record, frozen=True):
    """A moment in each cycle of the motion."""

    muscle: str
    phase: Annotated[
        float, about("Cycles since the muscle lengthened through the middle of its stroke.", 0, 1)
    ] = 0.0


class Step(Record, frozen=True):
    """One mode, and how to get there."""

    snapshot: str | None = None
    blend: Annotated[dict[str, Weight], msgspec.Meta(max_length=MAX_PARTS)] = {}  # noqa: RUF012
    seconds: Annotated[float, about("From this switch to the next step, s.", 0.1, 86400)] | None = (
        None
    )
    transition: Annotated[float, about("To blend in over, s.", 0, MAX_TRANSITION)] = 1.0
    amplitude: Annotated[float, about("Times the snapshot's own.", 0.05, 20)] = 1.0
    tempo: Annotated[float, about("Times the snapshot's own.", 0.25, 4)] = 1.0
    at: Phase | None = None

    def __post_init__(self) -> None:
        if (self.snapshot is None) == (not self.blend):
            raise DepError("give either a snapshot or a blend")
        if self.blend and not any(self.blend.values()):
            raise DepError("a blend needs a weight above 0")
        if self.seconds is not None and self.seconds < self.transition:
            raise DepError(f"seconds must be at least the transition, {self.transition:g} s")

    @classmethod
    def of(cls, names: Collection[str], weights: Collection[float], **more: Any) -> "Step":
        """A checked step from the lists of a request. With no weights, all count the same."""
        if len(weights) not in (0, len(names)):
            raise DepError(f"{len(names)} names came with {len(weights)} weights")
        if len(set(names)) < len(names):
            raise DepError("a snapshot is named twice")
        parts = dict(zip(names, weights or [1.0] * len(names), strict=True))
        return convert({"blend": parts, **more}, cls)

    @property
    def weights(self) -> dict[str, float]:
        """The snapshots that it is made of."""
        return self.blend if self.snapshot is None else {self.snapshot: 1.0}

    @property
    def name(self) -> str:
        """What the status calls it."""
        return " + ".join(self.weights)

    def check_muscle(self, muscles: tuple[str, ...]) -> None:
        """Refuse to wait for the phase of a muscle that the arm lacks."""
        if self.at and self.at.muscle not in muscles:
            raise unknown("muscle", self.at.muscle, muscles)

    def mode(self, load: Callable[[str], Snapshot]) -> Snapshot:
        """Load and compose."""
        weights = self.weights
        mixed = blend({name: load(name) for name in weights}, weights)
        return varied(mixed, self.amplitude, self.tempo)


class Sequence(Record, frozen=True):
    """The file. When it is over, its last mode goes on."""

    steps: Annotated[list[Step], msgspec.Meta(min_length=1, max_length=MAX_STEPS)]
    repeat: Annotated[int, about("How often the steps are played in all.", 1, 1_000_000)] = 1
    format: Literal[1] = 1

    def __post_init__(self) -> None:
        for index, step in enumerate(self.steps if self.repeat > 1 else self.steps[:-1]):
            if step.seconds is None:
                raise DepError(f"steps[{index}]: missing seconds, since another step follows")

    @classmethod
    def from_yaml(cls, text: str) -> "Sequence":
        """Parse and check the text of a file."""
        if (data := parse_yaml(text, words=["snapshot", "blend", "muscle"])) is None:
            raise DepError("the sequence is empty")
        return convert(data, cls)

    def load(self, store: Store) -> "Score":
        """Read every snapshot now, so that nothing can be missing halfway through."""
        modes, load = [], cache(store.load)
        for index, step in enumerate(self.steps):
            with blame(f"steps[{index}]"):
                modes.append(step.mode(load))
                modes[-1].for_muscles(modes[0].muscles)
                step.check_muscle(modes[0].muscles)
        return Score(self, modes)


class Score(NamedTuple):
    """A sequence with the mode of each step."""

    sequence: Sequence
    modes: list[Snapshot]

    def to_text(self) -> tuple[str, list[str]]:
        """For the way from the snapshot service to the controller."""
        return msgspec.json.encode(self.sequence).decode(), list(map(pack, self.modes))

    @classmethod
    def from_text(cls, sequence: str, modes: list[str]) -> "Score":
        """The inverse of `to_text`."""
        try:
            checked = convert(msgspec.json.decode(sequence), Sequence)
        except (msgspec.DecodeError, RecursionError) as error:
            raise DepError(f"damaged: {error}") from error
        if len(modes) != len(checked.steps):
            raise DepError(f"{len(checked.steps)} steps came with {len(modes)} modes")
        return cls(checked, list(map(unpack, modes)))
