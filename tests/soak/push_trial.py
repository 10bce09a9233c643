"""Shoves a vigorously moving arm, with and without bracing, and counts the slack.

    python tests/soak/push_trial.py [ARM [PUSHES]]

In one process and in simulated time. ARM is mujoco or emulator; PUSHES come at each force.
"""

import random
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from soak_arms import InProcess
from soak_script import shove

from dep_controller.experiments.arm.family import LONGEST_SLACK
from dep_controller.nodes.graph import Graph

FORCES = (10, 20, 30, 40, 60)  # N


def _give_way(*_):
    pass


def trial(body, force, pushes, *, bracing):
    """The longest slack and the peak tension of each push."""
    draw, worst = random.Random(force), []
    with ExitStack() as resources:
        if not bracing:
            resources.enter_context(mock.patch("dep_controller.arm.tension._brace", _give_way))
        arm = InProcess(Graph.from_launch({"arm": body}), resources)
        for index in range(pushes):
            if index % 10 == 0:
                vigour = {"kappa": draw.uniform(1.5, 4), "beta": draw.uniform(0, 3)}
                arm.configure(vigour | {"amplitude": 1.0})
                arm.run(3)
            shove(arm, draw, force, draw.randint(3, 8))
            arm.run(draw.uniform(1.5, 2))
            sample = arm.sample()
            worst.append((sample.slack, sample.tension))
            if arm.fault:
                arm.enable()
    return np.transpose(worst)


def main(body="mujoco", pushes="200"):
    print("push N  bracing  too much slack  longest s  peak N")
    for force in FORCES:
        for bracing in (True, False):
            slack, tension = trial(body, force, int(pushes), bracing=bracing)
            count = sum(slack > LONGEST_SLACK)
            print(
                f"{force:6}  {'on' if bracing else 'off':7} {count:11}/{pushes:3} "
                f"{slack.max():10.2f} {tension.max():7.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
