"""Where the humanoids are: on the ground, on ropes, on stools, at a wheel or in an arena."""

import math
import xml.etree.ElementTree as ET
from typing import Any

import mujoco
import numpy as np

from dep_controller.sim.humanoid import SERVOS, SHOULDER_WIDTH, SIDES, Humanoid, Servo
from dep_controller.sim.markup import add

TIME_STEP = 0.004  # s
CRAWLING_FRICTION = 0.7
CRANK, WHEEL_INERTIA, WHEEL_DAMPING = 0.14, 0.5, 0.1  # m, kg m^2, N m s
_ORANGE, _GREY = (0.8, 0.45, 0.15), (0.6, 0.6, 0.6, 1)
_SEAT = 0.55  # m, the height of a seated pelvis
_SOLID = 0b110  # The layers of both robots.


def _posture(**centres: float) -> dict[str, Servo]:
    return SERVOS | {name: SERVOS[name]._replace(centre=at) for name, at in centres.items()}


SEATED = _posture(leg_swing=1.7, knee=1.3)
CRANKING = SEATED | {
    "arm_swing": SERVOS["arm_swing"]._replace(centre=0.5, reach=0.8),
    "arm_spread": SERVOS["arm_spread"]._replace(centre=0.0, reach=0.3),
    "elbow": SERVOS["elbow"]._replace(centre=1.4),
}
# With a longer reach of the legs, more of the gaits are lopsided and go in circles.
PRONE = _posture(arm_swing=2.0, elbow=0.9) | {
    "leg_swing": SERVOS["leg_swing"]._replace(reach=0.45),
    "leg_spread": SERVOS["leg_spread"]._replace(centre=0.45, reach=0.15),
    "knee": SERVOS["knee"]._replace(centre=0.9, reach=0.4),
}
GUARDED = _posture(arm_swing=0.9, arm_spread=0.2, elbow=1.3, leg_swing=0.3, knee=0.7)


class _Scene:
    """A model file in the making."""

    def __init__(self, *robots: Humanoid, friction: float = 1.0) -> None:
        self.robots, self.root = robots, ET.Element("mujoco")
        add(self.root, "compiler", angle="radian")
        add(self.root, "option", timestep=TIME_STEP, tolerance=1e-4)
        default = add(self.root, "default")
        add(default, "geom", contype=0, conaffinity=0, rgba=_GREY, friction=friction)
        self.world, actuators = add(self.root, "worldbody"), add(self.root, "actuator")
        for robot in robots:
            robot.build(self.world, actuators)

    def floor(self, half_width: float) -> None:
        size, pale = (half_width, half_width, 1), (0.93, 0.93, 0.9, 1)
        add(self.world, "geom", type="plane", size=size, rgba=pale, conaffinity=_SOLID)

    def ropes(self, height: float, stiffness: float, length: float) -> None:
        """Hang each robot by its shoulders."""
        tendons = add(self.root, "tendon")
        for robot in self.robots:
            for word, side in SIDES.items():
                hook, (x, y, _) = f"{robot.name}/{word}_hook", robot.place
                across = 2 * side * SHOULDER_WIDTH * math.cos(robot.turn[2])
                add(self.world, "site", name=hook, pos=(x, y + across, height))
                rope = add(
                    tendons, "spatial", stiffness=stiffness, damping=20, springlength=(0, length)
                )
                add(rope, "site", site=hook)
                add(rope, "site", site=f"{robot.name}/{word}_shoulder")

    def stools(self) -> None:
        for robot in self.robots:
            x, y, z = robot.place
            add(self.world, "geom", type="cylinder", fromto=(x, y, 0, x, y, z - 0.09), size=0.14)

    def compiled(self) -> Any:
        return mujoco.MjModel.from_xml_string(ET.tostring(self.root, encoding="unicode"))


def _side_by_side(height: float, **common: Any) -> _Scene:
    first = Humanoid("a", (0, -0.8, height), **common)
    return _Scene(first, first._replace(name="b", place=(0, 0.8, height), colour=_ORANGE))


def _face_to_face(distance: float, height: float, *, solid: bool = False, **common: Any) -> _Scene:
    first = Humanoid("a", (-distance / 2, 0, height), layer=2 * solid, **common)
    second = first._replace(name="b", place=(distance / 2, 0, height), turn=(0, 0, math.pi))
    return _Scene(first, second._replace(colour=_ORANGE, layer=4 * solid))


def ground() -> Any:
    """One robot, face down on a flat floor."""
    robot = Humanoid("a", (0, 0, 0.5), (0, math.pi / 2, 0), servos=PRONE, layer=2)
    scene = _Scene(robot, friction=CRAWLING_FRICTION)
    scene.floor(0)
    return scene.compiled()


def ropes() -> Any:
    """Two robots side by side, each hanging from two elastic ropes. Nothing touches."""
    scene = _side_by_side(1.0)
    scene.ropes(2.2, 400, 0.55)
    return scene.compiled()


def stools() -> Any:
    """Two robots side by side, each with its pelvis fixed to a stool. Nothing touches."""
    scene = _side_by_side(_SEAT, free=False, servos=SEATED)
    scene.stools()
    return scene.compiled()


def wheel() -> Any:
    """Two robots on stools, with their hands on the cranks of a wheel between them.

    The wheel's angle is the last coordinate.
    """
    scene = _face_to_face(0.86, _SEAT, free=False, servos=CRANKING)
    scene.stools()
    hub = add(scene.world, "body", name="wheel", pos=(0, 0, _SEAT + 0.3))
    add(hub, "joint", axis=(0, 1, 0), damping=WHEEL_DAMPING)
    add(hub, "inertial", pos=(0, 0, 0), mass=10, diaginertia=[WHEEL_INERTIA] * 3)
    add(hub, "geom", type="cylinder", fromto=(0, -0.01, 0, 0, 0.01, 0), size=0.22)
    grips = add(scene.root, "equality")
    for (word, side), opposite in zip(SIDES.items(), reversed(SIDES), strict=True):
        handle = side * np.array((0, SHOULDER_WIDTH, CRANK))
        bar = (handle * (1, 0.1, 1), handle * (1, 1.2, 1))
        add(hub, "geom", type="capsule", fromto=bar, size=0.02, rgba=(0.2, 0.2, 0.2, 1))
        add(hub, "site", name=f"{word}_crank", pos=handle)
        for hand in (f"a/{word}_hand", f"b/{opposite}_hand"):
            add(grips, "connect", site1=hand, site2=f"{word}_crank")
    return scene.compiled()


def arena() -> Any:
    """Two robots face to face on a floor, kept upright by elastic ropes.

    The only sensor counts the contacts between them.
    """
    scene = _face_to_face(0.8, 0.8, solid=True, servos=GUARDED)
    scene.floor(1.3)
    scene.ropes(2.2, 200, 0.5)
    add(add(scene.root, "sensor"), "contact", subtree1="a/pelvis", subtree2="b/pelvis")
    return scene.compiled()
