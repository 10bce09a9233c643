"""The bridge's half of the loop: readings out, an answer in, a guarded command to the body."""

import time
from collections import deque
from typing import Any

from sensor_msgs.msg import JointState

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Body, Fault
from dep_controller.arm.extremes import Extremes
from dep_controller.arm.guard import WATCHDOG, Guard, State
from dep_controller.errors import DepError
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.wire import (
    ARM_MARK,
    BRIDGE_MARK,
    LISTENING,
    SENDING,
    Layout,
    doubles,
    stamp_at,
)
from dep_controller.recording.joints import JointWriter, stamp_of

SETTLING_TIME = 0.3  # s for which the guard stays with an arm that it stops for good
_MAX_TARGET = 1e100  # m; the guard cuts any finite target down to the travel.


class Cycle:
    """Runs a real body.

    A cycle begins with a reading. It ends with a command as soon as the controller has
    answered, or else when the next one is due, so the guard acts with or without answers.
    """

    def __init__(self, node: BaseNode, body: Body, arm: ArmFile, rate: float) -> None:
        self.node, self.body, self.period = node, body, 1 / rate
        self.guard = Guard(arm, body.read())
        self.count = self.missed = 0
        self.extremes = Extremes(len(arm.muscles), self.period)
        self.disagreement = ""  # Why the controller's targets cannot be used.
        # Stamps look like the wall clock's, but never jump with it.
        self._epoch = time.time_ns() - time.monotonic_ns()
        self._layout = Layout(arm.muscles, "position", _MAX_TARGET)
        self._mark = ARM_MARK + arm.fingerprint
        self._recent: deque[int] = deque(maxlen=max(1, round(WATCHDOG * rate)))
        self._under_way = self._answered = False
        self._writer = JointWriter(BRIDGE_MARK, arm.muscles)
        self._now, self._lengths, self._springs = 0, b"", b""
        self._length_topic = node.create_publisher(JointState, "tendon_lengths", SENDING)
        self._spring_topic = node.create_publisher(JointState, "spring_sensors", SENDING)
        node.create_subscription(JointState, "motor_targets", self._on_targets, LISTENING, raw=True)
        node.every(self.period, self._tick)

    @property
    def stamp(self) -> Any:
        """The stamp of the latest readings."""
        return stamp_at(self._now)

    @property
    def paused(self) -> bool:
        """Whether time stands still."""
        return False

    def wind_down(self) -> None:
        """Hold, and take up the slack that the arm's momentum makes."""
        moving = self.guard.state is State.ENABLED
        self.guard.stop("the bridge is shutting down")
        for _ in range(round(SETTLING_TIME / self.period) if moving else 0):
            self._command()
            time.sleep(self.period)
            self.guard.sense(self.body.read())

    def _tick(self) -> None:
        if self._under_way:
            self._end()
        self._begin()

    def _begin(self) -> None:
        self.guard.sense(self.body.read())
        reading = self.guard.reading  # It has put NaN in place of a malformed one.
        self._now = now = self._epoch + round(reading.time * 1e9)
        self._recent.append(now)
        self._under_way, self._answered = True, False
        self.count += 1
        self._lengths = self._writer.message(now, doubles(reading.lengths))
        springs, tensions = doubles(reading.springs), doubles(reading.tensions)
        self._springs = self._writer.message(now, springs, tensions)
        self._send()
        self.extremes.add(reading)  # After sending, so that the controller works meanwhile.

    def _send(self) -> None:
        self._length_topic.publish(self._lengths)
        self._spring_topic.publish(self._springs)

    def _end(self) -> None:
        self._under_way = False
        self.missed += not self._answered
        self._command()

    def _command(self) -> None:
        if (command := self.guard.command()) is not None:
            self.body.write(command)

    def _on_answer(self) -> None:
        self._end()

    def _on_targets(self, message: bytes) -> None:
        stamp = stamp_of(message)
        if stamp not in self._recent:
            if self.count > len(self._recent):
                problem = "message dropped: its stamp is not that of a recent reading"
                self.node.complain("motor_targets", problem)
            return
        while self._recent[0] != stamp:  # An older answer must not undo this one.
            self._recent.popleft()
        try:
            targets = self._layout.values(message)
        except DepError as error:
            targets = None
            self.node.complain("motor_targets", f"message dropped: {error}")
        mark, self.disagreement = self._layout.frame_id, ""
        if mark != self._mark and mark.startswith(ARM_MARK):
            self.disagreement = "the controller uses another arm file; give both the same arm_file"
            self.guard.fault(Fault(self.disagreement))
        elif targets is None:
            return
        else:
            self.guard.want(targets)
        if self._under_way and stamp == self._recent[-1]:
            self._answered = True
            self._on_answer()
