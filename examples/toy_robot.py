"""Stands in for your hardware: a heavy sledge, pulled from all sides by elastic tendons."""

import numpy as np

STIFFNESS = 500.0  # N/m
PRETENSION = 40.0  # N
MASS, DRAG = 25.0, 120.0  # kg and N s/m
WINCH_LAG = 0.03  # s
DRAUGHT = 50.0  # N of a random force, before it is smoothed to a tenth
STEP = 0.01  # s


class ToyRobot:
    def __init__(self, muscles):
        angles = 2 * np.pi * np.arange(muscles) / muscles
        self._directions = np.stack((np.cos(angles), np.sin(angles)), axis=1)
        self._position, self._speed = np.zeros(2), np.zeros(2)
        self._draught, self._targets = np.zeros(2), np.zeros(muscles)
        self.lengths = np.zeros(muscles)  # m paid out since the central pose
        self._random = np.random.default_rng(0)

    @property
    def tensions(self):
        """In N."""
        stretch = -self._directions @ self._position - self.lengths
        return np.maximum(PRETENSION + STIFFNESS * stretch, 0)

    def command(self, targets):
        """Set the lengths that the winches go to."""
        self._targets = np.array(targets)

    def run(self, seconds):
        """A real robot does this by itself."""
        # DEP amplifies motion and makes none, so a world with no disturbance would stay still.
        self._draught += 2 * seconds * (self._random.normal(0, DRAUGHT, 2) - self._draught)
        for _ in range(round(seconds / STEP)):
            self.lengths = self.lengths + STEP / WINCH_LAG * (self._targets - self.lengths)
            force = self.tensions @ self._directions + self._draught - DRAG * self._speed
            self._speed += STEP / MASS * force
            self._position += STEP * self._speed
