"""Gazebo has no tendons, so their pull is worked out from its poses before every step."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from dep_controller.arrays import Array
from dep_controller.sim.gazebo import bindings
from dep_controller.sim.gazebo.protocol import Point, Rigging
from dep_controller.sim.muscle import pull

# Gazebo's joints form a tree, so a spring closes a loop. A stiffer one would need shorter steps.
TIE_STIFFNESS = 10_000.0  # N/m
_Vector = bindings.math.Vector3d


class Tendons:
    """The muscles on a model in Gazebo.

    `frames` holds each link's three axes and its origin as rows. Any point on a link is a fixed
    mix of those rows, so one product gives all spans, and its transpose gathers their forces.
    """

    def __init__(self, rigging: Rigging, model: Any, ecm: Any) -> None:
        self._rigging = rigging
        ends = [(start, end) for _, start, end in rigging.spans] + rigging.ties
        names = {link for pair in ends for link, _ in pair} | {rigging.hand[0]}
        names |= {link for _, (link, _), _ in rigging.strands}
        self._names = [*sorted(names - {"world"}), "world"]
        self._links = [bindings.sim.Link(model.link_by_name(ecm, n)) for n in self._names[:-1]]
        self._joints = [bindings.sim.Joint(model.joint_by_name(ecm, n)) for n in rigging.joints]
        for joint in self._joints:
            joint.enable_position_check(ecm, True)

        self._spans = self._mix(end for _, end in ends) - self._mix(start for start, _ in ends)
        self._hand = self._mix([rigging.hand])[0]
        self._stiffness, self._zero = np.array(rigging.stiffness), np.array(rigging.zero)
        self._owners = np.zeros((len(self._zero), len(ends)))
        for span, (muscle, _, _) in enumerate(rigging.spans):
            self._owners[muscle, span] = 1
        self._ties = TIE_STIFFNESS * (1 - self._owners.sum(0))
        self._pulleys = np.zeros((len(self._zero), len(self._joints)))
        for muscle, joint, radius in rigging.pulleys:
            self._pulleys[muscle, joint] = radius

        self._paid_out = self._zero.copy()
        self.positions = [0.0] * len(self._joints)
        self.sense(ecm)

    def seen_from(self, link: str, point: Point) -> Array:
        """Where a point is now, in the coordinates of another link."""
        frames, first = self.frames, 4 * self._names.index(link)
        place: Array = frames[first : first + 3] @ (
            self._mix([point])[0] @ frames - frames[first + 3]
        )
        return place

    def _mix(self, points: Iterable[Point]) -> Array:
        """The matrix that turns `frames` into these points' places in the world."""
        rows = [np.outer(np.array(self._names) == link, [*place, 1]) for link, place in points]
        return np.array(rows).reshape(len(rows), -1)

    @property
    def lengths(self) -> Array:
        """Tendon paid out since the start, m."""
        lengths: Array = self._paid_out - self._zero
        return lengths

    @property
    def hand(self) -> Array:
        """The position of the hand, m."""
        hand: Array = self._hand @ self.frames
        return hand

    def sense(self, ecm: Any) -> None:
        """Read the state that the last step left."""
        self._before = self.positions
        # A joint has no position until the physics has run once.
        self.positions = [(joint.position(ecm) or [0.0])[0] for joint in self._joints]
        rows: list[float] = []
        for link in self._links:
            rows += _frame(link.world_pose(ecm))
        self.frames = np.array([*rows, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0]).reshape(-1, 3)
        self._vectors = self._spans @ self.frames
        self._distances = np.sqrt((self._vectors**2).sum(1)) + 1e-300
        paths = self._owners @ self._distances + self._pulleys @ self.positions
        self.tensions = pull(self._stiffness, paths, self._paid_out)

    def act(self, ecm: Any, winch_speeds: Array, hand_force: Array, seconds: float) -> None:
        """Apply the forces for the coming step, and turn the winches."""
        per_metre = self.tensions @ self._owners / self._distances + self._ties
        loads = self._hand[:, None] * hand_force - (self._spans.T * per_metre) @ self._vectors
        for index, link in enumerate(self._links):
            rows = slice(4 * index, 4 * index + 3)
            (_, xy, xz), (yx, _, yz), (zx, zy, _) = (self.frames[rows].T @ loads[rows]).tolist()
            force = _Vector(*loads[4 * index + 3].tolist())
            link.add_world_wrench(ecm, force, _Vector(yz - zy, zx - xz, xy - yx))

        torques = self._damping(seconds) - self.tensions @ self._pulleys
        for joint, torque in zip(self._joints, torques.tolist(), strict=True):
            joint.set_force(ecm, [torque])
        self._paid_out += winch_speeds * seconds

    def _damping(self, seconds: float) -> list[float]:
        """DART leaves its own dampers out when it resolves a contact, which misdirects the force.

        On the table, that put the hand up to 17 % off its path.
        """
        turns = [before - now for before, now in zip(self._before, self.positions, strict=True)]
        for first in self._rigging.balls:
            # A ball's outer hinges are square to each other only while the middle one is at zero.
            overlap, (x, _, z) = math.sin(self.positions[first + 1]), turns[first : first + 3]
            turns[first], turns[first + 2] = x + overlap * z, z + overlap * x
        return [d * turn / seconds for d, turn in zip(self._rigging.damping, turns, strict=True)]


def _frame(pose: Any) -> tuple[float, ...]:
    turn = pose.rot()
    w, x, y, z = turn.w(), turn.x(), turn.y(), turn.z()
    return (
        *(1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
        *(2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
        *(2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)),
        *(pose.x(), pose.y(), pose.z()),
    )
