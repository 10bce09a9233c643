"""A humanoid of capsules with 15 compliant position servos. x is forward, y left and z up."""

import xml.etree.ElementTree as ET
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dep_controller.sim.markup import add

THIGH, SHANK, UPPER_ARM, FOREARM = 0.36, 0.36, 0.27, 0.3  # m
WAIST, SHOULDERS, HEAD, HEAD_RADIUS, SHANK_RADIUS = 0.1, 0.33, 0.5, 0.1, 0.045  # m
SHOULDER_WIDTH, HIP_WIDTH = 0.19, 0.09  # m from the middle
HEIGHT = SHANK_RADIUS + SHANK + THIGH + WAIST + HEAD + HEAD_RADIUS  # One body length.
SIDES = {"left": 1, "right": -1}
DENSITY = 500.0  # kg/m^3
DAMPING_TIME = 0.1  # s: a servo's damping over its stiffness
STALL = 1.5  # The error, in reaches, at which a servo's torque stops growing.
END_STOP = 1.25  # reaches


class Servo(NamedTuple):
    """One joint. Its sensor and its command are 0 at the centre and 1 at one reach from it."""

    axis: tuple[int, int, int]  # On the left side; the right one mirrors it.
    centre: float  # rad from standing with hanging arms
    reach: float  # rad
    stiffness: float  # N m/rad


SERVOS = {
    "bend": Servo((0, 1, 0), 0.1, 0.4, 120.0),
    "lean": Servo((1, 0, 0), 0.0, 0.4, 120.0),
    "twist": Servo((0, 0, 1), 0.0, 0.5, 40.0),
    "arm_swing": Servo((0, -1, 0), 1.0, 1.0, 20.0),
    "arm_spread": Servo((1, 0, 0), 0.5, 0.6, 20.0),
    "elbow": Servo((0, -1, 0), 1.0, 0.8, 10.0),
    "leg_swing": Servo((0, -1, 0), 0.5, 0.7, 70.0),
    "leg_spread": Servo((1, 0, 0), 0.3, 0.35, 70.0),
    "knee": Servo((0, 1, 0), 1.0, 0.8, 30.0),
}
JOINTS = 15


class Humanoid(NamedTuple):
    """One robot in a scene. The names of its parts start with `name` and a slash."""

    name: str
    place: tuple[float, float, float]  # Of the pelvis.
    turn: tuple[float, float, float] = (0, 0, 0)  # Euler angles, rad.
    free: bool = True  # Otherwise the pelvis is fixed.
    servos: Mapping[str, Servo] = SERVOS
    colour: tuple[float, float, float] = (0.2, 0.45, 0.7)
    layer: int = 0  # A bit of its own if it is to touch things. It never touches itself.

    def build(self, world: ET.Element, actuators: ET.Element) -> None:
        """Add the bodies and the servos to a model."""
        pelvis = add(world, "body", name=f"{self.name}/pelvis", pos=self.place, euler=self.turn)
        if self.free:
            add(pelvis, "freejoint")
        self._capsule(pelvis, (0, -0.05, 0), (0, 0.05, 0), 0.09)

        def limb(parent: ET.Element, name: str, pos: object, side: int, *joints: str) -> ET.Element:
            body = add(parent, "body", name=f"{self.name}/{name}", pos=pos)
            for joint in joints:
                self._servo(body, actuators, f"{self.name}/{name}/{joint}", joint, side)
            return body

        trunk = limb(pelvis, "trunk", (0, 0, WAIST), 1, "bend", "lean", "twist")
        self._capsule(trunk, (0, 0, 0.08), (0, 0, SHOULDERS - 0.06), 0.12)
        add(trunk, "geom", pos=(0, 0, HEAD), size=HEAD_RADIUS, **self._skin(0.6))
        for word, side in SIDES.items():
            shoulder, hip = (0, side * SHOULDER_WIDTH, SHOULDERS), (0, side * HIP_WIDTH, 0)
            add(trunk, "site", name=f"{self.name}/{word}_shoulder", pos=shoulder)
            arm = limb(trunk, f"{word}_arm", shoulder, side, "arm_swing", "arm_spread")
            forearm = limb(arm, f"{word}_forearm", (0, 0, -UPPER_ARM), side, "elbow")
            add(forearm, "site", name=f"{self.name}/{word}_hand", pos=(0, 0, -FOREARM))
            thigh = limb(pelvis, f"{word}_thigh", hip, side, "leg_swing", "leg_spread")
            shank = limb(thigh, f"{word}_shank", (0, 0, -THIGH), side, "knee")
            for body, length, radius in (
                (arm, UPPER_ARM, 0.04),
                (forearm, FOREARM, 0.035),
                (thigh, THIGH, 0.06),
                (shank, SHANK, SHANK_RADIUS),
            ):
                self._capsule(body, (0, 0, 0), (0, 0, -length), radius, 1 + 0.25 * side)

    def _skin(self, shade: float) -> dict[str, object]:
        others = 0b110 & ~self.layer if self.layer else 0
        rgba = (*np.minimum(shade * np.array(self.colour), 1), 1)
        return {"density": DENSITY, "rgba": rgba, "contype": self.layer, "conaffinity": others}

    def _capsule(
        self, body: ET.Element, start: object, end: object, radius: float, shade: float = 1
    ) -> None:
        add(body, "geom", type="capsule", fromto=(start, end), size=radius, **self._skin(shade))

    def _servo(
        self, body: ET.Element, actuators: ET.Element, name: str, kind: str, side: int
    ) -> None:
        axis, centre, reach, stiffness = self.servos[kind]
        add(
            body,
            "joint",
            name=name,
            axis=np.multiply(axis, (side, 1, side)),
            ref=-centre,
            range=(-END_STOP * reach, END_STOP * reach),
            damping=DAMPING_TIME * stiffness,
            armature=0.01,
        )
        # With this gear the actuator's length is the sensor value, and its control the command.
        gain = stiffness * reach**2
        limits = (-STALL * gain, STALL * gain)
        add(actuators, "position", joint=name, gear=1 / reach, kp=gain, forcerange=limits)
