import xml.etree.ElementTree as ET

import mujoco
import pytest

from dep_controller.arm.arm_file import ArmFile
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.model import ArmModel
from dep_controller.sim.scenes import SCENES
from dep_controller.sim.skeleton import Skeleton


@pytest.mark.ros
@pytest.mark.parametrize("arm", ["mujoco", pytest.param("gazebo", marks=pytest.mark.gazebo)])
def test_a_viewer_that_joins_a_paused_simulator_can_draw_the_arm(start_graph, arm):
    from sensor_msgs.msg import JointState
    from std_msgs.msg import String

    from dep_controller.nodes.robot_model import LATCHED

    running = start_graph(arm=arm, scene="pendulum-30cm", paused=True, lockstep=True)
    simulation = running.simulation()
    simulation.guide("anticlockwise", 2.0)
    hand = simulation.run(1.0)[-1]

    descriptions = []
    running.client.node.create_subscription(
        String, "robot_description", descriptions.append, LATCHED
    )
    states = running.record(JointState, "joint_states")
    running.wait(lambda: descriptions and states)
    joints = ET.fromstring(descriptions[0].data).findall("joint")
    assert states[0].name == [j.get("name") for j in joints if j.get("type") != "fixed"]
    assert states[0].header.stamp == simulation.status.header.stamp

    model = ArmModel.build(ArmFile(), SCENES["pendulum-30cm"], Anatomy(), 0).model
    data = mujoco.MjData(model)
    data.qpos[:] = Skeleton(model).qpos(dict(zip(states[0].name, states[0].position, strict=True)))
    mujoco.mj_kinematics(model, data)
    assert data.site("hand").xpos == pytest.approx(hand, abs=1e-5)
