"""The URDF, read back by MuJoCo's own parser, must be the arm that it was written from."""

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dep_controller.arm.arm_file import ArmFile
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.model import ArmModel
from dep_controller.sim.scenes import SCENES
from dep_controller.sim.skeleton import Skeleton, euler_angles
from dep_controller.sim.urdf import urdf

KEEP_ALL = '<mujoco><compiler discardvisual="false" fusestatic="false"/></mujoco></robot>'


def posed(model, qpos):
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_kinematics(model, data)
    return data


@pytest.mark.parametrize("scene", SCENES)
def test_joint_states_put_every_shape_of_the_urdf_where_the_model_has_it(scene):
    model = ArmModel.build(ArmFile(), SCENES[scene], Anatomy(), 0).model
    skeleton = Skeleton(model)
    copy = mujoco.MjModel.from_xml_string(urdf(skeleton).replace("</robot>", KEEP_ALL))
    assert copy.body_mass.sum() == pytest.approx(model.body_mass.sum(), abs=1e-4)
    for turn in np.random.default_rng(0).uniform(-0.7, 0.7, (20, model.nv)):
        qpos = model.qpos0.copy()
        mujoco.mj_integratePos(model, qpos, turn, 1)
        message = dict(zip(skeleton.joint_names, skeleton.positions(qpos), strict=True))
        assert skeleton.qpos(message) == pytest.approx(qpos)

        original = posed(model, qpos)
        read = posed(copy, [message[copy.joint(index).name] for index in range(copy.njnt)])
        for place, axes in zip(original.geom_xpos, original.geom_xmat, strict=True):
            errors = abs(read.geom_xpos - place).sum(1) + abs(read.geom_xmat - axes).sum(1)
            assert errors.min() < 1e-8


@pytest.mark.parametrize("pitch", [-np.pi / 2, -0.4, 0, 1.0, np.pi / 2])
def test_euler_angles_give_the_rotation_back_even_in_gimbal_lock(pitch):
    rotation = Rotation.from_euler("xyz", (0.3, pitch, -2.0)).as_matrix()
    again = Rotation.from_euler("xyz", euler_angles(rotation)).as_matrix()
    assert again == pytest.approx(rotation)
