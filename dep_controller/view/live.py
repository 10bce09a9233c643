"""What the page knows of the graph."""

import math
import time
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from dep_controller.arrays import Array
from dep_controller.nodes.parameters import CONTROLLER
from dep_controller.nodes.tap import SETTINGS, Heard, parameter_values
from dep_controller.nodes.wire import nanoseconds

WINDOW = 8.0  # s of the past that is kept
SILENCE = 1.5  # s without a message, after which its sender counts as gone
_SPACING = 0.019  # s between the samples that are kept
_TRACES = ("tendon_lengths", "spring_sensors", "sim/hand")
_LATEST = ("arm/status", "dep/status", "dep/weights", "joint_states")
TOPICS = (*_TRACES, *_LATEST, "snapshots/events", SETTINGS)


class Trace:
    """The recent values of one topic, by their stamps."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, Array]] = deque()

    def add(self, seconds: float, values: Array) -> None:
        """A stamp that goes back, as after a reset, starts the trace anew."""
        samples = self._samples
        if samples and (seconds < samples[-1][0] or len(values) != len(samples[-1][1])):
            samples.clear()
        if len(samples) > 1 and samples[-1][0] - samples[-2][0] < _SPACING:
            samples.pop()
        samples.append((seconds, values))
        while samples[0][0] < seconds - WINDOW:
            samples.popleft()

    @property
    def time(self) -> float:
        """The latest stamp, s."""
        return self._samples[-1][0] if self._samples else 0.0

    @property
    def last(self) -> Array | None:
        """The latest values."""
        return self._samples[-1][1] if self._samples else None

    def recent(self) -> tuple[Array, Array]:
        """Times in s, the latest being 0, and a row of values for each."""
        if not self._samples:
            return np.zeros(0), np.zeros((0, 0))
        times, values = zip(*self._samples, strict=True)
        return np.array(times) - times[-1], np.array(values)


class Live:
    """Fed by the page's loop, and read by all that draws."""

    def __init__(self) -> None:
        self.muscles: tuple[str, ...] = ()
        self.lengths, self.tensions, self.hand = Trace(), Trace(), Trace()
        self.settings: dict[str, Any] = {}
        self.snapshot_events = 0
        self._latest: dict[str, Any] = {}
        self._heard_at: dict[str, float] = {}

    def take(self, batch: Iterable[Heard]) -> None:
        """Work new messages in."""
        newest = {}
        for heard in batch:
            self._heard_at[heard.topic] = time.monotonic()
            if heard.topic in _LATEST:
                newest[heard.topic] = heard
            elif heard.topic in _TRACES:
                self._extend(heard.topic, heard.decode())
            elif heard.topic != SETTINGS:
                self.snapshot_events += 1
            elif (event := heard.decode()).node.endswith(f"/{CONTROLLER}"):
                self.settings = self.settings | parameter_values(event)
        self._latest |= {topic: heard.decode() for topic, heard in newest.items()}

    def latest(self, topic: str) -> Any:
        """The last message, however old, or None."""
        return self._latest.get(topic)

    def silence(self, topic: str) -> float:
        """Seconds since the last message."""
        return time.monotonic() - self._heard_at.get(topic, -math.inf)

    def fresh(self, topic: str) -> Any:
        """The last message, or None if its sender has gone quiet."""
        return self._latest.get(topic) if self.silence(topic) < SILENCE else None

    @property
    def unguarded(self) -> bool:
        """Whether a controller runs with no bridge, and not merely outlives one."""
        controller = self.fresh("dep/status")
        if controller is None or self.fresh("arm/status") is not None:
            return False
        return self.latest("arm/status") is None or controller.mode != controller.WAITING

    def _extend(self, topic: str, message: Any) -> None:
        seconds = nanoseconds(message.header.stamp) / 1e9
        if topic == "sim/hand":
            self.hand.add(seconds, np.array((message.point.x, message.point.y, message.point.z)))
            return
        # A robot may list more joints than the controller uses, and in any order.
        weights = self.latest("dep/weights")
        muscles = tuple(weights.muscles if weights else self.muscles or message.name)
        if muscles != self.muscles:
            self.muscles, self.lengths, self.tensions = muscles, Trace(), Trace()
        is_length = topic == "tendon_lengths"
        given = dict(zip(message.name, message.position if is_length else message.effort))  # noqa: B905
        values = np.array([given.get(muscle, math.nan) for muscle in muscles])
        values[~(abs(values) < 1e9)] = math.nan
        (self.lengths if is_length else self.tensions).add(seconds, values)
