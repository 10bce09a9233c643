"""The services that use modes as building blocks, on the controller and the snapshot service."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dep_controller.arm.player import Player
from dep_controller.arm.policy import Policy
from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.msg import SnapshotEvent
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.wire import SENDING
from dep_controller.snapshots.sequence import Score, Sequence, Step
from dep_controller.srv import ApplySequence, BlendSnapshots, PlayMode, PlaySequence

if TYPE_CHECKING:
    from dep_controller.nodes.snapshot_service import SnapshotService


class PlayerServices:
    """The controller's part: it alone knows the phase and the time of the motion."""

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


class ComposingServices:
    """The snapshot service's part: it reads the files and checks everything first."""

    def __init__(self, node: "SnapshotService") -> None:
        self._node = node
        node.controller.connect(ApplySequence, "dep/apply_sequence")
        node.serve(BlendSnapshots, "snapshots/blend", self._blend)
        node.serve(PlayMode, "snapshots/play", self._play)
        node.serve(PlaySequence, "snapshots/sequence", self._sequence)

    def _blend(self, request: Any, response: Any) -> str:
        store = self._node.store
        mode = replace(_step(request).mode(store), note=request.note)
        response.path = str(store.save(request.name, mode, overwrite=request.overwrite))
        return self._node.announce("save", request.name, f"saved {response.path}")

    def _play(self, request: Any, _: Any) -> str:
        if request.phase and not request.muscle:
            raise DepError("a phase needs a muscle")
        at = {"muscle": request.muscle, "phase": request.phase} if request.muscle else None
        step = _step(request, transition=request.transition, at=at)
        return self._send(Score(Sequence([step]), [step.mode(self._node.store)]))

    def _sequence(self, request: Any, _: Any) -> str:
        return self._send(Sequence.from_yaml(request.yaml).load(self._node.store))

    def _send(self, score: Score) -> str:
        controller, (sequence, modes) = self._node.controller, score.to_text()
        self._node.check_controller()
        started = controller.call(
            ApplySequence, "dep/apply_sequence", sequence=sequence, snapshots=modes
        )
        return str(started.message)


def _step(request: Any, **more: Any) -> Step:
    return Step.of(
        request.names, request.weights, amplitude=request.amplitude, tempo=request.tempo, **more
    )
