"""What the winches pull on."""

from typing import Protocol

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arrays import Array


class Load(Protocol):
    """The part of a physics engine that the rig needs."""

    time: float  # s

    def advance(self, winch_speeds: Array, seconds: float) -> None:
        """Let time pass, with the winches paying out at these speeds in m/s."""

    @property
    def lengths(self) -> Array:
        """Tendon paid out since the central pose, m."""

    @property
    def tensions(self) -> Array:
        """Tendon tensions, N."""


class Bench:
    """Each tendon is tied to a wall, and has the arm's pretension at length 0."""

    def __init__(self, arm: ArmFile) -> None:
        self.time = 0.0
        self.lengths: Array = np.zeros(len(arm.muscles))
        self._pretension, self._stiffness = arm.scaling.pretension, np.array(arm.stiffnesses)

    def advance(self, winch_speeds: Array, seconds: float) -> None:
        """Let time pass."""
        self.lengths = self.lengths + winch_speeds * seconds
        self.time = round(self.time + seconds, 9)

    @property
    def tensions(self) -> Array:
        """Tendon tensions, N."""
        tensions: Array = np.maximum(self._pretension - self._stiffness * self.lengths, 0.0)
        return tensions
