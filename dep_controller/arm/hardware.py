"""The `hardware` section of an arm file: the link, the winches and each muscle's board."""

import math
from typing import Annotated, Literal

import msgspec

from dep_controller.arm.spring import SpringKind
from dep_controller.errors import DepError
from dep_controller.schema import Record, about

# Lower ids belong to joint sensors and the config echo, higher ones follow from the node.
CanId = Annotated[int, msgspec.Meta(ge=0x060, le=0x2FE)]
Sign = Literal[-1, 1]

SPEED_AT_FULL_DUTY = 0.144  # m/s, unloaded
FORCE_AT_FULL_DUTY = 2960.0  # N, stalled
_WORKING_FORCE = 250.0  # N of the stall force that the arm needs without a reserve


class Board(Record, frozen=True):
    """One muscle's board. `dep arm calibrate` measures the signs and the pretension."""

    node: Annotated[int, about("The board's own number. Factory boards all have 0.", 1, 254)]
    reference_id: Annotated[CanId | None, about("CAN id of its targets: 0x10F + node.")] = None
    actual_id: Annotated[
        CanId | None, about("CAN id of its position, and plus 1 of its spring: 0x11E + 2 node.")
    ] = None
    gains_id: Annotated[CanId | None, about("CAN id of its gains: 0x13F + node.")] = None
    encoder: Annotated[Sign | None, about("1 if positive duty raises the encoder count.")] = None
    winding: Annotated[Sign | None, about("1 if positive duty winds the tendon in.")] = None
    spring: Annotated[Sign | None, about("1 if the spring count rises with tension.")] = None
    pretension: Annotated[
        Annotated[float, msgspec.Meta(ge=5, le=120)] | None,
        about("Tension in the central pose, N. Without it, scaling.pretension."),
    ] = None

    def __post_init__(self) -> None:
        if len({sign is None for sign in (self.encoder, self.winding, self.spring)}) > 1:
            raise DepError("give all of encoder, winding and spring, or none")

    @property
    def ids(self) -> tuple[int, int, int]:
        """The reference, actual and gains ids, with the defaults filled in."""
        return (
            self.reference_id or 0x10F + self.node,
            self.actual_id or 0x11E + 2 * self.node,
            self.gains_id or 0x13F + self.node,
        )

    @property
    def calibrated(self) -> bool:
        """Whether its directions are known."""
        return self.encoder is not None


class Hardware(Record, frozen=True):
    """A Myorobotics arm on a CAN bus."""

    port: Annotated[
        str, about("A serial adapter's path, or a SocketCAN interface such as can0.")
    ] = ""
    baud: Annotated[
        int, about("Of a serial adapter. Those with native USB ignore it.", 9600, 12_000_000)
    ] = 2_000_000
    duty: Annotated[
        float, about("The boards' duty limit, %. It is all that bounds force on a board.", 5, 100)
    ] = 25.0
    gain: Annotated[
        float, about("The boards' P gain: 1/4000 of full duty per 1.125 mm of error.", 250, 4000)
    ] = 1000.0
    cycle: Annotated[int, about("The boards' period, in steps of 0.1 ms.", 30, 99)] = 50
    counts_per_turn: Annotated[
        int, about("Encoder counts per turn of the reel.", 50_000, 250_000)
    ] = 108_544
    reel_radius: Annotated[float, about("With the tendon on it, m.", 0.002, 0.02)] = 0.0045
    spring: Annotated[SpringKind, about("Which of the three springs is fitted.")] = "soft"
    boards: Annotated[
        dict[str, Board], about("By muscle. Without it, the muscles have the nodes 1, 2, 3, ...")
    ] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        owners: dict[str, str] = {}
        for muscle, board in self.boards.items():
            reference, actual, gains = board.ids
            for claim, role in (
                (f"node {board.node}", "node"),
                (f"id {reference:#05x}", "reference_id"),
                (f"id {actual:#05x}", "actual_id"),
                (f"id {actual + 1:#05x}", "actual_id + 1"),
                (f"id {gains:#05x}", "gains_id"),
            ):
                if claim in owners:
                    raise DepError(f"{claim} is both {owners[claim]} and {muscle}'s {role}")
                owners[claim] = f"{muscle}'s {role}"

    @property
    def metres_per_count(self) -> float:
        """Tendon per encoder count."""
        return 2 * math.pi * self.reel_radius / self.counts_per_turn

    @property
    def stall_force(self) -> float:
        """The most that a winch can pull at the duty limit, N."""
        return FORCE_AT_FULL_DUTY * self.duty / 100

    @property
    def limits(self) -> dict[str, float]:
        """The guard's defaults for these winches: it must not ask more than they can follow."""
        speed = round(0.95 * SPEED_AT_FULL_DUTY * self.duty / 100, 6)
        # What a slow winch cannot reel in during a push, its spring must have in store.
        # A weak one has no force to spare for that.
        reserve = max(min(0.75 * (100 - self.duty), self.stall_force - _WORKING_FORCE), 0.0)
        # Less reach than in simulation, to be careful.
        return {"speed": speed, "reserve": reserve, "travel": 0.045}
