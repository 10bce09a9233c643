"""Driving a paused simulator from outside, one stretch of simulated time after another."""

from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.qos import QoSProfile

from dep_controller.arrays import Array
from dep_controller.msg import ArmStatus
from dep_controller.nodes.client import Client
from dep_controller.nodes.wire import nanoseconds
from dep_controller.srv import GuideHand, StepSimulation

# Deep and reliable: lock-step runs faster than a listener is sure to keep up with.
RECORDING = QoSProfile(depth=10_000)


class SimulationClient:
    """Since requests land between stretches, the same ones always give the same run."""

    def __init__(self, client: Client, watch: Callable[[], object] = lambda: None) -> None:
        """`watch` is called during every wait, and may raise to end it."""
        self.client, self._watch = client, watch
        self.status: Any = None
        self._path: dict[int, tuple[float, float, float]] = {}
        node = client.node
        node.create_subscription(ArmStatus, "arm/status", self._on_status, RECORDING)
        hand = node.create_subscription(PointStamped, "sim/hand", self._on_hand, RECORDING)
        self._wait(
            lambda: self.status and self.status.paused and hand.get_publisher_count(),
            "the simulator did not start",
        )

    def guide(self, pattern: str, seconds: float) -> None:
        """Have the simulated person lead the hand during the coming stretches."""
        self.client.call(GuideHand, "sim/guide", pattern=pattern, seconds=seconds)

    def run(self, seconds: float) -> Array:
        """Let simulated time pass, and return the path of the hand."""
        start = nanoseconds(self.status.header.stamp)
        until = nanoseconds(self.client.call(StepSimulation, "sim/step", seconds=seconds).until)
        self._wait(
            lambda: (
                until in self._path
                and self.status.paused
                and nanoseconds(self.status.header.stamp) == until
            ),
            "the simulator did not finish its step",
            seconds,
        )
        path = [point for stamp, point in self._path.items() if start < stamp <= until]
        self._path.clear()
        return np.array(path)

    def _wait(self, condition: Callable[[], object], what: str, seconds: float = 0) -> None:
        def done() -> object:
            self._watch()
            return condition()

        self.client.wait(done, what, self.client.timeout + 3 * seconds)

    def _on_status(self, status: Any) -> None:
        self.status = status

    def _on_hand(self, message: Any) -> None:
        point = message.point
        self._path[nanoseconds(message.header.stamp)] = (point.x, point.y, point.z)
