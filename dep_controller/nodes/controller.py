"""The node `dep_controller`: answers each pair of readings with motor targets."""

import statistics
import time
from collections import deque
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.coupled import CoupledPolicy
from dep_controller.arm.exploring import ExploringPolicy
from dep_controller.arm.pace import LONGEST_BRIDGED_GAP, Pace
from dep_controller.arrays import Array
from dep_controller.msg import ArmStatus, DepStatus, Weights
from dep_controller.nodes.base import WARNING_INTERVAL, BaseNode
from dep_controller.nodes.exploration import ExploreSwitch
from dep_controller.nodes.live_settings import LiveSettings
from dep_controller.nodes.modes import PlayerServices
from dep_controller.nodes.parameters import (
    CONTROLLER,
    ControllerOptions,
    PartnerOptions,
    controller_setup,
)
from dep_controller.nodes.partner import WEIGHT, Partner
from dep_controller.nodes.readings import Readings
from dep_controller.nodes.runtime import run_node
from dep_controller.nodes.wire import ARM_MARK, LISTENING, SENDING, doubles, floats, stamp_at
from dep_controller.recording.joints import JointWriter
from dep_controller.snapshots.packed import pack, unpack
from dep_controller.srv import ApplyMode, CaptureMode

REPORT_INTERVAL = 0.1  # s
_IDLE = 0.5  # s without readings before the status says so
_BRIDGE_START = 15.0  # s that a bridge may take to open its body before its silence is odd


class ControllerNode(BaseNode):
    """Follows the stamps that it is sent, and never compares them with its own clock."""

    def __init__(self) -> None:
        super().__init__(CONTROLLER)
        options = self.load(ControllerOptions)
        _, settings = controller_setup(self.given)
        arm = ArmFile.load(options.arm_file)
        self.refuse_rival_on("dep/status")

        self.policy = ExploringPolicy(arm, settings)
        partner = self.load(PartnerOptions, live=WEIGHT)
        if partner.partner_lengths:
            self.policy = CoupledPolicy(
                arm, settings, partner.partner_weight, partner.partner_delay
            )
            self._partner = Partner(self, self.policy, partner)
        self._settings = LiveSettings(self, self.policy.controller)
        self._explore = ExploreSwitch(self, self.policy)
        self._pace = Pace(settings.rate)
        self._writer = JointWriter(ARM_MARK + arm.fingerprint, arm.muscles)
        self._answer = b""
        self._answered: int | None = None  # The stamp of `_answer`.
        self._before: tuple[Array, Array] = np.empty(0), np.empty(0)
        self._arm_status: Any = None
        self._snapshot = ""
        self._cycles = self._repeats = self._gaps = 0
        self._cycle_times: deque[float] = deque(maxlen=round(settings.rate))
        self._last_cycle = -_IDLE

        self._targets = self.create_publisher(JointState, "motor_targets", SENDING)
        self._status = self.create_publisher(DepStatus, "dep/status", SENDING)
        self._weights = self.create_publisher(Weights, "dep/weights", SENDING)
        self.create_subscription(ArmStatus, "arm/status", self._on_arm_status, LISTENING)
        self._readings = Readings(self, arm, self._on_readings, bridged=options.bridged)
        self._player = PlayerServices(self, self.policy, self._show_recalled)
        self.serve(CaptureMode, "dep/capture", self._capture)
        self.serve(ApplyMode, "dep/apply", self._apply)
        self.serve_trigger("dep/reset", self._reset)
        self.every(REPORT_INTERVAL, self._report)
        self.every(WARNING_INTERVAL, self._warn)

    def _on_readings(self, stamp: int, lengths: Array, tensions: Array) -> None:
        started = time.perf_counter()
        if stamp == self._answered:
            self._targets.publish(self._answer)
            self._repeats += 1
            return
        # Behind a bridge, nothing may be learned before it has said whether the arm is held.
        if self._readings.bridged and self._arm_status is None:
            return
        steps = self._pace.steps(stamp)
        if steps == 0:
            return
        self._gaps = self._gaps + 1 if steps is None else 0
        for missed in range(1, steps or 1):  # Spread a short gap's motion over its steps.
            share, (l0, f0) = missed / (steps or 1), self._before
            self.policy.step(l0 + share * (lengths - l0), f0 + share * (tensions - f0))
        targets = self.policy.step(lengths, tensions, after_gap=steps is None)
        self._answer = self._writer.message(stamp, doubles(targets))
        self._targets.publish(self._answer)

        for _ in range(steps or 1):
            self._player.step(lengths)
        self._answered, self._before = stamp, (lengths, tensions)
        self._cycles, self._repeats = self._cycles + 1, 0
        self._last_cycle = time.perf_counter()
        self._cycle_times.append(self._last_cycle - started)

    def _on_arm_status(self, status: Any) -> None:
        self._arm_status = status
        self.policy.arm_enabled = status.state == ArmStatus.ENABLED

    def _capture(self, _: Any, response: Any) -> str:
        response.snapshot = pack(self.policy.capture())
        return "captured"

    def _apply(self, request: Any, _: Any) -> str:
        snapshot = unpack(request.snapshot)
        notes = self.policy.recall(
            snapshot, request.transition, keep_learning=request.keep_learning
        )
        self._player.stop()
        self._show_recalled(request.name)
        learning = "learning goes on" if request.keep_learning else "learning is frozen"
        held = [] if self.policy.arm_enabled else ["the arm holds still until arm/enable"]
        done = f"recalled {request.name!r} over {request.transition:g} s"
        return "; ".join([done, learning, *notes, *held])

    def _show_recalled(self, name: str) -> None:
        self._snapshot = name
        self._settings.refresh()

    def _reset(self) -> str:
        self._player.stop()
        self.policy.reset()
        frozen = "" if self.policy.controller.settings.learning else "; learning is still frozen"
        return f"C is zero{frozen}"

    def _mode(self) -> Any:
        if time.perf_counter() - self._last_cycle > _IDLE:
            return DepStatus.WAITING
        if not self.policy.controller.settings.learning:
            return DepStatus.FROZEN
        if self.policy.searching:
            return DepStatus.EXPLORING
        return DepStatus.PAUSED if self.policy.paused else DepStatus.LEARNING

    def _report(self) -> None:
        self._explore.report()
        controller, times = self.policy.controller, self._cycle_times or [0.0]
        header = Header(stamp=stamp_at(self._answered or 0))
        status = DepStatus(
            header=header,
            mode=self._mode(),
            snapshot=self._snapshot if controller.recalled else "",
            blending=controller.blending,
            cycle_time_median=statistics.median(times),
            cycle_time_max=max(times),
            cycles=self._cycles,
            overruns=self._pace.overruns,
            rejected=self._readings.rejected,
        )
        self._status.publish(status)
        if self._weights.get_subscription_count():
            matrix, muscles = controller.weights, self.policy.arm.muscles
            rows, columns = matrix.shape
            self._weights.publish(
                Weights(
                    header=header, muscles=muscles, rows=rows, columns=columns, data=floats(matrix)
                )
            )

    def _warn(self) -> None:
        if self._arm_status is not None and self._arm_status.paused:
            return
        awaited = self._readings.bridged and self._arm_status is None
        if awaited and time.monotonic() - self._born < _BRIDGE_START:
            return
        self._readings.warn_of_silence()
        if self._repeats > self.policy.controller.settings.rate:
            self.complain("tendon_lengths", "header.stamp stands still, so the targets do too")
        if self._gaps > 2:
            problem = f"its stamps are over {LONGEST_BRIDGED_GAP} s apart, so nothing is learned"
            self.complain("tendon_lengths", f"{problem}; send more often, or lower `rate`")


def main() -> int:
    """Run the node."""
    return run_node(ControllerNode)
