"""The simulated hand on the graph: where it is, and three ways to guide it."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, WrenchStamped

from dep_controller.arrays import Array
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.robot_model import RobotModel
from dep_controller.nodes.wire import LISTENING, SENDING
from dep_controller.sim.guide import FREQUENCY, Grip, lead, push
from dep_controller.sim.physics import Physics
from dep_controller.srv import GuideHand

FRAME = "world"
LAPSE = 0.2  # Simulated seconds for which a force or a point outlasts its message.
MAX_FORCE = 1000.0  # N
MAX_REACH = 10.0  # m


class SimTopics:
    """For any node that owns a `Physics`."""

    def __init__(self, node: BaseNode, physics: Physics, frequency: float = FREQUENCY) -> None:
        self._node, self._physics, self._frequency = node, physics, frequency
        self._robot = RobotModel(node, physics)
        self._hand = PointStamped()
        self._hand.header.frame_id = FRAME
        self._hands = node.create_publisher(PointStamped, "sim/hand", SENDING)
        node.create_subscription(WrenchStamped, "sim/guide_force", self._on_force, LISTENING)
        node.create_subscription(PointStamped, "sim/guide_point", self._on_point, LISTENING)
        node.serve(GuideHand, "sim/guide", self._lead)

    def publish(self, stamp: Any) -> None:
        """Send the present state. With nobody listening, lock-step is spared the work."""
        if self._hands.get_subscription_count():
            self._hand.header.stamp, point = stamp, self._hand.point
            point.x, point.y, point.z = self._physics.hand.tolist()
            self._hands.publish(self._hand)
        self._robot.publish(stamp)

    def _on_force(self, message: Any) -> None:
        force = self._checked("sim/guide_force", message.wrench.force, MAX_FORCE)
        if force is not None:
            self._physics.guide = push(force, self._physics.time + LAPSE)

    def _on_point(self, message: Any) -> None:
        point = self._checked("sim/guide_point", message.point, MAX_REACH)
        if point is None:
            return
        grip, until = self._physics.guide, self._physics.time + LAPSE
        if isinstance(grip, Grip):  # Keep it: its damper remembers the last step.
            grip.point, grip.until = lambda _: point, until
        else:
            self._physics.guide = Grip(lambda _: point, until)

    def _lead(self, request: Any, _: Any) -> str:
        manner = {"frequency": request.frequency or self._frequency, "amplitude": request.amplitude}
        given = {name: value for name, value in manner.items() if value}
        self._physics.guide = lead(request.pattern, self._physics.time, request.seconds, **given)
        return f"leading the hand {request.pattern} for {request.seconds:g} s"

    def _checked(self, topic: str, vector: Any, limit: float) -> Array | None:
        values = (vector.x, vector.y, vector.z)
        if math.hypot(*values) <= limit:
            return np.array(values)
        self._node.complain(topic, f"message dropped: {values} is not within {limit:g} of zero")
        return None
