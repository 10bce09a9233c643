"""Faults that show in the readings of any body."""

import math
from collections.abc import Sequence

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Fault, Reading

SLACK = 1.0  # N
OVERLOAD_TIME = 0.5  # s that paying out has to bring relief
SLACK_TIME = 0.3  # s that reeling in has to find the tendon, at the least
SNAP = 15.0  # N lost from one reading to the next; a guiding hand takes longer.
_SNAPPED = "; has the tendon snapped?"
_AT_END = (
    " with the winch at the end of its travel; lead the arm back, or raise limits.travel. "
    "If that does not tighten it, the tendon has snapped"
)


class Monitor:
    """Watches for readings that are not numbers, lasting overload and lasting slack."""

    def __init__(self, arm: ArmFile) -> None:
        self._muscles = arm.muscles
        self._overload = arm.limits.overload
        self._reeled_in = -0.95 * arm.limits.travel
        # A hand can outrun a slow winch, so slack that came gradually is given time to go.
        self._reeling_time = max(SLACK_TIME, arm.limits.travel / arm.limits.speed)
        self._tensions = [0.0] * len(arm.muscles)
        self._overloaded_since: dict[str, float] = {}
        self._slack: dict[str, tuple[float, bool]] = {}  # Since when, and whether it came at once.

    def check(self, reading: Reading, *, driven: bool) -> Sequence[Fault]:
        """The body's own faults and those found here. `driven`: the arm is enabled."""
        before, self._tensions = self._tensions, reading.tensions.tolist()
        tensions = self._tensions
        if (
            math.isfinite(sum(reading.lengths.tolist()) + sum(tensions))
            and min(tensions) >= SLACK
            and max(tensions) <= self._overload
        ):
            self._overloaded_since, self._slack = {}, {}
            return reading.faults

        faults, now = list(reading.faults), reading.time
        overloaded, slack = {}, {}
        explained = {fault.muscle for fault in faults if fault.suspect}
        for muscle, length, tension, previous in zip(
            self._muscles, reading.lengths, tensions, before, strict=True
        ):
            if not math.isfinite(length + tension):
                if explained.isdisjoint((muscle, None)):
                    cause = f"the sensors read {length:g} m and {tension:g} N"
                    faults.append(Fault(cause, muscle, suspect=True))
            elif tension > self._overload:
                overloaded[muscle] = self._overloaded_since.get(muscle, now)
                if now - overloaded[muscle] >= OVERLOAD_TIME:
                    cause = f"overload: {tension:.0f} N, not relieved within {OVERLOAD_TIME} s"
                    faults.append(Fault(cause, muscle))
            elif tension < SLACK:
                since, abrupt = self._slack.get(muscle, (now, previous - tension >= SNAP))
                if driven or abrupt:
                    slack[muscle] = since, abrupt
                    if now - since >= (patience := SLACK_TIME if abrupt else self._reeling_time):
                        at_end = not abrupt and length <= self._reeled_in
                        cause = f"slack for {patience:.1f} s{_AT_END if at_end else _SNAPPED}"
                        faults.append(Fault(cause, muscle, suspect=not at_end))
        self._overloaded_since, self._slack = overloaded, slack
        return faults
