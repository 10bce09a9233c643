"""The compiled arm as other formats want it: a tree of links, with one axis in each joint."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import mujoco
import numpy as np

from dep_controller.arrays import Array

WORLD = "world"

_BALL, _SLIDE = int(mujoco.mjtJoint.mjJNT_BALL), int(mujoco.mjtJoint.mjJNT_SLIDE)
_SPACER_INERTIA = 1e-6  # kg and kg m^2; engines refuse links without any.


class Surface(NamedTuple):
    """How a shape rubs on the one that it can touch."""

    friction: float
    slip: float  # m/s for each N along the surface, below the limit that friction sets.


class Shape(NamedTuple):
    """A sphere, a box, or a cylinder or capsule along its z axis."""

    name: str
    kind: str
    size: Array  # m: a radius and half a length, or half of each side.
    position: Array
    rotation: Array  # A matrix.
    colour: Array
    surface: Surface | None  # None if it touches nothing.


class Joint(NamedTuple):
    """A hinge or a slide through the origin of its link."""

    name: str
    slides: bool
    axis: Array
    limits: tuple[float, float] | None
    damping: float
    friction: float
    stiffness: float
    rest: float  # Where its spring is relaxed.


class Link(NamedTuple):
    """A rigid body. With all joints at zero, its axes are the world's."""

    name: str
    parent: str
    position: Array  # In the parent.
    joint: Joint | None  # None if it is fixed to the parent.
    mass: float = _SPACER_INERTIA
    centre: Array = np.zeros(3)
    inertia: Array = _SPACER_INERTIA * np.eye(3)  # About the centre.
    shapes: tuple[Shape, ...] = ()


class Skeleton:
    """A ball joint becomes three hinges, NAME_x, NAME_y and NAME_z, each carried by the last."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.name = model.names[: model.names.index(0)].decode()
        self.scenery = _shapes(model, 0)
        self.links = [link for body in range(1, model.nbody) for link in _links(model, body)]
        self.joint_names = [link.joint.name for link in self.links if link.joint]
        self._balls: list[int] = model.jnt_qposadr[model.jnt_type == _BALL].tolist()

    def positions(self, qpos: Array) -> list[float]:
        """The positions of the joints, in the order of `joint_names`."""
        values: list[float] = qpos.tolist()
        for start in reversed(self._balls):
            values[start : start + 4] = _angles(*values[start : start + 4])
        return values

    def qpos(self, positions: Mapping[str, float]) -> Array:
        """The inverse of `positions`, from joint names such as those of a JointState."""
        values = [positions[name] for name in self.joint_names]
        for start in self._balls:
            values[start : start + 3] = _quaternion(*values[start : start + 3])
        return np.array(values)


def euler_angles(rotation: Array) -> tuple[float, float, float]:
    """Roll, pitch and yaw about fixed axes, as URDF and SDF give a rotation."""
    yaw = math.atan2(rotation[1, 0], rotation[0, 0])
    # With the yaw taken out first, the rest is well defined even at a pitch of 90 degrees.
    cos, sin = math.cos(yaw), math.sin(yaw)
    first, second = cos * rotation[0] + sin * rotation[1], cos * rotation[1] - sin * rotation[0]
    return math.atan2(-second[2], second[1]), math.atan2(-rotation[2, 0], first[0]), yaw


def _angles(w: float, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        math.atan2(2 * (w * x - y * z), 1 - 2 * (x * x + y * y)),
        math.asin(min(max(2 * (w * y + x * z), -1), 1)),
        math.atan2(2 * (w * z - x * y), 1 - 2 * (y * y + z * z)),
    )


def _quaternion(*angles: float) -> tuple[float, float, float, float]:
    (cx, sx), (cy, sy), (cz, sz) = [(math.cos(a / 2), math.sin(a / 2)) for a in angles]
    return (
        cx * cy * cz - sx * sy * sz,
        sx * cy * cz + cx * sy * sz,
        cx * sy * cz - sx * cy * sz,
        cx * cy * sz + sx * sy * cz,
    )


def _matrix(quaternion: Array) -> Array:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quaternion)
    return matrix.reshape(3, 3)


def _links(model: mujoco.MjModel, index: int) -> Iterator[Link]:
    """A body, after a spacer for each of its axes but the last."""
    body = model.body(index)
    own = np.flatnonzero(model.jnt_bodyid == index).tolist()
    if body.quat[0] != 1 or model.jnt_pos[own].any():
        raise NotImplementedError(f"{body.name} is turned, or has a joint away from its origin")
    axes = _matrix(body.iquat)
    # Neither format has a rotor's inertia. On one axis alone it would make an impossible body.
    rotor = model.dof_armature[model.dof_bodyid == index].max(initial=0)
    inertia = axes @ np.diag(body.inertia + rotor) @ axes.T
    joints = [joint for number in own for joint in _joints(model, number)]
    parent, position = model.body(body.parentid[0]).name, body.pos
    for joint in joints[:-1]:
        yield Link(f"{joint.name}_link", parent, position, joint)
        parent, position = f"{joint.name}_link", np.zeros(3)
    last, shapes = joints[-1] if joints else None, _shapes(model, index)
    yield Link(body.name, parent, position, last, body.mass[0], body.ipos, inertia, shapes)


def _joints(model: mujoco.MjModel, index: int) -> list[Joint]:
    source = model.joint(index)
    kind, (low, high) = source.type[0], source.range
    # Tools that turn URDF into SDF refuse a joint that is named like its link.
    namesake = source.name == model.body(source.bodyid[0]).name
    joint = Joint(
        f"{source.name}_joint" if namesake else source.name,
        slides=kind == _SLIDE,
        axis=source.axis,
        limits=(-high if kind == _BALL else low, high) if source.limited[0] else None,
        damping=source.damping[0],
        friction=source.frictionloss[0],
        stiffness=source.stiffness[0],
        rest=0.0 if kind == _BALL else model.qpos_spring[source.qposadr[0]],
    )
    if kind != _BALL:
        return [joint]
    axes = zip("xyz", np.eye(3), strict=True)
    return [joint._replace(name=f"{joint.name}_{letter}", axis=axis) for letter, axis in axes]


def _surfaces(model: mujoco.MjModel) -> Iterator[tuple[int, Surface]]:
    """MuJoCo's contacts never stick. The slip is that of its friction pyramid at half depth."""
    for pair in map(model.pair, range(model.npair)):
        geoms, friction = [pair.geom1[0], pair.geom2[0]], pair.friction[0]
        mobility = model.body_invweight0[model.geom_bodyid[geoms], 0].sum() * (1 + friction**2)
        softness, decay_time = 1 / pair.solimp[:2].mean() - 1, pair.solimp[1] * pair.solref[0] / 2
        yield from ((geom, Surface(friction, mobility * softness * decay_time)) for geom in geoms)


def _shapes(model: mujoco.MjModel, body: int) -> tuple[Shape, ...]:
    surfaces = dict(_surfaces(model))
    return tuple(
        Shape(
            geom.name or f"shape_{geom.id}",
            mujoco.mjtGeom(geom.type[0]).name.removeprefix("mjGEOM_").lower(),
            geom.size,
            geom.pos,
            _matrix(geom.quat),
            geom.rgba,
            surfaces.get(geom.id),
        )
        for geom in map(model.geom, np.flatnonzero(model.geom_bodyid == body))
    )
