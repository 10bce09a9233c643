"""What a physics engine does for the arm."""

from abc import ABC, abstractmethod

import numpy as np

from dep_controller.arrays import Array
from dep_controller.sim.guide import Guide
from dep_controller.sim.model import ArmModel

_NO_FORCE = np.zeros(3)


class Physics(ABC):
    """Bones, springs and the scene, pulled by winches whose speeds are given."""

    def __init__(self, arm: ArmModel) -> None:
        self.arm = arm
        self.time = 0.0  # s
        self.guide: Guide | None = None  # Whoever has hold of the hand.
        self.problem = ""  # Why the results can no longer be trusted.

    def advance(self, winch_speeds: Array, seconds: float) -> None:
        """Let time pass, with the winches paying out at these speeds in m/s."""
        force = None if self.guide is None else self.guide(self.time, self.hand)
        if force is None:
            self.guide, force = None, _NO_FORCE
        self._integrate(winch_speeds, force, seconds)
        self.time = round(self.time + seconds, 9)

    def reset(self) -> None:
        """Put the arm, the scene and the time back to their start."""
        self.time, self.guide, self.problem = 0.0, None, ""
        self._restart()

    @abstractmethod
    def _integrate(self, winch_speeds: Array, hand_force: Array, seconds: float) -> None: ...

    @abstractmethod
    def _restart(self) -> None: ...

    @property
    @abstractmethod
    def lengths(self) -> Array:
        """Tendon paid out since the central pose, m. Like all below, a new array."""

    @property
    @abstractmethod
    def tensions(self) -> Array:
        """Tendon tensions, N."""

    @property
    @abstractmethod
    def hand(self) -> Array:
        """The position of the hand, m."""

    @property
    @abstractmethod
    def pose(self) -> Array:
        """All joint coordinates, laid out like `qpos` of the model."""

    def close(self) -> None:  # noqa: B027 - nothing to release by default
        """Release the engine."""
