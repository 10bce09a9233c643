"""Shoves a vigorously moving arm, with and without bracing and reserve, and counts the slack.

    python tests/soak/push_trial.py [ARM [PUSHES]]

In one process and in simulated time. ARM is mujoco or emulator; PUSHES come at each force.
"""

import random
import sys
import tempfile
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


def trial(body, force, pushes, *, guarded):
    """The longest slack and the peak tension of each push."""
    draw, worst = random.Random(force), []
    with ExitStack() as resources:
        arguments = {"arm": body}
        if not guarded:
            resources.enter_context(mock.patch("dep_controller.arm.tension._brace", _give_way))
            file = Path(resources.enter_context(tempfile.TemporaryDirectory()), "arm.yaml")
            file.write_text("limits: {reserve: 0}")
            arguments["arm_file"] = str(file)
        arm = InProcess(Graph.from_launch(arguments), resources)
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
    print("push N  guarded  too much slack  longest s  peak N")
    for force in FORCES:
        for guarded in (True, False):
            slack, tension = trial(body, force, int(pushes), guarded=guarded)
            count = sum(slack > LONGEST_SLACK)
            print(
                f"{force:6}  {'yes' if guarded else 'control':7} {count:11}/{pushes:3} "
                f"{slack.max():10.2f} {tension.max():7.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
