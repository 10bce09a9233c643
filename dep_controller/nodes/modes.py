"""The controller's services for sequences: it alone knows the phase and time of the motion."""

from collections.abc import Callable
from typing import Any

from dep_controller.arm.player import Player
from dep_controller.arm.policy import Policy
from dep_controller.arrays import Array
from dep_controller.msg import SnapshotEvent
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.wire import SENDING
from dep_controller.snapshots.sequence import Score
from dep_controller.srv import ApplySequence


class PlayerServices:
    """Starts and stops the player, and reports what it does."""

    def __init__(self, node: BaseNode, policy: Policy, on_recall: Callable[[str], None]) -> None:
        self._node, self._policy, self._on_recall = node, policy, on_recall
        self._player = Player(policy)
        self._events = node.create_publisher(SnapshotEvent, "snapshots/events", SENDING)
        node.serve(ApplySequence, "dep/apply_sequence", self._start)
        node.serve_trigger("snapshots/stop", self.stop)

    def step(self, lengths: Array) -> None:
        """Call it once for each step of the policy, after the targets are out."""
        if event := self._player.step(lengths):
            if event.action == "recall":
                self._on_recall(event.name)
            self._node.get_logger().info(event.message)
            self._events.publish(SnapshotEvent(**event._asdict()))

    def stop(self) -> str:
        """End the sequence, if there is one."""
        stopped = self._player.stop()
        return "stopped; the present mode goes on" if stopped else "no sequence is playing"

    def _start(self, request: Any, _: Any) -> str:
        score = Score.from_text(request.sequence, request.snapshots)
        self._player.start(score)
        first = score.sequence.steps[0]
        when = f"at phase {first.at.phase:g} of {first.at.muscle}" if first.at else "now"
        when = when if self._policy.arm_enabled else "after arm/enable"
        return f"{first.name!r} starts {when}; learning is frozen from then on"
