"""Injects each fault into a moving arm at random moments, and times the hold.

    python tests/myorobotics/fault_trial.py [RUNS [FAULT ...]]

The driver, the guard and DEP run against the emulator and the MuJoCo arm, over a pseudo-terminal
and in simulated time. When a fault meets its definition is judged on the emulator's true state.
"""

import math
import random
import struct
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.workshop import PERIOD, Workshop

from dep_controller.arm import monitor
from dep_controller.arm.guard import State
from dep_controller.myorobotics.spring_watch import UNANSWERED
from dep_controller.myorobotics.winch import RUNAWAY
from dep_controller.rule.settings import Settings
from dep_controller.sim.guide import lead

DEADLINE = 0.120  # s
METRES_PER_COUNT = 2 * math.pi * 0.0045 / 108_544
COUNTS_PER_RAD = 27_136 / (2 * math.pi)

# The emulator's command, and words that the message must have.
FAULTS = {
    "reboot": "fell silent",
    "silence": "fell silent",
    "silence-act": "position frames",
    "silence-spring": "spring frames",
    "encoder-jump": "encoder jumped",
    "reverse": "reversed feedback",
    "snap": "snapped",
    "stick-spring": "sensor",
    "jam": "overload",
    "unplug": "unplugged",
    "kill-controller": "no motor_targets",
}


class Run(NamedTuple):
    after_definition: float  # s until the hold
    after_injection: float  # s
    named: bool  # Whether the message has the muscle and the cause.
    furthest_target: float  # m from the true central pose
    travel: float  # m that the faulty winch made after the injection
    drift: float  # m that any sound winch made in the last 0.3 s, 2.7 s into the hold

    @property
    def passed(self):
        held = self.after_injection >= 0 and self.after_definition <= DEADLINE + 1e-9
        return held and self.named and self.furthest_target <= 0.045 + 2e-4 and self.drift < 5e-4


def run_once(fault, seed):
    draw = random.Random(f"{fault} {seed}")
    with Workshop(scene="table", seed=seed) as shop:
        rig, muscle = shop.rig, draw.choice(shop.arm.muscles)
        drive = shop.drive(settings=Settings.from_preset("myorobotics")).enable()
        targets = _watch_targets(rig)
        rig.load.guide = lead(draw.choice(("clockwise", "anticlockwise")), rig.time, 3, 0.4)
        drive.run(draw.uniform(3, 5))
        rig.step(draw.choice((0, 0.002, 0.004, 0.006, 0.008)))
        assert drive.guard.state is State.ENABLED, drive.guard.reason

        start, injected = rig.winches[muscle].length, rig.time
        defined = _inject(fault, muscle, shop, drive)
        met = math.inf
        while drive.guard.state is State.ENABLED and rig.time < injected + 5:
            drive.step()
            met = min(met, defined())
        held, reason = rig.time, drive.guard.reason
        drive.run(2.4)
        before = rig.lengths
        drive.run(0.3)
        sound = [name != muscle for name in shop.arm.muscles]
        subject = {"unplug": shop.port, "kill-controller": ""}.get(fault, muscle)
        return Run(
            held - min(met, held),
            held - injected,
            FAULTS[fault] in reason and subject in reason,
            max(targets),
            abs(rig.winches[muscle].length - start),
            float(abs(rig.lengths - before)[sound].max()),
        )


def _watch_targets(rig):
    """A list that fills with how far each target lies from the true central pose."""
    boards, targets = {board.config.reference_id: board for board in rig.boards.values()}, []

    def tap(_, frame_id, data):
        if (board := boards.get(frame_id)) and board.state != "off":
            counts = struct.unpack("<f", data)[0] * COUNTS_PER_RAD - board.winch.count
            targets.append(abs(board.winch.length - counts * METRES_PER_COUNT))

    rig.tap = tap
    return targets


def _inject(fault, muscle, shop, drive):
    """Returns a function to call on each cycle: when the definition was met, or infinity."""
    rig, now = shop.rig, shop.rig.time
    if fault == "kill-controller":
        drive.controller_is_alive = False
    else:
        rig.do(fault, *[muscle] * (fault != "unplug"))
    if fault == "jam":
        return lambda: now + monitor.OVERLOAD_TIME
    if fault == "snap":
        abrupt = drive.guard.reading.tensions[shop.arm.muscles.index(muscle)] >= monitor.SNAP
        limits = shop.arm.limits
        return lambda: now + (monitor.SLACK_TIME if abrupt else limits.travel / limits.speed)
    if fault == "stick-spring":
        winch = rig.winches[muscle]
        start = winch.length
        return lambda: rig.time if abs(winch.length - start) >= UNANSWERED else math.inf
    if fault != "reverse":
        return lambda: now
    board = rig.boards[muscle]
    counts, astray = [board.winch.count], [0.0]

    def ran_away():
        counts.append(board.winch.count)
        step, error = counts[-1] - counts[-2], board.reference * COUNTS_PER_RAD - counts[-1]
        astray[0] = astray[0] + abs(step) * METRES_PER_COUNT if step * error <= 0 else 0.0
        return rig.time - PERIOD if astray[0] >= RUNAWAY else math.inf

    return ran_away


def main(runs="20", *faults):
    print("fault             passed   worst ms after: definition  injection   target mm  travel mm")
    failed = 0
    for fault in faults or FAULTS:
        results = [run_once(fault, seed) for seed in range(int(runs))]
        worst, passed = Run(*np.max(results, axis=0)), sum(run.passed for run in results)
        print(
            f"{fault:17} {passed:3}/{runs:3} {worst.after_definition * 1000:26.0f} "
            f"{worst.after_injection * 1000:10.0f} {worst.furthest_target * 1000:11.1f} "
            f"{worst.travel * 1000:10.1f}",
            *(f"\n  seed {seed}: {run}" for seed, run in enumerate(results) if not run.passed),
            flush=True,
        )
        failed += len(results) - passed
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
