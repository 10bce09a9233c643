"""The loop's topics: their quality of service, stamps and muscle layout."""

from array import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.qos import QoSProfile, ReliabilityPolicy

from dep_controller.arrays import Array
from dep_controller.errors import DepError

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
    return array("d", np.asarray(values, np.float64).tobytes())


class Layout:
    """Finds the muscles in a JointState, whatever its order and whatever else it lists."""

    def __init__(self, muscles: tuple[str, ...], field: str, limit: float) -> None:
        self._muscles, self._field, self._limit = muscles, field, limit
        self._names = list(muscles)
        self._places: list[int] | None = None

    def values(self, message: Any) -> Array:
        """One value per muscle. Raises DepError if any is missing or beyond belief."""
        names, given = message.name, getattr(message, self._field)
        if names != self._names:
            self._places, self._names = self._find(names), names
        if len(given) != len(names):
            raise DepError(f"{len(names)} names but {len(given)} values in {self._field}")
        values: Array = np.frombuffer(given)
        if self._places is not None:
            values = values[self._places]
        # The sum of squares is the quick test, and it fails for NaN too.
        if not np.vdot(values, values) <= self._limit**2:
            for muscle, value in zip(self._muscles, values.tolist(), strict=True):
                if not abs(value) <= self._limit:
                    raise DepError(f"{self._field} of {muscle} is {value:g}")
        return values

    def _find(self, names: list[str]) -> list[int]:
        places: dict[str, int] = {}
        for index, name in enumerate(names):
            if places.setdefault(name, index) != index and name in self._muscles:
                raise DepError(f"{name} is listed twice")
        if missing := [muscle for muscle in self._muscles if muscle not in places]:
            raise DepError(f"no value for {', '.join(missing)}")
        return [places[muscle] for muscle in self._muscles]
