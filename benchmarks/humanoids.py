"""Two humanoids under DEP, recording included, against MuJoCo's bare stepping.

The bare run replays the same commands from the same state, in a loop in C, so both do the
same physics.
"""

import copy
import time

import mujoco
import numpy as np
from mujoco import rollout

from dep_controller.experiments.humanoid.sight import RESTLESS
from dep_controller.experiments.humanoid.touch import CRANKING, FIGHTING
from dep_controller.experiments.humanoid.troupe import Troupe
from dep_controller.sim import humanoid_scenes as scenes

SECONDS, REPEATS = 10, 15
STATE = mujoco.mjtState.mjSTATE_FULLPHYSICS


def cpu_time(work, *arguments, **options) -> float:
    """In s."""
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def measure(scene, tuning, *, vision: bool) -> None:
    """Time one scene on seed 0."""
    pair = Troupe(scene(), tuning.settings({}), 0, 0.0 if vision else None)
    pair.look(1, 1)
    pair.run(SECONDS)
    model, state = pair.model, np.empty(mujoco.mj_stateSize(pair.model, STATE))
    steps = round(SECONDS * pair.rate)
    substeps = round(1 / (pair.rate * model.opt.timestep))
    whole, bare = [], []
    for _ in range(REPEATS):
        data = copy.copy(pair.data)
        mujoco.mj_getState(model, data, state, STATE)
        whole.append(cpu_time(pair.run, SECONDS))
        commands = pair.trace["targets"][-steps:].reshape(steps, -1).repeat(substeps, 0)
        bare.append(cpu_time(rollout.rollout, model, data, state, commands))
    ratio = np.median(np.divide(whole, bare))
    ours, floor = (1e6 * np.median(times) / steps for times in (whole, bare))
    print(
        f"{scene.__name__:7} {SECONDS / np.median(whole):4.0f} x real time, "
        f"{ratio:4.2f} x bare MuJoCo ({ours:.0f} and {floor:.0f} us a control step)"
    )


if __name__ == "__main__":
    measure(scenes.ropes, RESTLESS, vision=True)
    measure(scenes.stools, RESTLESS, vision=True)
    measure(scenes.wheel, CRANKING, vision=False)
    measure(scenes.arena, FIGHTING, vision=False)
