"""The arm and its scene as a world for Gazebo."""

import xml.etree.ElementTree as ET
from pathlib import Path

import mujoco
import numpy as np

from dep_controller.sim.gazebo.protocol import WORLD_NAME
from dep_controller.sim.markup import add, document, fill, moments
from dep_controller.sim.skeleton import WORLD, Link, Shape, Skeleton, euler_angles

_HALF_ROOT = 0.5**0.5


def sdf(model: mujoco.MjModel, step: float, *, gui: bool = False) -> str:
    """The text of a world that takes steps of `step` s as fast as it can."""
    skeleton = Skeleton(model)
    root = ET.Element("sdf", version="1.9")
    world = fill(add(root, "world", name=WORLD_NAME), gravity=model.opt.gravity)
    fill(add(world, "physics", type="dart"), max_step_size=step, real_time_factor=0)
    policies = add(world, "gz:policies")
    fill(policies, include_server_config_plugins="false", include_gui_default_plugins="false")
    add(world, "plugin", filename="gz-sim-physics-system", name="gz::sim::systems::Physics")
    if gui:
        _add_window(world)

    scenery = fill(add(world, "model", name="scenery"), static="true")
    _add_shapes(add(scenery, "link", name="scenery"), skeleton.scenery, fixed=True)
    arm = add(world, "model", name=skeleton.name)
    balls = model.jnt_bodyid[model.jnt_type == int(mujoco.mjtJoint.mjJNT_BALL)]
    on_balls = {model.body(index).name for index in balls}
    for link in skeleton.links:
        # Damping comes with the tendons' forces, a step late. This much inertia turns that into
        # an implicit step, which is stable even about a thin bone's long axis.
        extra = step * link.joint.damping if link.joint and link.name in on_balls else 0.0
        _add_link(arm, link._replace(inertia=link.inertia + extra * np.eye(3)))
    return document(root)


def _add_link(model: ET.Element, link: Link) -> None:
    element = add(model, "link", name=link.name)
    pose = fill(element, pose=(*link.position, 0, 0, 0))[0]
    if link.parent != WORLD:
        pose.set("relative_to", link.parent)
    inertial = {"pose": (*link.centre, 0, 0, 0), "mass": link.mass}
    fill(element, inertial=inertial | {"inertia": moments(link.inertia)})
    _add_shapes(element, link.shapes)

    if (joint := link.joint) is None:
        mount = add(model, "joint", name=f"{link.name}_mount", type="fixed")
    else:
        kind = "prismatic" if joint.slides else "revolute"
        mount = add(model, "joint", name=joint.name, type=kind)
        dynamics = {
            "friction": joint.friction,
            "spring_stiffness": joint.stiffness,
            "spring_reference": joint.rest,
        }
        axis = fill(add(mount, "axis"), xyz=joint.axis, dynamics=dynamics)
        if joint.limits:
            fill(axis, limit={"lower": joint.limits[0], "upper": joint.limits[1]})
    fill(mount, parent=link.parent, child=link.name)


def _add_shapes(link: ET.Element, shapes: tuple[Shape, ...], *, fixed: bool = False) -> None:
    for shape in shapes:
        radius, half_length, _ = shape.size
        sizes = {"box": {"size": 2 * shape.size}, "sphere": {"radius": radius}}
        size = sizes.get(shape.kind, {"radius": radius, "length": 2 * half_length})
        solid = {
            "pose": (*shape.position, *euler_angles(shape.rotation)),
            "geometry": {shape.kind: size},
        }
        material = {"ambient": shape.colour, "diffuse": shape.colour}
        visual = add(link, "visual", name=f"{shape.name}_visual")
        fill(visual, **solid, material=material, transparency=1 - shape.colour[3])
        if shape.surface:
            # Both engines bound friction by a square. MuJoCo's has its corners on the axes.
            rub: dict[str, object] = {
                f"mu{n}": shape.surface.friction * _HALF_ROOT for n in ("", 2)
            }
            if fixed:  # Said once for the pair.
                slip = shape.surface.slip
                rub |= {"fdir1": (_HALF_ROOT, _HALF_ROOT, 0), "slip1": slip, "slip2": slip}
            surface = {"friction": {"ode": rub}}
            fill(add(link, "collision", name=shape.name), **solid, surface=surface)


def _add_window(world: ET.Element) -> None:
    broadcaster = "gz::sim::systems::SceneBroadcaster"
    add(world, "plugin", filename="gz-sim-scene-broadcaster-system", name=broadcaster)
    sun = add(world, "light", name="sun", type="directional")
    fill(sun, direction=(-0.5, 0.3, -0.8), diffuse=(0.9, 0.9, 0.9, 1), cast_shadows="true")
    fill(sun, visualize="false")
    fill(world, scene={"grid": "false", "ambient": (0.6, 0.6, 0.6, 1)})
    world.append(ET.fromstring(Path(__file__).with_name("window.xml").read_text()))
