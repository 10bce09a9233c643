"""Turning a wheel: after a push, after a reversal by hand, and at another tempo."""

import math
from functools import partial
from typing import Any

from dep_controller.experiments.arm.family import Subject, check, stage
from dep_controller.experiments.loop import Trace
from dep_controller.experiments.protocol import Arrays, Changes, Experiment, Outcome, Trial, Verdict
from dep_controller.sim.guide import turn
from dep_controller.sim.scenes import WHEEL_PLANES, wheel

PUSH = 9  # revolutions
COASTING, MEASURING = 10.0, 10.0  # s after letting go
MIN_RATE = 0.5  # rev/s
LONGER_DELAY = 1.25  # times the first
MOST_RATE_LEFT = 0.9  # The share of its rate that the wheel may keep at the longer delay.


def _wheel(plane: str, control: str, seed: int, changes: Changes) -> Outcome:
    subject = Subject.draw(seed, changes)
    if control == "kappa-0":
        subject = subject.changed(kappa=0)
    loop = subject.loop(wheel(plane), blind=control == "blind")
    traces: list[Trace] = []
    physics = loop.body.physics

    def rate_alone() -> float:
        traces.extend((loop.run(COASTING), loop.run(MEASURING)))
        angle = traces[-1].pose[:, -1]
        return float(angle[-1] - angle[0]) / (math.tau * MEASURING)

    def rate_after_push(sign: int) -> float:
        seconds = PUSH / subject.rhythm
        physics.guide = turn(plane, physics.time, seconds, sign * subject.rhythm)
        traces.append(loop.run(seconds))
        return sign * rate_alone()

    first = 1 if seed % 2 else -1
    pushed, reversed_ = rate_after_push(first), rate_after_push(-first)
    loop.policy.controller.configure(delay=min(LONGER_DELAY * subject.settings.delay, 10))
    slowed = -first * rate_alone()

    kept, turned_back = pushed / MIN_RATE - 1, reversed_ / MIN_RATE - 1
    still_turning = slowed * LONGER_DELAY / MIN_RATE - 1
    slower = (MOST_RATE_LEFT - slowed / max(reversed_, MIN_RATE)) / (1 - MOST_RATE_LEFT)
    verdicts = [
        Verdict(pushed, kept),
        Verdict(reversed_, min(kept, turned_back)),  # Only a wheel that turns can be reversed.
        Verdict(slowed, min(turned_back, still_turning, slower), {"before": reversed_}),
    ]
    return subject.outcome(loop, traces, verdicts)


def _plot(axes: Any, _: Trial, trace: Arrays) -> None:
    axes.plot(trace["time"], trace["object"][:, 0] / math.tau)
    axes.set(xlabel="time, s", ylabel="revolutions", ylim=(-30, 30))


WHEEL = Experiment(
    metric="the wheel's rate in the direction of the last push, rev/s",
    trials=[
        Trial(
            f"{plane}-{control}" if control else plane,
            partial(_wheel, plane, control),
            stage(wheel(plane)),
            control=bool(control),
            parts=("pushed", "reversed", "slowed"),
        )
        for plane in WHEEL_PLANES
        for control in ("", "kappa-0", "blind")
    ],
    plot=_plot,
    check=check,
    film=(27.0, 31.0),
)
