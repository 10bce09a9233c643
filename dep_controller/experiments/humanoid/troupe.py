"""The humanoids of one scene, each with a matrix of its own in one batched `Dep`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec
import mujoco
import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.experiments.protocol import (
    Arrays,
    Changes,
    DivergedError,
    Outcome,
    Verdict,
    settings_from,
)
from dep_controller.rule.coupling import Coupling, Side, summing_model
from dep_controller.rule.dep import Dep
from dep_controller.rule.settings import Settings
from dep_controller.sim.humanoid import JOINTS
from dep_controller.sim.humanoid_scenes import TIME_STEP

START_SPREAD = 0.4  # Of each joint's reach.
BUILD_SPREAD = 0.05  # Each limb's mass and each servo's damping differ by up to this share.
PUSH_FORCE, PUSH_TIME = 100.0, 0.4  # N, s
NOISE_TIME = 0.2  # s for which the noise of a control run is correlated
_LIMBS = ("left_forearm", "right_forearm", "left_shank", "right_shank")


class Tuning(NamedTuple):
    """The settings in which an experiment differs from the paper's rule, at 25 Hz."""

    kappa: float
    tau: float
    delay: float
    lag: float
    delayed_model: float
    norm: str = "row"
    rate: float = 25.0

    def settings(self, changes: Changes) -> Settings:
        """With the user's changes on top. A preset among them replaces the tuning."""
        if "beta" in changes:
            raise DepError("beta: weighs the arm's springs, and a humanoid has none")
        return settings_from(changes, "arm-paper", **{} if "preset" in changes else self._asdict())


class Troupe:
    """A simulation from C = 0. The seed draws the builds, the start poses and every push.

    With a `vision_delay` in s, each of two robots can also sense the other; see `look`.
    """

    def __init__(
        self, model: Any, settings: Settings, seed: int, vision_delay: float | None = None
    ) -> None:
        self.model, self.data, self.rate = model, mujoco.MjData(model), settings.rate
        mujoco.set_mju_user_warning(lambda _: None)  # `run` reports them, and no log is written.
        self.random = np.random.default_rng(seed)
        self._substeps = int(np.ceil(1 / (self.rate * TIME_STEP) - 1e-9))
        model.opt.timestep = 1 / (self.rate * self._substeps)
        self._commands = self.data.ctrl.reshape(-1, JOINTS)
        self._angles = self.data.actuator_length.reshape(-1, JOINTS)
        self._parts: list[dict[str, Array]] = []

        sighted = vision_delay is not None
        inverse = summing_model(JOINTS) if sighted else None
        self.dep = Dep(JOINTS, model=inverse, **msgspec.structs.asdict(settings))
        self._coupling = Coupling(other=Side(0.0, round((vision_delay or 0) * self.rate)))
        self.act: Callable[[Array], Array] = self._act_on_sight if sighted else self.dep.step

        build = self.random.uniform(1 - BUILD_SPREAD, 1 + BUILD_SPREAD, model.nbody + model.nv)
        model.body_mass *= build[: model.nbody]
        model.body_inertia *= build[: model.nbody, None]
        model.dof_damping *= build[model.nbody :]
        mujoco.mj_setConst(model, self.data)
        start = self.random.uniform(-START_SPREAD, START_SPREAD, model.nu)
        joints = model.jnt_qposadr[model.actuator_trnid[:, 0]]
        self.data.qpos[joints] = start / model.actuator_gear[:, 0]
        mujoco.mj_forward(model, self.data)

    def look(self, first: float, second: float, own: float = 1.0) -> None:
        """Set the weight with which each robot sees the other, and that of its own sensors."""
        self._coupling.weights = np.array(own), np.array([[first], [second]], float)

    def weaken(self, robot: int, share: float) -> None:
        """Leave a robot's servos this share of their greatest torque."""
        self.model.actuator_forcerange.reshape(-1, JOINTS, 2)[robot] *= share

    def push(self, force: float = PUSH_FORCE) -> None:
        """Run on while a force in a random direction acts on the first robot's limbs."""
        for limb in _LIMBS:
            direction = self.random.normal(size=3)
            direction /= np.linalg.norm(direction)
            self.data.body(f"a/{limb}").xfrc_applied[:3] = force * direction
        self.run(PUSH_TIME)
        self.data.xfrc_applied[:] = 0

    def run_until(self, moment: float) -> None:
        """Run on until so many s after the start."""
        self.run(moment - self.data.time)

    def run(self, seconds: float) -> None:
        """Run on for so long."""
        model, data, act, substeps = self.model, self.data, self.act, self._substeps
        angles, commands, pose, sensed = self._angles, self._commands, data.qpos, data.sensordata
        steps, start = round(seconds * self.rate), data.time
        xs, ys = np.empty((2, steps, *angles.shape))
        poses, contacts = np.empty((steps, model.nq)), np.empty((steps, len(sensed)))
        for step in range(steps):
            xs[step], poses[step], contacts[step] = angles, pose, sensed
            ys[step] = commands[:] = act(angles)
            mujoco.mj_step(model, data, substeps)
        if data.warning.number.any():
            raise DivergedError(f"the physics blew up after {start:.1f} s")
        time = start + np.arange(steps) / self.rate
        self._parts.append(
            {"time": time, "targets": ys, "angles": xs, "pose": poses, "contacts": contacts}
        )

    def shuffle_and_freeze(self) -> None:
        """From now on, act with the entries of C in a random order."""
        self.dep.configure(learning=False)
        for matrix in self.dep.C:
            matrix[:] = self.random.permutation(matrix.ravel()).reshape(matrix.shape)

    def switch_to_noise(self, seconds: float) -> None:
        """From now on, send each servo noise that is as large as its last `seconds` of commands."""
        recent = self.trace["targets"][-round(seconds * self.rate) :]
        mean, keep = recent.mean(0), np.exp(-1 / (NOISE_TIME * self.rate))
        kick, noise = recent.std(0) * np.sqrt(1 - keep**2), recent[-1] - mean

        def act(_: Array) -> Array:
            noise[:] = keep * noise + kick * self.random.normal(size=noise.shape)
            commands: Array = mean + noise
            return commands

        self.act = act

    @property
    def trace(self) -> Arrays:
        """Everything so far. `angles` and `targets` are (steps, robots, joints), in reaches."""
        return {key: np.concatenate([part[key] for part in self._parts]) for key in self._parts[0]}

    def angles(self, start: float, end: float) -> Array:
        """The sensor values between two moments, (steps, robots, joints)."""
        return self.trace["angles"][round(start * self.rate) : round(end * self.rate)]

    def outcome(self, verdicts: Sequence[Verdict]) -> Outcome:
        """The verdicts, with the trace."""
        return Outcome(verdicts, self.trace)

    def _act_on_sight(self, angles: Array) -> Array:
        return self.dep.step(self._coupling.step(angles, angles[::-1]))
