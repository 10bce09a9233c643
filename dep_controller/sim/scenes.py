"""What the simulated arm has around it."""

from collections.abc import Callable
from typing import NamedTuple

import mujoco
import numpy as np

from dep_controller.errors import unknown

HOME = (0.3, 0.0, -0.3)  # m; the hand in the central pose. x forward, z up, shoulder at 0.
HAND_RADIUS = 0.03  # m

CRANK_RADIUS = 0.08  # m
HUB = (HOME[0], HOME[1], HOME[2] + CRANK_RADIUS)
# The level direction in each wheel's plane. A positive turn moves the crank that way at first.
WHEEL_PLANES = {"frontal": (0.0, 1.0, 0.0), "parallel": (1.0, 0.0, 0.0)}
PENDULUM_LENGTHS = (0.15, 0.3, 0.5, 0.7)  # m
BOTTLE_AXES = {"vertical": (0.0, 0.0, 1.0), "horizontal": (0.0, 1.0, 0.0)}

_BOB_MASS, _WATER_MASS = 0.5, 1.0  # kg
_WATER_TRAVEL = 0.11  # m from the middle to either end
_SLOSH_FREQUENCY, _SLOSH_DAMPING = 0.8, 0.02  # Hz, and the share of critical damping
_CAPSULE, _CYLINDER = mujoco.mjtGeom.mjGEOM_CAPSULE, mujoco.mjtGeom.mjGEOM_CYLINDER
_BLUE, _CLEAR = (0.2, 0.45, 0.8, 1), (0.7, 0.85, 0.95, 0.4)


class Scene(NamedTuple):
    """Additions to the arm's model, and the load that the central pose is set up for."""

    name: str
    furnish: Callable[[mujoco.MjSpec], None]
    press: float = 0.0  # N with which the hand pushes down.


def _nothing(_: mujoco.MjSpec) -> None:
    pass


def _table(spec: mujoco.MjSpec) -> None:
    half_thickness = 0.05
    spec.worldbody.add_geom(
        name="table",
        type=mujoco.mjtGeom.mjGEOM_BOX,
        size=(0.45, 0.5, half_thickness),
        pos=(HOME[0], 0, HOME[2] - HAND_RADIUS - half_thickness),
        rgba=(0.76, 0.64, 0.48, 1),
    )
    # Soft, like the bristles of a brush.
    spec.add_pair(
        geomname1="table", geomname2="hand", friction=(0.3, 0.3, 0, 0, 0), solref=(0.04, 1)
    )


def wheel(plane: str) -> Scene:
    """A flywheel whose crank is tied to the hand. The crank starts at the bottom."""

    def furnish(spec: mujoco.MjSpec) -> None:
        axis = np.cross(WHEEL_PLANES[plane], (0, 0, 1))
        body = spec.worldbody.add_body(name="wheel", pos=HUB)
        body.add_joint(name="wheel", axis=axis, damping=0.01, frictionloss=0.02)
        # The disc stands off to the side where the forearm is not. Its inertia is 0.2 kg m^2.
        beside = abs(axis)
        body.add_geom(
            type=_CYLINDER, fromto=(*0.05 * beside, *0.07 * beside), size=(0.2, 0, 0), mass=10.0
        )
        crank = (0, 0, -CRANK_RADIUS)
        body.add_geom(type=_CAPSULE, fromto=(0, 0, 0, *crank), size=(0.008, 0, 0), mass=0.1)
        tie = spec.add_equality(
            type=mujoco.mjtEq.mjEQ_CONNECT,
            objtype=mujoco.mjtObj.mjOBJ_BODY,
            name1="hand",
            name2="wheel",
        )
        tie.data[:] = 0  # The anchor is the hand's centre.

    return Scene(f"wheel-{plane}", furnish)


def pendulum(length: float, *, rigid: bool = False) -> Scene:
    """A full bottle on a light rod of `length` m, which swings both ways unless it is rigid."""

    def furnish(spec: mujoco.MjSpec) -> None:
        gimbal = spec.body("hand").add_body(name="gimbal")
        gimbal.add_geom(size=(0.02, 0, 0), mass=0.01)
        load = gimbal.add_body(name="load")
        bob = (0, 0, -length)
        load.add_geom(type=_CAPSULE, fromto=(0, 0, 0, *bob), size=(0.003, 0, 0), mass=0.001)
        load.add_geom(pos=bob, size=(0.04, 0, 0), mass=_BOB_MASS, rgba=_BLUE)
        if not rigid:
            hinge = {"damping": 0.15 * _BOB_MASS * length**2, "range": (-1.4, 1.4)}
            gimbal.add_joint(name="swing_sideways", axis=(1, 0, 0), **hinge)
            load.add_joint(name="swing_fore_aft", axis=(0, 1, 0), **hinge)

    return Scene(f"pendulum-{length * 100:.0f}cm", furnish)


def bottle(direction: str, *, solid: bool = False) -> Scene:
    """A half-filled bottle. Its water is a mass on a spring, the usual model of sloshing."""

    def furnish(spec: mujoco.MjSpec) -> None:
        axis, radius = np.array(BOTTLE_AXES[direction]), 0.035
        shell = spec.body("hand").add_body(name="bottle")
        end = _WATER_TRAVEL * axis
        shell.add_geom(
            type=_CAPSULE, fromto=(*-end, *end), size=(radius, 0, 0), mass=0.1, rgba=_CLEAR
        )
        water = shell.add_body(name="water")
        water.add_geom(size=(0.9 * radius, 0, 0), mass=_WATER_MASS, rgba=_BLUE)
        if not solid:
            pulsatance = 2 * np.pi * _SLOSH_FREQUENCY
            water.add_joint(
                name="slosh",
                type=mujoco.mjtJoint.mjJNT_SLIDE,
                axis=axis,
                range=(-_WATER_TRAVEL, _WATER_TRAVEL),
                stiffness=_WATER_MASS * pulsatance**2,
                damping=2 * _SLOSH_DAMPING * _WATER_MASS * pulsatance,
                # The spring carries the weight, so that the water rests in the middle.
                springref=-axis @ spec.option.gravity / pulsatance**2,
            )

    return Scene(f"bottle-{direction}", furnish)


SCENES = {
    scene.name: scene
    for scene in (
        Scene("free", _nothing),
        Scene("table", _table, press=15.0),
        *map(wheel, WHEEL_PLANES),
        *map(pendulum, PENDULUM_LENGTHS),
        *map(bottle, BOTTLE_AXES),
    )
}


def scene_named(name: str) -> Scene:
    """Look a scene up."""
    if name not in SCENES:
        raise unknown("scene", name, SCENES)
    return SCENES[name]
