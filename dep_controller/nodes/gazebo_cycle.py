"""The loop around Gazebo, whose own controls do what sim/pause, sim/step and sim/reset do."""

import math
from typing import Any

from dep_controller.arm.arm_file import ArmFile
from dep_controller.errors import DepError
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.parameters import BridgeOptions
from dep_controller.nodes.simulated_cycle import SimulatedCycle
from dep_controller.sim.body import SimulatedBody
from dep_controller.sim.gazebo.physics import GazeboPhysics


class GazeboCycle(SimulatedCycle):
    """Keeps the loop and Gazebo's world paused or running together, in whole cycles."""

    def __init__(
        self, node: BaseNode, body: SimulatedBody, arm: ArmFile, options: BridgeOptions
    ) -> None:
        assert isinstance(body.physics, GazeboPhysics)
        self._gazebo = body.physics
        super().__init__(node, body, arm, options)
        node.get_logger().info(f"Gazebo runs in GZ_PARTITION={self._gazebo.partition}")

    def _tick(self) -> None:
        self._gazebo.listen()
        if self._gazebo.lost:
            raise DepError(self._gazebo.lost)
        if self._gazebo.rewound:
            self._begin()
        elif not self._gazebo.paused and not self._cycles_left:
            self._follow()
        super()._tick()

    def _begin(self) -> None:
        if self._gazebo.rewound:  # The jump must never reach the controller as a reading.
            self._follow()
            self._reset()
        else:
            super()._begin()

    def _end(self) -> None:
        self._gazebo.pause_next = self._cycles_left <= 1
        super()._end()
        if self._gazebo.paused:
            self._follow()

    def _follow(self) -> None:
        self._cycles_left = 0 if self._gazebo.paused else self._cycles_left or math.inf

    def _pause(self, request: Any, response: Any) -> str:
        message = super()._pause(request, response)
        if request.data and not self._gazebo.paused:
            self._cycles_left = 1  # Gazebo has begun it, and cannot take that back.
        return message
