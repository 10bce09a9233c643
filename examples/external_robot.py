"""Your own robot as a ROS node that speaks the three topics. No guard stands in front of it.

dep run --arm external --arm-file examples/toy_robot.yaml \\
    --params-file examples/toy_params.yaml --view
python examples/external_robot.py
"""

import contextlib
import os

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from toy_robot import ToyRobot

MUSCLES = ["east", "north", "west", "south"]  # As in the arm file.
PERIOD = 0.01  # s; one over the controller's `rate`.


class Robot(Node):
    def __init__(self):
        super().__init__("toy_robot")
        self._robot = ToyRobot(len(MUSCLES))
        self._lengths = self.create_publisher(JointState, "tendon_lengths", 10)
        self._springs = self.create_publisher(JointState, "spring_sensors", 10)
        self.create_subscription(JointState, "motor_targets", self._obey, qos_profile_sensor_data)
        self.create_timer(PERIOD, self._report)

    def _report(self):
        self._robot.run(PERIOD)
        lengths = JointState(name=MUSCLES, position=self._robot.lengths.tolist())
        springs = JointState(name=MUSCLES, effort=self._robot.tensions.tolist())
        # The controller pairs the two by their stamp.
        lengths.header.stamp = springs.header.stamp = self.get_clock().now().to_msg()
        self._lengths.publish(lengths)
        self._springs.publish(springs)

    def _obey(self, message):
        # Real winches need limits and a time-out here. own_body.py gets both from the guard.
        targets = dict(zip(message.name, message.position, strict=True))
        self._robot.command([targets[muscle] for muscle in MUSCLES])


if __name__ == "__main__":
    # Whoever can reach the topics can move the robot.
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Robot())
