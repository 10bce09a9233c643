"""The arm and its scene as a world for Gazebo."""

import xml.etree.ElementTree as ET
from pathlib import Path

import mujoco

from dep_controller.sim.gazebo.protocol import WORLD_NAME
from dep_controller.sim.markup import add, document, fill, moments
from dep_controller.sim.skeleton import WORLD, Link, Shape, Skeleton, euler_angles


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
    _add_shapes(add(scenery, "link", name="scenery"), skeleton.scenery)
    arm = add(world, "model", name=skeleton.name)
    for link in skeleton.links:
        _add_link(arm, link)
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
        mount = add(model, "joint", name=joint_name(link.name), type="fixed")
    else:
        kind = "prismatic" if joint.slides else "revolute"
        mount = add(model, "joint", name=joint_name(joint.name), type=kind)
        dynamics = {
            "damping": joint.damping,
            "friction": joint.friction,
            "spring_stiffness": joint.stiffness,
            "spring_reference": joint.rest,
        }
        axis = fill(add(mount, "axis"), xyz=joint.axis, dynamics=dynamics)
        if joint.limits:
            fill(axis, limit={"lower": joint.limits[0], "upper": joint.limits[1]})
    fill(mount, parent=link.parent, child=link.name)


def joint_name(name: str) -> str:
    """In SDF, a joint may not be named like a link."""
    return f"{name}_joint"


def _add_shapes(link: ET.Element, shapes: tuple[Shape, ...]) -> None:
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
        if shape.friction is not None:
            surface = {"friction": {"ode": {"mu": shape.friction, "mu2": shape.friction}}}
            fill(add(link, "collision", name=shape.name), **solid, surface=surface)


def _add_window(world: ET.Element) -> None:
    broadcaster = "gz::sim::systems::SceneBroadcaster"
    add(world, "plugin", filename="gz-sim-scene-broadcaster-system", name=broadcaster)
    sun = add(world, "light", name="sun", type="directional")
    fill(sun, direction=(-0.5, 0.3, -0.8), diffuse=(0.9, 0.9, 0.9, 1), cast_shadows="true")
    world.append(ET.fromstring(Path(__file__).with_name("window.xml").read_text()))
