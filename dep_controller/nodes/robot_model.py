"""`robot_description` and `joint_states`, from which viewers draw a simulated arm."""

from array import array
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.wire import SENDING
from dep_controller.sim.physics import Physics
from dep_controller.sim.skeleton import Skeleton
from dep_controller.sim.urdf import urdf

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
REPEAT_INTERVAL = 0.2  # s


class RobotModel:
    """For any node that owns a `Physics`."""

    def __init__(self, node: BaseNode, physics: Physics) -> None:
        self._physics, self._skeleton = physics, Skeleton(physics.arm.model)
        self._state = JointState(name=self._skeleton.joint_names)
        self._states = node.create_publisher(JointState, "joint_states", SENDING)
        description = node.create_publisher(String, "robot_description", LATCHED)
        description.publish(String(data=urdf(self._skeleton)))
        self._published = False
        node.every(REPEAT_INTERVAL, self._repeat)

    def publish(self, stamp: Any) -> None:
        """Send the present pose, if anyone listens."""
        self._state.header.stamp = stamp
        if self._states.get_subscription_count():
            self._state.position = array("d", self._skeleton.positions(self._physics.pose))
            self._states.publish(self._state)
            self._published = True

    def _repeat(self) -> None:
        """Repeat the pose while time stands still, for a viewer that has only just come."""
        if not self._published:
            self.publish(self._state.header.stamp)
        self._published = False
