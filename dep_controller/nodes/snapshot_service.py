"""The node `snapshot_service`: does the file work, so that the control loop never waits on it."""

import os
from dataclasses import replace
from typing import Any

from dep_controller.msg import SnapshotEvent, SnapshotInfo
from dep_controller.nodes import place
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.client import Client
from dep_controller.nodes.exploration import keep_finds
from dep_controller.nodes.modes import ComposingServices
from dep_controller.nodes.parameters import SNAPSHOT_SERVICE, SnapshotOptions
from dep_controller.nodes.runtime import run_node
from dep_controller.nodes.wire import SENDING
from dep_controller.snapshots.snapshot import Snapshot
from dep_controller.snapshots.store import Store
from dep_controller.srv import (
    ApplyMode,
    CaptureMode,
    DeleteSnapshot,
    ListSnapshots,
    RecallSnapshot,
    SaveSnapshot,
)

CONTROLLER_TIMEOUT = 3.0  # s; below the callers' own, so that they get the reason.


class SnapshotService(BaseNode):
    """Saves, recalls, lists and deletes snapshots."""

    def __init__(self) -> None:
        super().__init__(SNAPSHOT_SERVICE)
        self.store = Store(self.load(SnapshotOptions).snapshots)
        network = os.environ[place.NETWORK_VARIABLE]
        self.controller = Client(self.get_namespace(), network, CONTROLLER_TIMEOUT)
        self.controller.connect(CaptureMode, "dep/capture")
        self.controller.connect(ApplyMode, "dep/apply")
        self._events = self.create_publisher(SnapshotEvent, "snapshots/events", SENDING)
        self.serve(SaveSnapshot, "snapshots/save", self._save)
        self.serve(RecallSnapshot, "snapshots/recall", self._recall)
        self.serve(ListSnapshots, "snapshots/list", self._list)
        self.serve(DeleteSnapshot, "snapshots/delete", self._delete)
        ComposingServices(self)
        keep_finds(self, self.store, self.announce)
        self.get_logger().info(f"snapshots are kept in {self.store.folder}")

    def announce(self, action: str, name: str, message: str) -> str:
        """Log and publish what was done, and return the message."""
        self.get_logger().info(message)
        self._events.publish(SnapshotEvent(action=action, name=name, message=message))
        return message

    def check_controller(self) -> None:
        """A stalled controller must not find a new mode waiting for it after we gave up."""
        self.controller.request(CaptureMode, "dep/capture")  # Any answer will do.

    def close(self) -> None:
        """Leave the graph."""
        self.controller.close()

    def _save(self, request: Any, response: Any) -> str:
        self.store.path(request.name)  # A bad name is refused before the controller is asked.
        text = self.controller.call(CaptureMode, "dep/capture").snapshot
        snapshot = replace(Snapshot.from_json(text), note=request.note)
        response.path = str(self.store.save(request.name, snapshot, overwrite=request.overwrite))
        return self.announce("save", request.name, f"saved {response.path}")

    def _recall(self, request: Any, _: Any) -> str:
        snapshot = self.store.load(request.name)
        self.check_controller()
        applied = self.controller.call(
            ApplyMode,
            "dep/apply",
            name=request.name,
            snapshot=snapshot.to_json(),
            transition=request.transition,
            keep_learning=request.keep_learning,
        )
        return self.announce("recall", request.name, applied.message)

    def _list(self, _: Any, response: Any) -> str:
        response.folder = str(self.store.folder)
        response.snapshots = [SnapshotInfo(**entry._asdict()) for entry in self.store.entries()]
        return f"{len(response.snapshots)} in {self.store.folder}"

    def _delete(self, request: Any, _: Any) -> str:
        return self.announce("delete", request.name, f"deleted {self.store.delete(request.name)}")


def main() -> int:
    """Run the node."""
    return run_node(SnapshotService)
