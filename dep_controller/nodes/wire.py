"""The loop's topics: their quality of service, stamps and muscle layout."""

import struct
from array import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.qos import QoSProfile, ReliabilityPolicy

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.recording.joints import ARRAYS, JointReader

# A reliable publisher and a best-effort subscriber each match any partner.
SENDING = QoSProfile(depth=10, reliability=ReliabilityPolicy.RELIABLE)
LISTENING = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)

# The controller's frame_id on its targets: this, then the fingerprint of its arm file.
ARM_MARK = "arm_file:"
BRIDGE_MARK = "arm_bridge"  # The bridge's frame_id on its readings.


def nanoseconds(stamp: Any) -> int:
    """A message's stamp as a number."""
    return int(stamp.sec * 1_000_000_000 + stamp.nanosec)


def stamp_at(nanoseconds: int) -> Any:
    """A number as a message's stamp."""
    sec, nanosec = divmod(nanoseconds, 1_000_000_000)
    return Time(sec=sec, nanosec=nanosec)


def floats(values: Array) -> "array[float]":
    """Values for a float64[] field, in the form that rclpy takes without checking each."""
    return array("d", doubles(values))


def doubles(values: Array) -> bytes:
    """Values for a `JointWriter`."""
    return np.asarray(values, np.float64).tobytes()


class Layout:
    """Finds the muscles in a raw JointState, whatever its order and whatever else it lists."""

    def __init__(self, muscles: tuple[str, ...], field: str, limit: float) -> None:
        self._muscles, self._field, self._limit = muscles, field, limit
        self._reader, self._names = JointReader(ARRAYS.index(field)), muscles
        self._places: list[int] | None = None

    @property
    def frame_id(self) -> str:
        """Of the latest message, even a refused one."""
        return self._reader.frame_id

    def values(self, data: bytes) -> Array:
        """One value per muscle. Raises DepError if any is missing or beyond belief."""
        reader = self._reader
        try:
            values: Array = np.frombuffer(reader.values(data))
        except (ValueError, struct.error) as error:
            raise DepError(f"it cannot be read: {error}") from error
        names = reader.names
        if names is not self._names:
            self._places = None if names == self._muscles else self._find(names)
            self._names = names
        if len(values) != len(names):
            raise DepError(f"{len(names)} names but {len(values)} values in {self._field}")
        if self._places is not None:
            values = values[self._places]
        # The sum of squares is the quick test, and it fails for NaN too.
        if not np.vdot(values, values) <= self._limit**2:
            for muscle, value in zip(self._muscles, values.tolist(), strict=True):
                if not abs(value) <= self._limit:
                    raise DepError(f"{self._field} of {muscle} is {value:g}")
        return values

    def _find(self, names: tuple[str, ...]) -> list[int]:
        places: dict[str, int] = {}
        for index, name in enumerate(names):
            if places.setdefault(name, index) != index and name in self._muscles:
                raise DepError(f"{name} is listed twice")
        if missing := [muscle for muscle in self._muscles if muscle not in places]:
            raise DepError(f"no value for {', '.join(missing)}")
        return [places[muscle] for muscle in self._muscles]
