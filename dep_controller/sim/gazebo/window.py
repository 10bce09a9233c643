"""Gazebo's window, and the tendons drawn in it."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from dep_controller.arrays import Array
from dep_controller.sim.gazebo import bindings
from dep_controller.sim.gazebo.protocol import Rigging
from dep_controller.sim.gazebo.tendons import Tendons

_SERVICE = "/marker_array"
_FRAME_TIME = 1 / 30  # s
_THICKNESS = 0.004  # m
_RED_HOT = 150.0  # N
_SLACK_COLOUR, _TAUT_COLOUR = np.array((1.0, 0.9, 0.3)), np.array((0.9, 0.0, 0.0))
_SPOKE_COLOUR = np.full(3, 0.3)


class Window:
    """Closing it leaves the run going."""

    def __init__(self, rigging: Rigging) -> None:
        self._model, self._stretches = rigging.model, [*rigging.spans, *rigging.strands]
        self.tendons: Tendons | None = None  # What to draw.
        self._process = subprocess.Popen(["gz", "sim", "-g"])
        threading.Thread(target=self._draw, daemon=True).start()

    def _draw(self) -> None:
        node = bindings.transport.Node()
        Markers = bindings.message("marker_v", "Marker_V")
        Boolean = bindings.message("boolean", "Boolean")
        while self._process.poll() is None:
            time.sleep(_FRAME_TIME)
            if self.tendons and _SERVICE in node.service_list():
                rods = enumerate(self._rods(self.tendons), 1)
                markers = Markers(marker=[rod | {"id": number} for number, rod in rods])
                node.request(_SERVICE, markers, Markers, Boolean, 100)
        status = self._process.returncode
        print(f"Gazebo's window has closed (status {status}); the run goes on.", file=sys.stderr)

    def _rods(self, tendons: Tendons) -> Iterator[dict[str, Any]]:
        """Each hangs on a link, because markers and poses do not reach the window together."""
        for muscle, start, end in self._stretches:
            share = min(tendons.tensions[muscle] / _RED_HOT, 1)
            colour = _SLACK_COLOUR + share * (_TAUT_COLOUR - _SLACK_COLOUR)
            yield self._on(end[0]) | _rod(tendons.seen_from(end[0], start), end[1], colour)
            for link, place in (start, end):  # A spoke from the bone, which runs along z.
                yield self._on(link) | _rod(np.array((0, 0, place[2])), place, _SPOKE_COLOUR)

    def _on(self, link: str) -> dict[str, Any]:
        return {} if link == "world" else {"parent": f"{self._model}::{link}"}


def _rod(start: Array, end: list[float], rgb: Array) -> dict[str, Any]:
    def named(letters: str, values: Any) -> dict[str, float]:
        return dict(zip(letters, values, strict=True))

    x, y, z = end - start if end[2] > start[2] else start - end
    length = np.linalg.norm((x, y, z))
    turn = np.array((length + z, -y, x, 0))  # The shortest that takes the z axis along the rod.
    colour = named("rgba", (*rgb, 1))
    return {
        "ns": "tendons",
        "type": "CYLINDER",
        "pose": {
            "position": named("xyz", (start + end) / 2),
            "orientation": named("wxyz", turn / np.linalg.norm(turn)),
        },
        "scale": named("xyz", (_THICKNESS, _THICKNESS, length)),
        "material": {"ambient": colour, "diffuse": colour},
    }
