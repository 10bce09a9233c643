"""Gazebo's window, and the tendons drawn in it."""

import subprocess
import sys
import threading
import time
from typing import Any

import numpy as np

from dep_controller.arrays import Array
from dep_controller.sim.gazebo import bindings
from dep_controller.sim.gazebo.protocol import Rigging
from dep_controller.sim.gazebo.tendons import Tendons

_SERVICE = "/marker_array"
_FRAME_TIME = 1 / 30  # s
_THICKNESS = 0.005  # m
_RED_HOT = 150.0  # N
_SLACK_COLOUR, _TAUT_COLOUR = np.array((1.0, 0.9, 0.3)), np.array((0.9, 0.0, 0.0))


class Window:
    """Closing it leaves the run going."""

    def __init__(self, rigging: Rigging) -> None:
        self._muscles, self._starts, self._ends = zip(*rigging.spans, *rigging.strands, strict=True)
        self._tendons: Tendons | None = None
        self._process = subprocess.Popen(["gz", "sim", "-g"])
        threading.Thread(target=self._draw, daemon=True).start()

    def show(self, tendons: Tendons) -> None:
        """Draw these from now on."""
        self._mixes = tendons.mix(self._starts), tendons.mix(self._ends)
        self._tendons = tendons

    def _draw(self) -> None:
        node = bindings.transport.Node()
        Markers = bindings.message("marker_v", "Marker_V")
        Boolean = bindings.message("boolean", "Boolean")
        while self._process.poll() is None:
            time.sleep(_FRAME_TIME)
            if (tendons := self._tendons) and _SERVICE in node.service_list():
                starts, ends = (mix @ tendons.frames for mix in self._mixes)
                rods = zip(starts, ends, tendons.tensions[list(self._muscles)], strict=True)
                markers = [_rod(number, *rod) for number, rod in enumerate(rods, 1)]
                node.request(_SERVICE, Markers(marker=markers), Markers, Boolean, 100)
        status = self._process.returncode
        print(f"Gazebo's window has closed (status {status}); the run goes on.", file=sys.stderr)


def _rod(number: int, start: Array, end: Array, tension: float) -> dict[str, Any]:
    def named(letters: str, values: Any) -> dict[str, float]:
        return dict(zip(letters, values, strict=True))

    x, y, z = end - start if end[2] > start[2] else start - end
    length = np.linalg.norm((x, y, z))
    turn = np.array((length + z, -y, x, 0))  # The shortest that takes the z axis along the rod.
    share = min(tension / _RED_HOT, 1)
    colour = named("rgba", (*(_SLACK_COLOUR + share * (_TAUT_COLOUR - _SLACK_COLOUR)), 1))
    return {
        "ns": "tendons",
        "id": number,
        "type": "CYLINDER",
        "pose": {
            "position": named("xyz", (start + end) / 2),
            "orientation": named("wxyz", turn / np.linalg.norm(turn)),
        },
        "scale": named("xyz", (_THICKNESS, _THICKNESS, length)),
        "material": {"ambient": colour, "diffuse": colour},
    }
