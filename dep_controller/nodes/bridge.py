"""The node `arm_bridge`: owns the clock, and stands with the guard in front of a body."""

import signal
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Header

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.guard import BLEND_IN, State
from dep_controller.errors import DepError
from dep_controller.msg import ArmStatus
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.bodies import open_body
from dep_controller.nodes.cycle import Cycle
from dep_controller.nodes.diagnostics import diagnose
from dep_controller.nodes.parameters import BRIDGE, HARDWARE, SIMULATORS, BridgeOptions
from dep_controller.nodes.place import STOP_SIGNAL
from dep_controller.nodes.runtime import run_node
from dep_controller.nodes.wire import SENDING

STATUS_INTERVAL = 0.1  # s
DIAGNOSTICS_INTERVAL = 1.0  # s


class Bridge(BaseNode):
    """The arm's services and status, around the cycle that drives it."""

    def __init__(self) -> None:
        super().__init__(BRIDGE)
        self._options = options = self.load(BridgeOptions)
        arm = ArmFile.load(options.arm_file, physical=options.arm in HARDWARE)
        self._body = open_body(options, arm, self.get_namespace())
        try:
            self.refuse_rival_on("tendon_lengths")
            self._cycle = self._make_cycle(arm)
        except BaseException:
            self._body.close()
            raise
        self._started_at = self._cycle.guard.reading.time
        self._shown: tuple[Any, ...] = (None, None, None)
        self._stop_signalled = False
        signal.signal(STOP_SIGNAL, lambda *_: setattr(self, "_stop_signalled", True))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [STOP_SIGNAL])

        self._status = self.create_publisher(ArmStatus, "arm/status", SENDING)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", SENDING)
        self.serve_trigger("arm/enable", self._enable)
        self.serve_trigger("arm/stop", self._stop)
        for name, action in self._body.actions().items():
            self.serve_trigger(f"arm/{name}", action)
        self.every(STATUS_INTERVAL, self._publish_status)
        self.every(DIAGNOSTICS_INTERVAL, self._publish_diagnostics)

    def after_event(self) -> None:
        """Make any change of state known at once."""
        guard = self._cycle.guard
        if self._stop_signalled:
            self._stop_signalled = False
            self._stop()
        shown = (guard.state, guard.reason, self._cycle.paused)
        if shown != self._shown:
            self._publish_status()
            if shown[:2] != self._shown[:2]:
                self._log_state()
            self._shown = shown
        if 0 < self._options.seconds <= guard.reading.time - self._started_at:
            if guard.state is State.FAULTED:
                raise DepError(f"the run ended in a fault: {guard.reason}")
            self.finished = True

    def close(self) -> None:
        """Hold the arm before the link to it closes."""
        self.cut_short = bool(self._options.seconds) and not self.finished
        with self._body:
            self._cycle.wind_down()
        self._publish_status()

    def _make_cycle(self, arm: ArmFile) -> Cycle:
        if self._options.arm not in SIMULATORS:
            return Cycle(self, self._body, arm, self._options.rate)
        from dep_controller.nodes.gazebo_cycle import GazeboCycle
        from dep_controller.nodes.simulated_cycle import SimulatedCycle
        from dep_controller.sim.body import SimulatedBody

        assert isinstance(self._body, SimulatedBody)
        kind = GazeboCycle if self._options.arm == "gazebo" else SimulatedCycle
        return kind(self, self._body, arm, self._options)

    def _enable(self) -> str:
        guard = self._cycle.guard
        if guard.state is State.ENABLED:
            return "the arm is enabled already"
        try:
            if self._cycle.disagreement:
                raise DepError(self._cycle.disagreement)
            guard.enable(self._body.prepare)
        except DepError as error:
            raise DepError(f"not enabled: {error}") from error
        return f"enabled; the arm blends in over {BLEND_IN:g} s"

    def _stop(self) -> str:
        self._cycle.guard.stop()
        return f"the arm holds until arm/enable ({self._cycle.guard.reason})"

    def _log_state(self) -> None:
        guard = self._cycle.guard
        if guard.state is State.FAULTED:
            self.get_logger().error(f"fault, holding until arm/enable: {guard.reason}")
        else:
            self.get_logger().info(f"{guard.state}: {guard.reason or 'following the controller'}")

    def _publish_status(self) -> None:
        cycle, options = self._cycle, self._options
        status = ArmStatus(
            header=Header(stamp=cycle.stamp),
            state=str(cycle.guard.state),
            reason=cycle.guard.reason,
            body=options.arm,
            scene=options.scene if options.simulated else "",
            muscles=cycle.guard.arm.muscles,
            paused=cycle.paused,
            cycles=cycle.count,
            missed_cycles=cycle.missed,
        )
        self._status.publish(status)

    def _publish_diagnostics(self) -> None:
        cycle, options = self._cycle, self._options
        counts = {"cycles": cycle.count, "missed cycles": cycle.missed}
        hardware = f"{options.arm} {options.port}".strip()
        self._diagnostics.publish(
            diagnose(self, hardware, cycle.guard, cycle.extremes, counts, self._body.health())
        )


def main() -> int:
    """Run the node."""
    return run_node(Bridge)
