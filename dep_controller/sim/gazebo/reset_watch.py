"""Before Jetty, a reset of the world drops Python's callback, and only a new server has one."""

import time
from collections.abc import Callable
from typing import Any

from dep_controller.sim.gazebo import bindings
from dep_controller.sim.gazebo.protocol import WORLD_NAME

# Statistics come ten times a second. A few can be late, which is why time must pass as well.
_MESSAGES, _SECONDS = 4, 0.3


class ResetWatch:
    """Wraps the callback, and stops a server that keeps turning without it."""

    def __init__(self, callback: Callable[[Any, Any], None]) -> None:
        self.stopped_server = False
        self.paused = True  # Whether the server that was stopped last was.
        self._callback = callback
        self._unattended: list[float] | None = None  # When statistics came since the last call.
        self._node = bindings.transport.Node()
        Statistics = bindings.message("world_stats", "WorldStatistics")
        self._node.subscribe(Statistics, f"/world/{WORLD_NAME}/stats", self._on_statistics)

    def __call__(self, info: Any, ecm: Any) -> None:
        """Run the callback."""
        self._unattended = None
        self._callback(info, ecm)
        self._unattended = []

    def _on_statistics(self, statistics: Any) -> None:
        if (times := self._unattended) is None:
            return
        times.append(time.monotonic())
        if len(times) >= _MESSAGES and times[-1] - times[0] > _SECONDS:
            self._unattended, self.stopped_server, self.paused = None, True, statistics.paused
            Control = bindings.message("server_control", "ServerControl")
            Boolean = bindings.message("boolean", "Boolean")
            self._node.request("/server_control", Control(stop=True), Control, Boolean, 1000)
