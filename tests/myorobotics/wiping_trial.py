"""Teaches each wiping pattern to the emulated arm, and recalls it on a fresh one.

    python tests/myorobotics/wiping_trial.py [SEEDS]

The default duty, gains, limits and preset for hardware, over a pseudo-terminal and in simulated
time. The control recalls the same matrix with each row shuffled.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.workshop import Workshop

from dep_controller.arm.guard import State
from dep_controller.experiments.metrics import Shape, longest_slack
from dep_controller.myorobotics.emulated import GUIDING_FREQUENCY
from dep_controller.rule.settings import Settings
from dep_controller.sim.guide import PATTERNS, lead

SETTINGS = Settings.from_preset("myorobotics")


def teach(pattern, seed):
    """The mode 5 s after the hand lets go, and the tensions while it led."""
    with Workshop(scene="table", seed=seed) as shop:
        drive = shop.drive(settings=SETTINGS).enable()
        drive.run(2 + seed % 3)
        shop.rig.load.guide = lead(pattern, shop.rig.time, 8, GUIDING_FREQUENCY)
        _, tensions = drive.run(8)
        drive.run(5)
        assert drive.guard.state is State.ENABLED, drive.guard.reason
        return drive.policy.capture(), tensions


def recall(snapshot, seed, *, shuffled=False):
    """The pattern 8 to 14 s after the recall, and the tensions."""
    with Workshop(scene="table", seed=seed + 1000) as shop:
        drive = shop.drive(settings=SETTINGS).enable()
        drive.run(1)
        if shuffled:
            np.random.default_rng(seed).permuted(snapshot.weights, axis=1, out=snapshot.weights)
        drive.policy.recall(snapshot)
        hand, tensions = drive.run(14)
        assert drive.guard.state is State.ENABLED, drive.guard.reason
        return Shape.of(hand[-600:]), tensions


def main(seeds="3"):
    print("pattern        recalled  shuffled  RMS cm  slack s: led, free  peak N")
    for pattern in PATTERNS:
        hits, rows = Counter(), []
        for seed in range(int(seeds)):
            snapshot, led = teach(pattern, seed)
            shape, free = recall(snapshot, seed)
            hits["recalled"] += shape.pattern == pattern
            hits["shuffled"] += recall(snapshot, seed, shuffled=True)[0].pattern == pattern
            slack = longest_slack(led, 100), longest_slack(free, 100)
            rows.append((shape.size * 100, *slack, max(led.max(), free.max())))
        _, led, free, peak = np.max(rows, axis=0)
        print(
            f"{pattern:14} {hits['recalled']:5}/{seeds:2} {hits['shuffled']:6}/{seeds:2} "
            f"{np.median(rows, axis=0)[0]:7.1f} {led:12.2f} {free:5.2f} {peak:7.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
