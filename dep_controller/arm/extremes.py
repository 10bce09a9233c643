"""The worst that the tendons have been through."""

import math

from dep_controller.arm.body import Reading
from dep_controller.arm.monitor import SLACK


class Extremes:
    """Takes every reading, so that slack between two reports does not go unseen."""

    def __init__(self, muscles: int, period: float) -> None:
        self.peak_tensions = [0.0] * muscles  # N
        self.longest_slacks = [0.0] * muscles  # s; one slack reading counts as one period.
        self._period = period
        self._slack_since: dict[int, float] = {}
        self._lowest_peak = 0.0
        self._time = -math.inf

    def add(self, reading: Reading) -> None:
        """Take the next reading."""
        tensions = reading.tensions.tolist()
        if not max(tensions) <= self._lowest_peak:
            self.peak_tensions = list(map(max, self.peak_tensions, tensions))
            self._lowest_peak = min(self.peak_tensions)
        if self._slack_since or not min(tensions) >= SLACK:
            now = reading.time
            since = self._slack_since if now >= self._time else {}  # A simulator can be reset.
            self._slack_since = {i: since.get(i, now) for i, t in enumerate(tensions) if t < SLACK}
            self._time = now
            for index, start in self._slack_since.items():
                lasted = round(now - start + self._period, 6)
                self.longest_slacks[index] = max(self.longest_slacks[index], lasted)
