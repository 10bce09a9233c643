"""Turns the messages of one arm into series and events, piece by piece."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dep_controller.errors import DepError, brief
from dep_controller.muscles import MAX_MUSCLES
from dep_controller.recording import joints
from dep_controller.recording.series import Event, Nanoseconds, Series, Timeline

_JOINTS = "sensor_msgs/msg/JointState"
LENGTHS, _HAND, _WEIGHTS = "tendon_lengths", "sim/hand", "dep/weights"
_ARRAYS = {
    LENGTHS: joints.POSITION,
    "spring_sensors": joints.EFFORT,
    "motor_targets": joints.POSITION,
}
TYPES = dict.fromkeys(_ARRAYS, _JOINTS) | {
    _HAND: "geometry_msgs/msg/PointStamped",
    _WEIGHTS: "dep_controller/msg/Weights",
    "arm/status": "dep_controller/msg/ArmStatus",
    "snapshots/events": "dep_controller/msg/SnapshotEvent",
    "parameter_events": "rcl_interfaces/msg/ParameterEvent",
}
RAW = {*_ARRAYS, _HAND}  # The topics that come in every cycle, and are read from their bytes.
_PARAMETER_FIELDS = {1: "bool_value", 2: "integer_value", 3: "double_value", 4: "string_value"}
_ROW_BYTES = 64  # What a row costs beside its values.


@dataclass
class _Rows:
    arrivals: "array[int]" = field(default_factory=lambda: array("q"))
    stamps: bytearray = field(default_factory=bytearray)
    values: bytearray = field(default_factory=bytearray)

    @property
    def moments(self) -> tuple[Nanoseconds, Nanoseconds]:
        """The stamps and the arrivals."""
        stamps = np.frombuffer(self.stamps, [("s", "<i4"), ("ns", "<u4")])
        return stamps["s"].astype(np.int64) * 10**9 + stamps["ns"], np.array(
            self.arrivals, np.int64
        )


@dataclass
class _Batch:
    rows: dict[str, _Rows] = field(default_factory=lambda: defaultdict(_Rows))
    events: list[tuple[int, str]] = field(default_factory=list)
    reading_times: Any = field(default_factory=lambda: np.zeros(0))


class Collector:
    """Collects the messages of one namespace."""

    def __init__(self) -> None:
        self.muscles: tuple[str, ...] = ()
        self.size = 0  # bytes since the last piece
        self._readers = {name: joints.JointReader(which) for name, which in _ARRAYS.items()}
        self._fresh, self._held = _Batch(), _Batch()
        self._timeline = Timeline()
        self._known: dict[str, object] = {}
        self._reached: dict[str, float] = defaultdict(float)  # s, by topic

    def take(self, name: str, arrival: int, data: bytes, message: Any) -> None:
        """`message` is the decoded `data`, except on the topics in RAW."""
        if name in _ARRAYS:
            self._take_joints(name, arrival, data)
        elif name == _HAND:
            self._add_row(name, arrival, data, joints.point(data))
        elif name == _WEIGHTS:
            self._take_weights(arrival, data, message)
        elif name == "snapshots/events":
            self._add_event(arrival, f"{message.action} {message.name}")
        elif name == "arm/status":
            text = f"{message.state}: {message.reason}".removesuffix(": ")
            self._note_change(arrival, name, str(message.state), text)
        else:
            for each in (*message.new_parameters, *message.changed_parameters):
                if each.value.type in _PARAMETER_FIELDS:
                    value = getattr(each.value, _PARAMETER_FIELDS[each.value.type])
                    self._note_change(arrival, each.name, value, f"{each.name} = {value}")

    def next_piece(self) -> dict[str, Any]:
        """A batch is held back once, since the readings that place its rows may come later."""
        batch, self._held, self._fresh, self.size = self._held, self._fresh, _Batch(), 0
        self._held.reading_times = self._timeline.extend(*self._held.rows[LENGTHS].moments)

        def series(name: str, *shape: int) -> Series:
            rows = batch.rows[name]
            time = (
                batch.reading_times if name == LENGTHS else self._timeline.by_stamp(*rows.moments)
            )
            found = Series(time, np.frombuffer(rows.values, "<f8").reshape(-1, *shape))
            found = found.rising().between(self._reached[name], np.inf)
            self._reached[name] = found.time.max(initial=self._reached[name])
            return found

        count = len(self.muscles)
        times = self._timeline.by_arrival(np.array([when for when, _ in batch.events], np.int64))
        return {
            "muscles": self.muscles,
            "lengths": series(LENGTHS, count),
            "tensions": series("spring_sensors", count),
            "targets": series("motor_targets", count),
            "hand": series(_HAND, 3),
            "weights": series(_WEIGHTS, count, 2 * count),
            "events": list(map(Event, times.tolist(), (text for _, text in batch.events))),
        }

    def _add_row(self, name: str, arrival: int, data: bytes, values: bytes) -> None:
        if self.muscles:  # Before the first reading there is no time.
            rows = self._fresh.rows[name]
            rows.arrivals.append(arrival)
            rows.stamps += data[joints.STAMP]
            rows.values += values
            self.size += len(values) + _ROW_BYTES

    def _add_event(self, arrival: int, text: str) -> None:
        self._fresh.events.append((arrival, brief(text)))
        self.size += _ROW_BYTES

    def _note_change(self, arrival: int, key: str, value: object, text: str) -> None:
        if self._known.setdefault(key, value) != value:
            self._known[key] = value
            self._add_event(arrival, text)

    def _take_joints(self, name: str, arrival: int, data: bytes) -> None:
        reader = self._readers[name]
        values, names = reader.values(data), reader.names
        if len(values) != 8 * len(names) or not names:
            return  # The controller dropped it too.
        if name == LENGTHS and not self.muscles:
            if len(names) > MAX_MUSCLES:
                raise DepError(f"has {len(names):,} muscles; the limit is {MAX_MUSCLES:,}")
            self.muscles = names
        if names != self.muscles:
            by_name = dict(zip(names, np.frombuffer(values, "<f8").tolist(), strict=True))
            values = np.array([by_name.get(each, np.nan) for each in self.muscles], "<f8").tobytes()
        self._add_row(name, arrival, data, values)

    def _take_weights(self, arrival: int, data: bytes, message: Any) -> None:
        count = len(message.muscles)
        if not count or len(message.data) not in (count**2, 2 * count**2):
            return
        # A robot may list more joints than the controller uses, and in another order.
        place = {muscle: index for index, muscle in enumerate(message.muscles)}
        order = [place.get(muscle, count) for muscle in self.muscles]
        blocks = np.zeros((count + 1, 2, count + 1), "<f8")
        given = message.data.reshape(count, -1, count)
        blocks[:count, : given.shape[1], :count] = given
        self._add_row(_WEIGHTS, arrival, data, blocks.take(order, 0).take(order, 2).tobytes())
