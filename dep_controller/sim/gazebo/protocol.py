"""What the bridge and Gazebo's process tell each other. Lists, as their NumPy may differ."""

from typing import NamedTuple

WORLD_NAME = "dep"
Point = tuple[str, list[float]]  # A link, and a place on it.


class Rigging(NamedTuple):
    """All that acts on the arm but has no place in SDF."""

    model: str
    joints: list[str]
    stiffness: list[float]  # N/m for each muscle
    zero: list[float]  # m of tendon paid out at the start
    spans: list[tuple[int, Point, Point]]  # Straight stretches of a muscle's tendon.
    pulleys: list[tuple[int, int, float]]  # A muscle, a joint and a signed radius.
    strands: list[tuple[int, Point, Point]]  # How tendons reach their pulleys; only drawn.
    ties: list[tuple[Point, Point]]  # Points that stay together.
    damping: list[float]  # For each joint.
    balls: list[int]  # The first of each ball joint's three hinges.
    hand: Point


class Advance(NamedTuple):
    """An order to take some steps."""

    steps: int
    winch_speeds: list[float]
    hand_force: list[float]
    then_pause: bool


class Rewind(NamedTuple):
    """An order to go back to the start, and pause there."""


class Report(NamedTuple):
    """The state between two orders. It also comes unasked, when someone works Gazebo's controls."""

    orders: int  # How many have been carried out.
    paused: bool
    rewinds: int  # How often others have reset the world.
    step: float  # s; others can change that too.
    lengths: list[float]
    tensions: list[float]
    hand: list[float]
    joints: list[float]
