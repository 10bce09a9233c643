"""The arm and its scene as URDF, for viewers. The format has no tendons and no closed loops."""

import xml.etree.ElementTree as ET
from collections.abc import Iterator

from dep_controller.arrays import Array
from dep_controller.sim.markup import add, document, moments
from dep_controller.sim.skeleton import WORLD, Link, Shape, Skeleton, euler_angles

_NO_LIMIT = 1e6  # URDF demands limits on effort and velocity, which passive joints lack.


def urdf(skeleton: Skeleton) -> str:
    """The text of the file. Its joints are those of `joint_states`."""
    robot = ET.Element("robot", name=skeleton.name)
    _add_visuals(add(robot, "link", name=WORLD), skeleton.scenery)
    for link in skeleton.links:
        element = add(robot, "link", name=link.name)
        inertial = add(element, "inertial")
        add(inertial, "origin", xyz=link.centre)
        add(inertial, "mass", value=link.mass)
        add(inertial, "inertia", **moments(link.inertia))
        _add_visuals(element, link.shapes)
        _add_joint(robot, link)
    return document(robot)


def _add_joint(robot: ET.Element, link: Link) -> None:
    if (joint := link.joint) is None:
        element = add(robot, "joint", name=f"{link.name}_mount", type="fixed")
    else:
        kind = "prismatic" if joint.slides else "revolute" if joint.limits else "continuous"
        element = add(robot, "joint", name=joint.name, type=kind)
        add(element, "axis", xyz=joint.axis)
        add(element, "dynamics", damping=joint.damping, friction=joint.friction)
        if joint.limits:
            lower, upper = joint.limits
            add(element, "limit", lower=lower, upper=upper, effort=_NO_LIMIT, velocity=_NO_LIMIT)
    add(element, "parent", link=link.parent)
    add(element, "child", link=link.name)
    add(element, "origin", xyz=link.position)


def _add_visuals(link: ET.Element, shapes: tuple[Shape, ...]) -> None:
    for shape in shapes:
        for position, kind, size in _solids(shape):
            visual = add(link, "visual")
            add(visual, "origin", xyz=position, rpy=euler_angles(shape.rotation))
            add(add(visual, "geometry"), kind, **size)
            add(add(visual, "material", name=shape.name), "color", rgba=shape.colour)


def _solids(shape: Shape) -> Iterator[tuple[Array, str, dict[str, object]]]:
    """URDF has no capsule, so that is a cylinder between two spheres."""
    radius, half_length, _ = shape.size
    if shape.kind == "box":
        yield shape.position, "box", {"size": 2 * shape.size}
    elif shape.kind == "sphere":
        yield shape.position, "sphere", {"radius": radius}
    else:
        yield shape.position, "cylinder", {"radius": radius, "length": 2 * half_length}
    if shape.kind == "capsule":
        for end in (-half_length, half_length):
            yield shape.position + end * shape.rotation[:, 2], "sphere", {"radius": radius}
