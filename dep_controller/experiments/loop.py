"""The loop of the ROS graph in one process: the same body, policy and guard."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.guard import Guard, State
from dep_controller.arm.policy import Policy
from dep_controller.arrays import Array
from dep_controller.experiments.protocol import DivergedError
from dep_controller.rule.settings import Settings
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.body import SimulatedBody, Winches
from dep_controller.sim.guide import lead
from dep_controller.sim.model import ArmModel
from dep_controller.sim.mujoco_physics import MujocoPhysics
from dep_controller.sim.scenes import Scene, scene_named


class Trace(NamedTuple):
    """One row per control step."""

    time: Array
    targets: Array
    lengths: Array
    tensions: Array
    hand: Array
    pose: Array  # All joint coordinates, laid out like `qpos` of the model.

    @classmethod
    def joined(cls, traces: Iterable[Self]) -> Self:
        """One trace after the other."""
        return cls(*map(np.concatenate, zip(*traces, strict=True)))


class Loop:
    """A simulated arm under DEP, with no ROS."""

    def __init__(self, body: SimulatedBody, arm: ArmFile, settings: Settings) -> None:
        self.body = body
        self.policy = Policy(arm, settings)
        self.guard = Guard(arm, body.read(), enabled=True)
        self._unguarded: Winches | None = None
        self._unguarded_lengths = self.guard.reading.lengths

    @classmethod
    def in_mujoco(
        cls,
        scene: str | Scene = "table",
        seed: int = 0,
        settings: Settings | None = None,
        arm: ArmFile | None = None,
        anatomy: Anatomy | None = None,
    ) -> Self:
        """The loop of `dep run --arm mujoco`."""
        arm = arm or ArmFile()
        scene = scene_named(scene) if isinstance(scene, str) else scene
        model = ArmModel.build(arm, scene, anatomy or Anatomy(), seed)
        return cls(SimulatedBody(MujocoPhysics(model), seed), arm, settings or Settings())

    def hide_guard(self) -> None:
        """Show the rule the lengths that its own targets would give, without the guard's part."""
        self._unguarded = Winches(self.body.physics.arm.anatomy, seed=0)

    def run(self, seconds: float) -> Trace:
        """Let time pass. Raises DivergedError if the physics diverges."""
        body, guard, policy, physics = self.body, self.guard, self.policy, self.body.physics
        rate, muscles = policy.controller.settings.rate, len(policy.arm.muscles)
        steps = round(seconds * rate)
        widths = (muscles, muscles, muscles, 3, len(physics.pose))
        trace = Trace(np.empty(steps), *(np.empty((steps, width)) for width in widths))
        times, all_targets, lengths, tensions, hand, pose = trace
        for step in range(steps):
            reading = guard.reading
            policy.arm_enabled = guard.state is State.ENABLED
            if self._unguarded is None:
                targets = policy.step(reading.lengths, reading.tensions)
            else:
                seen = self._unguarded_lengths
                targets = policy.step(seen, reading.tensions)
                speeds = self._unguarded.speeds(targets, seen, 1 / rate)
                self._unguarded_lengths = seen + speeds / rate
            times[step], all_targets[step] = reading.time, targets
            lengths[step], tensions[step] = reading.lengths, reading.tensions
            hand[step], pose[step] = physics.hand, physics.pose
            guard.want(targets)
            if (command := guard.command()) is not None:
                body.write(command)
            body.advance(1 / rate)
            guard.sense(body.read())
            if physics.problem:
                raise DivergedError(physics.problem)
        return trace

    def teach(self, pattern: str, seconds: float = 8.0, **manner: float) -> Trace:
        """Lead the hand along a pattern; `manner` may give its frequency and amplitude."""
        self.body.physics.guide = lead(pattern, self.body.physics.time, seconds, **manner)
        return self.run(seconds)
