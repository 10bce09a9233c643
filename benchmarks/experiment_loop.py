"""The loop of the experiments against real time, and against MuJoCo's bare stepping."""

import time

import mujoco

from dep_controller.experiments.arm.family import Subject
from dep_controller.sim.scenes import SCENES

SECONDS, REPEATS = 10, 5


def least_cpu_time(work) -> float:
    """Of several tries, in s."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def measure(scene: str) -> None:
    """Time one scene on the body of seed 0."""
    loop = Subject.draw(0, {}).loop(SCENES[scene])
    loop.run(SECONDS)
    whole = least_cpu_time(lambda: loop.run(SECONDS))

    arm = loop.body.physics.arm
    data = mujoco.MjData(arm.model)
    data.act[:] = arm.zero
    steps = round(SECONDS / arm.model.opt.timestep)
    bare = least_cpu_time(lambda: mujoco.mj_step(arm.model, data, steps))
    print(
        f"{scene:15} {SECONDS / whole:4.0f} x real time, {whole / bare:4.1f} x bare MuJoCo "
        f"({whole / SECONDS * 1e4:.0f} and {bare / SECONDS * 1e4:.0f} us a control step)"
    )


if __name__ == "__main__":
    for name in ("free", "table", "wheel-frontal"):
        measure(name)
