"""Your own robot behind the guard, with its limits, watchdog, stop and enable.

dep run --arm examples/own_body.py:ToyBody --arm-file examples/toy_robot.yaml \\
    --params-file examples/toy_params.yaml --view
dep arm enable
"""

import time

from toy_robot import STIFFNESS, ToyRobot

from dep_controller.arm.body import Body, Reading


class ToyBody(Body):
    def __init__(self, arm, port):
        """Open the device at `port`, and move nothing."""
        self._robot = ToyRobot(len(arm.muscles))

    def read(self):
        """Called 100 times a second. The values follow the order of the arm file's muscles."""
        self._robot.run(0.01)
        lengths, tensions = self._robot.lengths.copy(), self._robot.tensions
        return Reading(time.monotonic(), lengths, tensions, springs=tensions / STIFFNESS)

    def write(self, targets):
        """Called only once the arm has been enabled, with lengths that have passed the guard."""
        self._robot.command(targets)
