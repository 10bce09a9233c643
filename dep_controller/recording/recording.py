"""What a recording says about one arm, as arrays on one time axis."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from dep_controller.errors import DepError, brief, unknown
from dep_controller.files import blame
from dep_controller.muscles import MAX_MUSCLES
from dep_controller.recording import joints
from dep_controller.recording.bag import Bag, Topic
from dep_controller.recording.decoder import Decoder
from dep_controller.recording.series import Nanoseconds, Series, Timeline

PIECE_BYTES = 2 * 2**20  # About a minute of the nine-muscle arm.
_MAX_ARMS = 100
_JOINTS = "sensor_msgs/msg/JointState"
_LENGTHS, _HAND, _WEIGHTS = "tendon_lengths", "sim/hand", "dep/weights"
_ARRAYS = {
    _LENGTHS: joints.POSITION,
    "spring_sensors": joints.EFFORT,
    "motor_targets": joints.POSITION,
}
_TYPES = dict.fromkeys(_ARRAYS, _JOINTS) | {
    _HAND: "geometry_msgs/msg/PointStamped",
    _WEIGHTS: "dep_controller/msg/Weights",
    "arm/status": "dep_controller/msg/ArmStatus",
    "snapshots/events": "dep_controller/msg/SnapshotEvent",
    "parameter_events": "rcl_interfaces/msg/ParameterEvent",
}
_SERIES = ("lengths", "tensions", "targets", "hand", "weights")
_PARAMETER_FIELDS = {1: "bool_value", 2: "integer_value", 3: "double_value", 4: "string_value"}
_ROW_BYTES = 64  # What a row costs beside its values.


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
    problem: str  # What could not be read so far, if anything.

    @classmethod
    def load(cls, path: str | Path, namespace: str | None = None) -> Self:
        """Read a whole recording. `namespace` is needed only if it holds several arms."""
        pieces = list(cls.pieces(path, namespace))
        whole: dict[str, Any] = {
            name: Series.joined(getattr(piece, name) for piece in pieces).rising()
            for name in _SERIES
        }
        return replace(pieces[-1], events=[e for piece in pieces for e in piece.events], **whole)

    @classmethod
    def pieces(cls, path: str | Path, namespace: str | None = None) -> Iterator[Self]:
        """Read a recording of any length, stretch by stretch. Two may share a moment."""
        with blame(path):
            bag, arms = Bag(Path(path)), _Arms(namespace)
            for topic, arrival, data in bag.messages():
                try:
                    arm = arms.take(topic, arrival, data)
                except DepError:
                    raise
                except Exception:  # noqa: BLE001 - A damaged message may raise anything.
                    name = brief(topic.name)
                    bag.problem = f"the messages on {name} that cannot be decoded are left out"
                    continue
                if arm and arm.size > PIECE_BYTES and arm.muscles:
                    yield cls(**arms.chosen().next_piece(), problem=bag.problem)
            for _ in ("held back", "fresh"):
                yield cls(**arms.chosen().next_piece(), problem=bag.problem)


@lru_cache(256)
def _place(topic: Topic) -> tuple[str, str] | None:
    """The namespace and the relative name of a topic that matters."""
    full_name = "/" + topic.name.lstrip("/")
    for name, kind in _TYPES.items():
        if topic.type == kind and full_name.endswith(f"/{name}"):
            return full_name.removesuffix(f"/{name}") or "/", name
    return None


class _Arms:
    """Sorts messages by their namespace."""

    def __init__(self, wanted: str | None) -> None:
        self._wanted = None if wanted is None else "/" + wanted.strip("/")
        self._arms: dict[str, _Arm] = defaultdict(_Arm)
        self._others: set[str] = set()
        self._decoder = Decoder()

    def take(self, topic: Topic, arrival: int, data: bytes) -> "_Arm | None":
        """The arm that the message was for, if it matters."""
        if not (place := _place(topic)):
            return None
        (where, name), message = place, None
        if name not in _ARRAYS and name != _HAND:
            if (message := self._decoder.decode(topic, data)) is None:
                return None
            if name == "parameter_events":
                where, _, node = message.node.rpartition("/")
                if node != "dep_controller":
                    return None
                where = where or "/"
        if self._wanted not in (None, where):
            if name == _LENGTHS:
                self._others.add(where)
            return None
        arm = self._arms[where]
        if len(self._arms) > _MAX_ARMS:
            raise DepError(f"holds more than {_MAX_ARMS} namespaces; choose with --namespace")
        arm.take(name, arrival, data, message)
        return arm

    def chosen(self) -> "_Arm":
        found = sorted(name for name, arm in self._arms.items() if arm.muscles)
        if len(found) > 1:
            raise DepError(f"holds the arms {brief(', '.join(found))}; choose with --namespace")
        if not found and self._others:
            raise unknown("namespace", self._wanted, sorted(self._others))
        if not found:
            raise DepError("holds no messages on tendon_lengths")
        return self._arms[found[0]]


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


class _Arm:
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
        self._held.reading_times = self._timeline.extend(*self._held.rows[_LENGTHS].moments)

        def series(name: str, *shape: int) -> Series:
            rows = batch.rows[name]
            time = (
                batch.reading_times if name == _LENGTHS else self._timeline.by_stamp(*rows.moments)
            )
            found = Series(time, np.frombuffer(rows.values, "<f8").reshape(-1, *shape))
            found = found.rising().between(self._reached[name], np.inf)
            self._reached[name] = found.time.max(initial=self._reached[name])
            return found

        count = len(self.muscles)
        times = self._timeline.by_arrival(np.array([when for when, _ in batch.events], np.int64))
        return {
            "muscles": self.muscles,
            "lengths": series(_LENGTHS, count),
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
        if name == _LENGTHS and not self.muscles:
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
