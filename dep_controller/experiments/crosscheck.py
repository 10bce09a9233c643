"""Whether MuJoCo and Gazebo move the same arm alike."""

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.guard import Guard
from dep_controller.arrays import Array
from dep_controller.experiments.metrics import spread
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.body import SimulatedBody
from dep_controller.sim.gazebo.physics import GazeboPhysics
from dep_controller.sim.model import ArmModel
from dep_controller.sim.mujoco_physics import MujocoPhysics
from dep_controller.sim.scenes import scene_named

PERIOD = 0.01  # s
ENGINES = {"mujoco": MujocoPhysics, "gazebo": GazeboPhysics}


def open_arm(engine: str, scene: str, seed: int, anatomy: Anatomy | None = None) -> SimulatedBody:
    """The default arm on either engine. Close it after use."""
    model = ArmModel.build(ArmFile(), scene_named(scene), anatomy or Anatomy(), seed)
    return SimulatedBody(ENGINES[engine](model), seed)


def scripted_path(body: SimulatedBody, seed: int, seconds: float = 10.0) -> Array:
    """The hand's path, from the start, while each muscle's target is a sine of its own."""
    arm, random = ArmFile(), np.random.default_rng(seed)
    frequencies = random.uniform(0.3, 1.2, len(arm.muscles))
    amplitudes = arm.limits.travel * random.choice((-1, 1), len(arm.muscles))
    body.reset()
    guard, path = Guard(arm, body.read(), enabled=True), []
    for time in np.arange(0, seconds, PERIOD):
        guard.want(amplitudes * np.sin(2 * np.pi * frequencies * time))
        if (command := guard.command()) is not None:
            body.write(command)
        body.advance(PERIOD)
        guard.sense(body.read())
        path.append(body.physics.hand)
    return np.array(path)


def mismatch(reference: Array, other: Array) -> float:
    """The RMS distance between two paths, over the RMS size of the first."""
    return float(np.sqrt(((other - reference) ** 2).sum(1).mean())) / spread(reference)
