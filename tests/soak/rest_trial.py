"""Lets a taught arm rest in every way that it can, wakes it, and looks for a twitch.

    python tests/soak/rest_trial.py [MINUTES [ARM]]

In one process and in simulated time, with still sensors and with ones that flicker by one count.
ARM is mujoco or emulator. The control enables without the blend-in, and must twitch.
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.workshop import Workshop

from dep_controller.arm import spring
from dep_controller.experiments.loop import Loop
from dep_controller.myorobotics.emulated import GUIDING_FREQUENCY
from dep_controller.rule.settings import Settings
from dep_controller.sim.body import METRES_PER_ENCODER_COUNT
from dep_controller.sim.guide import FREQUENCY, lead, push

TWITCH = 0.001  # m of any winch within WINDOW; at full speed the simulated one makes 16 mm.
WINDOW = 10  # cycles
SETTLING_TIME = 60.0  # s
WAKING_TIME = 0.2  # s; a mode takes seconds to swell, which is no twitch.
TOUCH = np.array([0.0, 10.0, 0.0])  # N, for WAKING_TIME
COUNT = float(spring.tension_at(np.array(1.0)))  # N


def _reset_and_freeze(arm):
    arm.policy.reset()
    arm.set(learning=False)


def _touch(arm):
    arm.physics.guide = push(TOUCH, arm.physics.time + WAKING_TIME)


def _raise_kappa(arm):
    arm.set(kappa=arm.settings.kappa)


def _recall(arm):
    arm.policy.recall(arm.mode)


# How the arm comes to rest, and what ends the rest.
WAYS = {
    "held, enabled": (lambda arm: arm.guard.stop(), lambda arm: arm.enable()),
    "kappa 0, raised": (lambda arm: arm.set(kappa=0), _raise_kappa),
    "kappa 0.7, touched": (lambda arm: arm.set(kappa=0.7), _touch),
    "kappa 0.7, recalled": (lambda arm: arm.set(kappa=0.7), _recall),
    "reset and frozen, thawed": (_reset_and_freeze, lambda arm: arm.set(learning=True)),
}


class Rest(NamedTuple):
    resting: float  # m; the most that a winch made within WINDOW
    waking: float  # m
    drift: float  # m; the most that a winch made in the whole rest
    norm: float  # of C at the end of the rest

    @property
    def passed(self):
        return self.resting < TWITCH and self.waking < TWITCH


class Arm(ExitStack):
    """An arm that has been taught a circle."""

    def __init__(self, body, flicker):
        super().__init__()
        self.settings = Settings.from_preset("myorobotics" if body == "emulator" else "default")
        if body == "emulator":
            shop = self.enter_context(Workshop(scene="table"))
            shop.rig.tap = None
            self.loop, self.physics = shop.drive(settings=self.settings).enable(), shop.rig.load
        else:
            self.loop = Loop.in_mujoco()
            self.physics = self.loop.body.physics
        self.guard, self.policy = self.loop.guard, self.loop.policy
        self._lengths, self._read = [], self.loop.body.read
        self._noise = np.random.default_rng(0) if flicker else None
        self.loop.body.read = self._sense
        frequency = GUIDING_FREQUENCY if body == "emulator" else FREQUENCY
        self.physics.guide = lead("clockwise", self.physics.time, 8, frequency)
        self.run(13)
        self.mode = self.policy.capture()

    def set(self, **changes):
        self.policy.controller.configure(**changes)

    def enable(self):
        self.guard.enable(self.loop.body.prepare)

    def run(self, seconds):
        """The winches' lengths in each cycle."""
        self._lengths = []
        self.loop.run(seconds)
        assert not self.guard.latched, self.guard.reason
        return np.array(self._lengths)

    def _sense(self):
        reading = self._read()
        self._lengths.append(reading.lengths)
        if self._noise is None:
            return reading
        lengths, tensions = self._noise.random((2, len(reading.lengths))) < 0.5
        return reading._replace(
            lengths=reading.lengths + lengths * METRES_PER_ENCODER_COUNT,
            tensions=reading.tensions + tensions * COUNT,
        )


def quickest(lengths):
    return float(abs(lengths[WINDOW:] - lengths[:-WINDOW]).max())


def rest(way, seconds, *, flicker, body="mujoco"):
    lull, wake = way
    with Arm(body, flicker) as arm:
        lull(arm)
        arm.run(SETTLING_TIME)
        lengths = arm.run(seconds)
        norm = float(abs(arm.policy.controller.dep.C).max())
        wake(arm)
        waking = quickest(arm.run(WAKING_TIME)) - (giving_way(body) if wake is _touch else 0)
        return Rest(quickest(lengths), waking, float(np.ptp(lengths, axis=0).max()), norm)


def giving_way(body):
    """What the guard alone does to keep the tendons taut under the touch."""
    with Arm(body, flicker=False) as arm:
        arm.set(kappa=0)
        arm.run(SETTLING_TIME)
        _touch(arm)
        return quickest(arm.run(WAKING_TIME))


def control(body="mujoco"):
    with mock.patch("dep_controller.arm.guard.BLEND_IN", 1e-9):
        return rest(WAYS["held, enabled"], 1, flicker=False, body=body)


def show(name, result, failed):
    resting, waking, drift = (1000 * value for value in result[:3])
    print(
        f"{name:35} {resting:21.3f} {waking:7.3f} {drift:9.3f} {result.norm:13.0e}",
        "FAILED" * failed,
        flush=True,
    )
    return failed


def main(minutes="60", body="mujoco"):
    print(f"{'rest, its end, sensors':35}  mm in 0.1 s: resting  waking  drift mm  largest of C")
    result = control(body)
    failed = show("control: held, no blend-in", result, result.passed)
    for name, way in WAYS.items():
        for flicker in (False, True):
            result = rest(way, 60 * float(minutes), flicker=flicker, body=body)
            failed |= show(
                f"{name}, {'flicker' if flicker else 'still'}", result, not result.passed
            )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
