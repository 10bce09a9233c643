"""A controller that also sees a partner, who may come, go or send nonsense at any time."""

import math
from collections import deque

import msgspec
import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.rule.controller import SETTING_TRANSITION, Controller
from dep_controller.rule.coupling import Coupling, Side, summing_model
from dep_controller.rule.dep import Dep
from dep_controller.rule.settings import Settings

SILENCE = 0.25  # s without a sound reading after which the partner counts as not seen
MAX_SEEN = 2.0  # No arm of the same build has a larger l or f.
MAX_SEEN_SPEED = 8.0  # 1/s. A faster change of l or f is followed at this speed.


class SightedController(Controller):
    """DEP on x = (own, other), where `other` fades in and out and never jumps.

    Args:
        weight: Of the partner's sensors, from -1 to 1. It may be assigned at any time.
        delay: Their age in s.
    """

    def __init__(
        self, muscles: int, settings: Settings, weight: float = 1.0, delay: float = 0.0
    ) -> None:
        super().__init__(muscles, settings)
        self.dep = Dep(muscles, model=summing_model(muscles), **msgspec.structs.asdict(settings))
        self.weight = weight
        steps = round(delay * settings.rate)
        self._coupling = Coupling(other=Side(delay=steps))
        self._reading: Array = np.zeros((2, muscles))  # l and f
        self._seen = self._reading
        self._steps_to_silence = 0
        self._faded = deque([0.0], maxlen=steps + 1)  # The weights of the readings on their way.

    @property
    def sees(self) -> bool:
        """Whether sound readings of the partner arrive."""
        return self._steps_to_silence > 0

    @property
    def relies_on_partner(self) -> bool:
        """Whether the commands would be different without the partner."""
        return any(self._faded) and bool(self._by_body(self.final_weights)[:, :, 1].any())

    @property
    def weights(self) -> Array:
        """The part of the acting matrix that reads the arm's own sensors."""
        return self.own_columns(super().weights)

    def own_columns(self, matrix: Array) -> Array:
        """A matrix in the layout of an arm that is alone."""
        return self._by_body(matrix)[:, :, 0].reshape(len(matrix), -1).copy()

    def see(self, lengths: Array, forces: Array) -> None:
        """Take the partner's newest l and f. Refused ones count as silence."""
        reading = np.array((lengths, forces))
        if not (size := abs(reading).max()) <= MAX_SEEN:
            raise DepError(f"a reading is {size:.3g} times this arm's travel or force scale")
        self._reading = reading
        self._steps_to_silence = math.ceil(SILENCE * self.settings.rate)

    def step(
        self, lengths: Array, forces: Array, *, paused: bool = False, after_gap: bool = False
    ) -> Array:
        """Commands in [-1, 1] for the arm's own l and f."""
        rate = self.settings.rate
        # A recalled mode is one arm's, and acts as it was saved.
        goal = self.weight if self.sees and not self.recalled else 0.0
        self._steps_to_silence -= self.sees
        pace, reach = 1 / (SETTING_TRANSITION * rate), MAX_SEEN_SPEED / rate
        weight = min(max(goal, self._faded[-1] - pace), self._faded[-1] + pace)
        self._faded.append(weight)
        self._seen = np.minimum(np.maximum(self._reading, self._seen - reach), self._seen + reach)
        both = self._coupling.step(np.array((lengths, forces)), weight * self._seen)
        # Two arms in step then have the loop gain of one, for which the limits were chosen.
        both /= math.hypot(1, self._faded[0])
        return super().step(both[0], both[1], paused=paused, after_gap=after_gap)

    def recall(self, C: Array, weights: Array, settings: Settings, transition: float) -> None:
        """Blend over to the stored mode of one arm."""
        super().recall(self._widened(C), self._widened(weights), settings, transition)

    def _by_body(self, matrix: Array) -> Array:
        """Indexed by motor, by now or delayed, by own or other, and by sensor."""
        return matrix.reshape(len(matrix), -1, 2, len(matrix))

    def _widened(self, matrix: Array) -> Array:
        muscles = len(matrix)
        wide = np.zeros((muscles, 2 * matrix.shape[1]))
        self._by_body(wide)[:, :, 0] = matrix.reshape(muscles, -1, muscles)
        return wide
