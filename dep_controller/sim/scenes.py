"""What the simulated arm has around it."""

from collections.abc import Callable
from typing import NamedTuple

import mujoco

from dep_controller.errors import unknown

HOME = (0.3, 0.0, -0.3)  # m; the hand in the central pose. x forward, z up, shoulder at 0.
HAND_RADIUS = 0.03  # m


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


SCENES = {
    scene.name: scene for scene in (Scene("free", _nothing), Scene("table", _table, press=15.0))
}


def scene_named(name: str) -> Scene:
    """Look a scene up."""
    if name not in SCENES:
        raise unknown("scene", name, SCENES)
    return SCENES[name]
