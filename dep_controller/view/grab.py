"""Dragging the simulated hand."""

import threading
import time
from typing import Any

import numpy as np
import viser
from geometry_msgs.msg import PointStamped

from dep_controller.arrays import Array
from dep_controller.nodes.sim_topics import FRAME
from dep_controller.nodes.wire import SENDING

REACH = 0.4  # m from where the drag began
_INTERVAL = 0.02  # s between points
_EASING = 0.35  # The browser reports at 20 Hz, and jumps would teach the arm to jerk.
_LEVEL_ENOUGH = 0.15  # The sine of the flattest view from which a level drag can be aimed.


class Grab:
    """Sends `sim/guide_point` while the hand is held. The simulator lets go when that ends."""

    def __init__(self, server: viser.ViserServer, node: Any) -> None:
        self.point: Array | None = None
        self._publisher = node.create_publisher(PointStamped, "sim/guide_point", SENDING)
        self._start = self._goal = np.zeros(3)
        self._holder: int | None = None
        self._wake, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._send)
        self._thread.start()
        server.on_client_disconnect(self._on_leave)

    def attach(self, handle: viser.IcosphereHandle) -> None:
        """A drag moves the hand level; with Shift, across the screen."""
        handle.on_drag("left")(self._on_drag)
        handle.on_drag("left", modifier="shift")(self._on_drag)

    def release(self) -> None:
        """Let go."""
        self._holder = None

    def close(self) -> None:
        """Let go for good."""
        self._closing = True
        self._wake.set()
        self._thread.join()

    async def _on_drag(
        self, event: viser.SceneNodeDragEvent[Any]
    ) -> None:  # Async keeps the order.
        if event.phase == "start":
            self._start = self._goal = np.array(event.target.position)
            self._holder = event.client_id
            self._wake.set()
        if event.client_id != self._holder:
            return
        if event.phase == "end":
            self.release()
            return
        goal = np.array(event.end_position)
        if event.modifier is None:
            goal = level_point(event.client.camera.position, goal, self._start[2])
        if np.isfinite(way := goal - self._start).all():
            self._goal = self._start + way * REACH / max(float(np.linalg.norm(way)), REACH)

    async def _on_leave(self, client: viser.ClientHandle) -> None:
        if client.client_id == self._holder:
            self.release()

    def _send(self) -> None:
        message = PointStamped()
        message.header.frame_id = FRAME
        while self._wake.wait() and not self._closing:
            self._wake.clear()
            point = self._start
            while self._holder is not None and not self._closing:
                self.point = point = point + _EASING * (self._goal - point)
                message.point.x, message.point.y, message.point.z = point.tolist()
                self._publisher.publish(message)
                time.sleep(_INTERVAL)
            self.point = None


def level_point(camera: Array, through: Array, height: float) -> Array:
    """Where the line of sight through a point meets the level plane at `height`."""
    sight, drop = through - camera, height - camera[2]
    if sight[2] * np.sign(drop) < _LEVEL_ENOUGH * np.linalg.norm(sight):
        return np.array((*through[:2], height))
    point: Array = camera + sight * drop / sight[2]
    return point
