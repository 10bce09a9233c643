"""What a recording says about one arm, as arrays on one time axis."""

from array import array
from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError, unknown
from dep_controller.files import blame
from dep_controller.recording.bag import Bag, Topic

_JOINTS = "sensor_msgs/msg/JointState"
_TYPES = {
    "tendon_lengths": _JOINTS,
    "spring_sensors": _JOINTS,
    "motor_targets": _JOINTS,
    "sim/hand": "geometry_msgs/msg/PointStamped",
    "dep/weights": "dep_controller/msg/Weights",
    "arm/status": "dep_controller/msg/ArmStatus",
    "snapshots/events": "dep_controller/msg/SnapshotEvent",
    "parameter_events": "rcl_interfaces/msg/ParameterEvent",
}
_PARAMETER_FIELDS = {1: "bool_value", 2: "integer_value", 3: "double_value", 4: "string_value"}


class Series(NamedTuple):
    """Values over time. Empty if the recording lacks the topic."""

    time: Array  # s since the first reading
    values: Array

    def between(self, start: float, end: float) -> "Series":
        """A stretch of it."""
        inside = (start <= self.time) & (self.time <= end)
        return Series(self.time[inside], self.values[inside])


class Event(NamedTuple):
    """A save, a recall, a changed setting or a change of the arm's state."""

    time: float
    text: str


@dataclass(frozen=True)
class Recording:
    """Time is that of the readings' stamps, so a simulator's pauses and pace do not show."""

    muscles: tuple[str, ...]
    lengths: Series  # m, a column for each muscle
    tensions: Series  # N
    targets: Series  # m
    hand: Series  # m
    weights: Series  # (time, muscles, 2 muscles); the delayed half is zero while there is none.
    events: list[Event]
    problem: str  # What could not be read, if anything.

    @classmethod
    def load(cls, path: str | Path, namespace: str | None = None) -> Self:
        """Read a recording. `namespace` is needed only if it holds several arms."""
        arms: dict[str, _Arm] = defaultdict(_Arm)
        places: dict[Topic, tuple[str, str] | None] = {}
        with blame(path):
            bag = Bag(Path(path))
            for topic, arrival, data in bag.messages():
                if topic not in places:
                    places[topic] = _place(topic)
                if (place := places[topic]) and (message := bag.decode(topic, data)) is not None:
                    where, name = place
                    if name == "parameter_events":
                        where, _, node = message.node.rpartition("/")
                        if node != "dep_controller":
                            continue
                    arms[where or "/"].take(name, arrival, message)
            arm = _choose({name: arm for name, arm in arms.items() if arm.stamps}, namespace)
            return cls(*arm.result(), bag.problem)


def _place(topic: Topic) -> tuple[str, str] | None:
    """The namespace and the relative name of a topic that matters."""
    full_name = "/" + topic.name.lstrip("/")
    for name, kind in _TYPES.items():
        if topic.type == kind and full_name.endswith(f"/{name}"):
            return full_name.removesuffix(f"/{name}"), name
    return None


def _choose(arms: dict[str, "_Arm"], namespace: str | None) -> "_Arm":
    if not arms:
        raise DepError("holds no messages on tendon_lengths")
    if namespace is None:
        if len(arms) > 1:
            raise DepError(f"holds the arms {', '.join(sorted(arms))}; choose with --namespace")
        return next(iter(arms.values()))
    if (name := "/" + namespace.strip("/")) not in arms:
        raise unknown("namespace", name, arms)
    return arms[name]


@dataclass
class _Rows:
    arrivals: "array[int]" = field(default_factory=lambda: array("q"))
    stamps: "array[int]" = field(default_factory=lambda: array("q"))
    values: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, arrival: int, message: Any, values: Any) -> None:
        self.arrivals.append(arrival)
        self.stamps.append(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)
        self.values.frombytes(np.asarray(values, np.float64).tobytes())


class _Arm:
    """Collects the messages of one namespace."""

    def __init__(self) -> None:
        self._muscles: list[str] = []
        self._rows: dict[str, _Rows] = defaultdict(_Rows)
        self.stamps = self._rows["tendon_lengths"].stamps
        self._events: list[tuple[int, str]] = []
        self._known: dict[str, object] = {}

    def take(self, name: str, arrival: int, message: Any) -> None:
        if _TYPES[name] == _JOINTS:
            self._take_joints(name, arrival, message)
        elif name == "sim/hand":
            point = message.point
            self._rows[name].add(arrival, message, (point.x, point.y, point.z))
        elif name == "dep/weights":
            self._take_weights(arrival, message)
        elif name == "snapshots/events":
            self._events.append((arrival, f"{message.action} {message.name}"))
        elif name == "arm/status":
            text = f"{message.state}: {message.reason}".removesuffix(": ")
            self._note_change(arrival, name, message.state, text)
        else:
            for each in (*message.new_parameters, *message.changed_parameters):
                if each.value.type in _PARAMETER_FIELDS:
                    value = getattr(each.value, _PARAMETER_FIELDS[each.value.type])
                    self._note_change(arrival, each.name, value, f"{each.name} = {value}")

    def _note_change(self, arrival: int, key: str, value: object, text: str) -> None:
        if self._known.setdefault(key, value) != value:
            self._known[key] = value
            self._events.append((arrival, text))

    def _take_joints(self, name: str, arrival: int, message: Any) -> None:
        values = message.effort if name == "spring_sensors" else message.position
        if len(values) != len(message.name) or not len(values):
            return  # The controller dropped it too.
        if name == "tendon_lengths":
            self._muscles = self._muscles or message.name
        if message.name != self._muscles:
            by_name = dict(zip(message.name, values, strict=True))
            values = [by_name.get(muscle, np.nan) for muscle in self._muscles]
        if self._muscles:
            self._rows[name].add(arrival, message, values)

    def _take_weights(self, arrival: int, message: Any) -> None:
        count = len(message.muscles)
        if not self._muscles or len(message.data) not in (count**2, 2 * count**2):
            return
        # A robot may list more joints than the controller uses, and in another order.
        place = {muscle: index for index, muscle in enumerate(message.muscles)}
        order = [place.get(muscle, count) for muscle in self._muscles]
        blocks = np.zeros((count + 1, 2, count + 1))
        given = message.data.reshape(count, -1, count) if count else blocks[:0, :, :0]
        blocks[:count, : given.shape[1], :count] = given
        self._rows["dep/weights"].add(arrival, message, blocks[order][:, :, order])

    def result(self) -> tuple[tuple[str, ...], Series, Series, Series, Series, Series, list[Event]]:
        # Stamps repeat while a simulator waits, and start again when it is reset.
        elapsed = np.cumsum(np.maximum(np.diff(self.stamps, prepend=self.stamps[0]), 0)) / 1e9
        readings = np.maximum.accumulate(self._rows["tendon_lengths"].arrivals)

        def time_of(arrivals: Any) -> Array:
            """A message belongs to the latest reading before it."""
            times: Array = elapsed[np.maximum(readings.searchsorted(arrivals, "right") - 1, 0)]
            return times

        order = np.argsort(self.stamps, kind="stable")
        stamps = np.asarray(self.stamps)[order]

        def stamped_time(rows: _Rows) -> Array:
            """A recorder may write topics in any order, so a reading's stamp counts first."""
            times = time_of(rows.arrivals)
            first, end = (stamps.searchsorted(rows.stamps, side) for side in ("left", "right"))
            times[end > first] = elapsed[order[first[end > first]]]
            for row in np.flatnonzero(end - first > 1):  # Repeated: take the nearest in arrival.
                alike, arrival = order[first[row] : end[row]], rows.arrivals[row]
                after = bisect(alike, arrival, key=readings.__getitem__)
                near = alike[max(after - 1, 0) : after + 1]
                times[row] = elapsed[near[abs(readings[near] - arrival).argmin()]]
            return times

        def series(name: str, *shape: int) -> Series:
            rows = self._rows[name]
            time = elapsed if name == "tendon_lengths" else stamped_time(rows)
            last = np.diff(time, append=np.inf) > 0
            return Series(time[last], np.frombuffer(rows.values).reshape(-1, *shape)[last])

        count = len(self._muscles)
        return (
            tuple(self._muscles),
            series("tendon_lengths", count),
            series("spring_sensors", count),
            series("motor_targets", count),
            series("sim/hand", 3),
            series("dep/weights", count, 2 * count),
            [Event(float(time_of(arrival)), text) for arrival, text in self._events],
        )
