"""Faults that show in the readings of any body."""

import math
from collections.abc import Sequence

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.body import Fault, Reading

SLACK = 1.0  # N
OVERLOAD_TIME = 0.5  # s that paying out has to bring relief
SLACK_TIME = 0.3  # s that reeling in has to find the tendon


class Monitor:
    """Watches for readings that are not numbers, lasting overload and lasting slack."""

    def __init__(self, arm: ArmFile) -> None:
        self._muscles = arm.muscles
        self._overload = arm.limits.overload
        self._overloaded_since: dict[str, float] = {}
        self._slack_since: dict[str, float] = {}

    def check(self, reading: Reading, *, driven: bool) -> Sequence[Fault]:
        """The body's own faults and those found here. `driven`: the arm is enabled."""
        tensions = reading.tensions.tolist()
        if (
            math.isfinite(np.dot(reading.lengths, reading.tensions))
            and min(tensions) >= SLACK
            and max(tensions) <= self._overload
        ):
            self._overloaded_since = self._slack_since = {}
            return reading.faults

        faults, now = list(reading.faults), reading.time
        overloaded, slack = {}, {}
        for muscle, length, tension in zip(self._muscles, reading.lengths, tensions, strict=True):
            if not math.isfinite(length + tension):
                cause = f"the sensors read {length} m and {tension} N"
                faults.append(Fault(cause, muscle, suspect=True))
            elif tension > self._overload:
                overloaded[muscle] = self._overloaded_since.get(muscle, now)
                if now - overloaded[muscle] >= OVERLOAD_TIME:
                    cause = f"overload: {tension:.0f} N, not relieved within {OVERLOAD_TIME} s"
                    faults.append(Fault(cause, muscle))
            elif tension < SLACK and driven:
                slack[muscle] = self._slack_since.get(muscle, now)
                if now - slack[muscle] >= SLACK_TIME:
                    cause = f"slack for {SLACK_TIME} s while reeling in; has the tendon snapped?"
                    faults.append(Fault(cause, muscle, suspect=True))
        self._overloaded_since, self._slack_since = overloaded, slack
        return faults
