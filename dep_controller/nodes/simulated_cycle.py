"""The loop around a simulator, whose time can wait, race, pause and start again."""

import math
import time
from typing import Any

from rosgraph_msgs.msg import Clock
from std_srvs.srv import SetBool

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.guard import Guard
from dep_controller.errors import DepError
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.cycle import Cycle
from dep_controller.nodes.parameters import BridgeOptions
from dep_controller.nodes.sim_topics import SimTopics
from dep_controller.nodes.wire import SENDING, nanoseconds, stamp_at
from dep_controller.sim.body import SimulatedBody
from dep_controller.srv import StepSimulation

RESEND_INTERVAL = 0.05  # s
PATIENCE = 5.0  # s that lock-step waits for an answer
FIRST_PATIENCE = 60.0  # s; the controller may still be starting.
MAX_STEP = 1e6  # s


class SimulatedCycle(Cycle):
    """Time starts at the first answer, so a seed gives the same run at any speed."""

    body: SimulatedBody

    def __init__(
        self, node: BaseNode, body: SimulatedBody, arm: ArmFile, options: BridgeOptions
    ) -> None:
        super().__init__(node, body, arm, options.rate)
        self.guard = Guard(arm, body.read(), enabled=True)
        self._epoch = 0
        self._lockstep = options.lockstep
        self._cycles_left = 0 if options.paused else math.inf
        self._started = False
        self._sent_at, self._resends = 0.0, 0
        self._topics = SimTopics(node, body.physics)
        # Relative, so that each namespace has a clock of its own.
        self._clock = node.create_publisher(Clock, "clock", SENDING)
        node.serve(SetBool, "sim/pause", self._pause)
        node.serve(StepSimulation, "sim/step", self._step)
        node.serve_trigger("sim/reset", self._reset)

    @property
    def paused(self) -> bool:
        """Whether time stands still, with the controller caught up."""
        return self._cycles_left == 0 and self._under_way and self._answered

    def wind_down(self) -> None:
        """A simulated arm ends with its bridge."""
        self.guard.stop("the bridge is shutting down")

    def _tick(self) -> None:
        waits = self._lockstep or not self._started or self._cycles_left == 0
        if self._under_way and waits and not self._answered:
            self._ask_again()
        elif not self.paused:
            super()._tick()

    def _ask_again(self) -> None:
        if time.monotonic() - self._sent_at < RESEND_INTERVAL:
            return
        # Counted, not timed: a bridge that was itself suspended must not blame the controller.
        self._resends += 1
        patience = PATIENCE if self._started else FIRST_PATIENCE
        if self._lockstep and self._resends * RESEND_INTERVAL > patience:
            raise DepError(f"lock-step got no motor_targets for {patience:g} s")
        self._send()

    def _begin(self) -> None:
        self._resends = 0
        super()._begin()

    def _send(self) -> None:
        super()._send()
        self._sent_at = time.monotonic()
        stamp = self.stamp
        if self._clock.get_subscription_count():
            self._clock.publish(Clock(clock=stamp))
        self._topics.publish(stamp)

    def _end(self) -> None:
        super()._end()
        self.body.advance(self.period)
        self._cycles_left -= 1

    def _on_answer(self) -> None:
        self._started = True
        if self._cycles_left:
            self._end()
            if self._lockstep:
                self._begin()

    def _pause(self, request: Any, _: Any) -> str:
        self._cycles_left = 0 if request.data else math.inf
        return "paused" if request.data else "running"

    def _step(self, request: Any, response: Any) -> str:
        if not 0 < request.seconds <= MAX_STEP:
            raise DepError(f"seconds must be above 0 and at most {MAX_STEP:g}")
        self._cycles_left = max(1, round(request.seconds / self.period))
        until = self.body.physics.time + self._cycles_left * round(self.period, 9)
        response.until = stamp_at(round(until * 1e9))
        return f"running until {nanoseconds(response.until) / 1e9:g} s"

    def _reset(self) -> str:
        self.body.reset()
        # Held, so that the controller keeps its mode and nothing moves unasked.
        self.guard = Guard(self.guard.arm, self.body.read())
        self.guard.reason = "the world was reset"
        self._recent.clear()
        self._begin()
        return "the world is back at its start; the arm holds until arm/enable"
