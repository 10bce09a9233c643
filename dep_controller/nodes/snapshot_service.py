"""The node `snapshot_service`: does the file work, so that the control loop never waits on it."""

import os
from dataclasses import replace
from typing import Any

from rcl_interfaces.srv import GetParameters

from dep_controller.errors import DepError
from dep_controller.msg import SnapshotEvent, SnapshotInfo
from dep_controller.nodes import place
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.client import Client
from dep_controller.nodes.exploration import keep_finds
from dep_controller.nodes.parameters import CONTROLLER, SNAPSHOT_SERVICE, SnapshotOptions
from dep_controller.nodes.runtime import run_node
from dep_controller.nodes.snapshot_folder import tell_folder
from dep_controller.nodes.wire import SENDING
from dep_controller.snapshots.packed import pack, unpack
from dep_controller.snapshots.sequence import Score, Sequence, Step
from dep_controller.snapshots.snapshot import Snapshot
from dep_controller.snapshots.store import Store
from dep_controller.srv import (
    ApplyMode,
    ApplySequence,
    BlendSnapshots,
    CaptureMode,
    DeleteSnapshot,
    ListSnapshots,
    PlayMode,
    PlaySequence,
    RecallSnapshot,
    SaveSnapshot,
)

CONTROLLER_TIMEOUT = 3.0  # s; below the callers' own, so that they get the reason.
_CHEAP_CALL = GetParameters, f"{CONTROLLER}/get_parameters"


class SnapshotService(BaseNode):
    """Reads the files and checks everything, before the controller hears of a mode."""

    def __init__(self) -> None:
        super().__init__(SNAPSHOT_SERVICE)
        self.store = Store(self.load(SnapshotOptions).snapshots)
        tell_folder(self._claim, self.store.folder)
        network = os.environ[place.NETWORK_VARIABLE]
        self.controller = Client(self.get_namespace(), network, CONTROLLER_TIMEOUT)
        self.controller.connect(CaptureMode, "dep/capture")
        self.controller.connect(ApplyMode, "dep/apply")
        self.controller.connect(ApplySequence, "dep/apply_sequence")
        self.controller.connect(*_CHEAP_CALL)
        self._events = self.create_publisher(SnapshotEvent, "snapshots/events", SENDING)
        self.serve(SaveSnapshot, "snapshots/save", self._save)
        self.serve(RecallSnapshot, "snapshots/recall", self._recall)
        self.serve(ListSnapshots, "snapshots/list", self._list)
        self.serve(DeleteSnapshot, "snapshots/delete", self._delete)
        self.serve(BlendSnapshots, "snapshots/blend", self._blend)
        self.serve(PlayMode, "snapshots/play", self._play)
        self.serve(PlaySequence, "snapshots/sequence", self._sequence)
        keep_finds(self, self.store, self.announce)
        self.get_logger().info(f"snapshots are kept in {self.store.folder}")

    def announce(self, action: str, name: str, message: str) -> str:
        """Log and publish what was done, and return the message."""
        self.get_logger().info(message)
        self._events.publish(SnapshotEvent(action=action, name=name, message=message))
        return message

    def close(self) -> None:
        """Leave the graph."""
        self.controller.close()

    def _save(self, request: Any, response: Any) -> str:
        self.store.path(request.name)  # A bad name is refused before the controller is asked.
        text = self.controller.call(CaptureMode, "dep/capture").snapshot
        return self._keep(unpack(text), request, response)

    def _blend(self, request: Any, response: Any) -> str:
        return self._keep(_step(request).mode(self.store.load), request, response)

    def _keep(self, mode: Snapshot, request: Any, response: Any) -> str:
        noted = replace(mode, note=request.note)
        response.path = str(self.store.save(request.name, noted, overwrite=request.overwrite))
        empty = "" if mode.weights.any() else "; its matrix is zero, so it will hold the arm still"
        return self.announce("save", request.name, f"saved {response.path}{empty}")

    def _recall(self, request: Any, _: Any) -> str:
        message = self._hand_over(
            ApplyMode,
            "dep/apply",
            name=request.name,
            snapshot=pack(self.store.load(request.name)),
            transition=request.transition,
            keep_learning=request.keep_learning,
        )
        return self.announce("recall", request.name, message)

    def _play(self, request: Any, _: Any) -> str:
        if request.phase and not request.muscle:
            raise DepError("a phase needs a muscle")
        at = {"muscle": request.muscle, "phase": request.phase} if request.muscle else None
        step = _step(request, transition=request.transition, at=at)
        return self._start(Score(Sequence([step]), [step.mode(self.store.load)]))

    def _sequence(self, request: Any, _: Any) -> str:
        return self._start(Sequence.from_yaml(request.yaml).load(self.store))

    def _start(self, score: Score) -> str:
        text, modes = score.to_text()
        return self._hand_over(ApplySequence, "dep/apply_sequence", sequence=text, snapshots=modes)

    def _hand_over(self, kind: Any, service: str, /, **request: Any) -> str:
        # A stalled controller must not find a new mode waiting for it after we gave up.
        self.controller.request(*_CHEAP_CALL)
        return str(self.controller.call(kind, service, **request).message)

    def _list(self, _: Any, response: Any) -> str:
        response.folder = str(self.store.folder)
        response.snapshots = [SnapshotInfo(**entry._asdict()) for entry in self.store.entries()]
        return f"{len(response.snapshots)} in {self.store.folder}"

    def _delete(self, request: Any, _: Any) -> str:
        return self.announce("delete", request.name, f"deleted {self.store.delete(request.name)}")


def _step(request: Any, **more: Any) -> Step:
    return Step.of(
        request.names, request.weights, amplitude=request.amplitude, tempo=request.tempo, **more
    )


def main() -> int:
    """Run the node."""
    return run_node(SnapshotService)
