"""Reads the tendons and ties off the compiled arm, for Gazebo's process."""

from itertools import pairwise

import mujoco
import numpy as np

from dep_controller.sim.gazebo.protocol import Point, Rigging
from dep_controller.sim.model import ArmModel
from dep_controller.sim.skeleton import Skeleton

_SITE, _JOINT = int(mujoco.mjtWrap.mjWRAP_SITE), int(mujoco.mjtWrap.mjWRAP_JOINT)
_BALL, _CONNECT = int(mujoco.mjtJoint.mjJNT_BALL), int(mujoco.mjtEq.mjEQ_CONNECT)


def rigging_of(arm: ArmModel) -> Rigging:
    """A joint's number here is that of its degree of freedom in the model."""
    model, skeleton = arm.model, Skeleton(arm.model)

    def on(body: int, place: np.ndarray) -> Point:
        return model.body(body).name, place.tolist()

    def site(index: int) -> Point:
        return on(model.site_bodyid[index], model.site_pos[index])

    spans, pulleys, strands = [], [], []
    for muscle, tendon in enumerate(model.actuator_trnid[:, 0]):
        wraps = model.tendon_adr[tendon] + np.arange(model.tendon_num[tendon])
        kinds, objects = set(model.wrap_type[wraps]), model.wrap_objid[wraps]
        if kinds == {_SITE}:
            spans += [(muscle, site(start), site(end)) for start, end in pairwise(objects)]
            continue
        if kinds != {_JOINT}:
            raise NotImplementedError("only tendons through sites or on pulleys work in Gazebo")
        for joint, radius in zip(objects, model.wrap_prm[wraps].tolist(), strict=True):
            pulleys.append((muscle, int(model.jnt_dofadr[joint]), radius))
            body = model.body(model.jnt_bodyid[joint])
            rim = radius * np.cross(body.pos / np.linalg.norm(body.pos), model.jnt_axis[joint])
            bone = body.parentid[0]
            strands.append((muscle, on(bone, body.pos / 2 + rim), on(bone, body.pos + rim)))

    if (model.eq_type != _CONNECT).any():
        raise NotImplementedError("only equalities of the kind connect work in Gazebo")
    ties = [
        (on(one, anchors[:3]), on(other, anchors[3:6]))
        for one, other, anchors in zip(model.eq_obj1id, model.eq_obj2id, model.eq_data, strict=True)
    ]
    return Rigging(
        skeleton.name,
        skeleton.joint_names,
        arm.stiffness.tolist(),
        arm.zero.tolist(),
        spans,
        pulleys,
        strands,
        ties,
        model.dof_damping.tolist(),
        model.jnt_dofadr[model.jnt_type == _BALL].tolist(),
        site(model.site("hand").id),
    )
