"""From the stamps of readings to steps of the rule."""

LONGEST_BRIDGED_GAP = 0.1  # s


class Pace:
    """Keeps the rule at its own rate, however fast or unevenly the readings come."""

    def __init__(self, rate: float) -> None:
        self._period = 1e9 / rate
        self._longest = max(LONGEST_BRIDGED_GAP * 1e9, 3 * self._period)
        self._seen: int | None = None
        self._due = 0.0  # ns after `_seen`
        self.overruns = 0

    def steps(self, stamp: int) -> int | None:
        """How many periods a new stamp, in ns, moves on.

        0 for a reading that comes too soon to be used. None where time starts, runs
        backwards or leaps, so that nothing is known about the motion in between.
        """
        interval = None if self._seen is None else stamp - self._seen
        self._seen, period = stamp, self._period
        if interval is None or interval < 0:
            self._due = period
            return None
        late = interval - self._due
        if interval < 0.75 * period and late < -period / 2:
            self._due = -late
            return 0
        steps = 1 + max(0, round(late / period))
        # The remainder carries over, so that jitter and odd rates average out.
        self._due = min(steps * period - late, 1.25 * period)
        self.overruns += steps - 1
        return steps if interval <= self._longest else None
