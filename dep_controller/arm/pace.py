"""From the stamps of readings to steps of the rule."""

LONGEST_BRIDGED_GAP = 0.1  # s
_MOST_EARLY = 0.75  # Periods by which jitter may bring a reading forward.


class Pace:
    """Keeps the rule at its own rate, however fast or unevenly the readings come."""

    def __init__(self, rate: float) -> None:
        self._period = 1e9 / rate
        self._longest = max(LONGEST_BRIDGED_GAP * rate, 3)
        self._used: int | None = None
        self._ahead = 0.0  # Periods by which the rule leads the stamps.
        self.overruns = 0

    def steps(self, stamp: int) -> int | None:
        """How many periods a new stamp, in ns, moves on.

        0 for a reading that comes too soon to be used. None where time starts, runs
        backwards or leaps, so that nothing is known about the motion in between.
        """
        if self._used is None or stamp < self._used:
            self._used, self._ahead = stamp, 0.0
            return None
        periods = (stamp - self._used) / self._period
        if periods - self._ahead < 1 - _MOST_EARLY:
            return 0
        # The remainder carries over, so that odd rates average out. It never hides a gap.
        steps = max(1, round(periods - self._ahead), int(periods + 0.2))
        self._used, self._ahead = stamp, min(self._ahead + steps - periods, _MOST_EARLY)
        if periods > self._longest:
            self.overruns += 1
            return None
        self.overruns += steps - 1
        return steps
