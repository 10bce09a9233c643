"""The family of bodies: a seed draws one arm from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import msgspec
import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.guard import State
from dep_controller.errors import unknown
from dep_controller.experiments.loop import Loop, Trace
from dep_controller.experiments.metrics import longest_slack
from dep_controller.experiments.protocol import Changes, Outcome, Verdict, settings_from
from dep_controller.files import blame
from dep_controller.rule.settings import Settings
from dep_controller.schema import convert
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.guide import AMPLITUDE, FREQUENCY
from dep_controller.sim.model import ArmModel
from dep_controller.sim.scenes import Scene

STIFFNESS = (6000.0, 10000.0)  # N/m
WINCH_SPEED = (0.08, 0.16)  # m/s
LATENCY, JITTER = (0.01, 0.03), 0.004  # s
SPREAD = 0.25  # Damping and each mass lie within this share of the nominal arm's.
LESSON = 8.0  # s of guidance at the default tempo
LONGEST_SLACK = 0.05  # s; a run with more counts as a hazard.

_FIRST_JOINT_OF_THE_SCENE = 5  # The shoulder's quaternion and the elbow come before it.


@dataclass(frozen=True)
class Subject:
    """One arm with its calibration and its settings."""

    seed: int
    settings: Settings
    arm: ArmFile
    anatomy: Anatomy

    @classmethod
    def draw(cls, seed: int, changes: Changes, preset: str = "default") -> Self:
        """The seed's arm. Its guard knows its stiffness; the rule knows nothing about it.

        `changes` may name a setting of the rule, `preset`, `body.stiffness`, or any field of
        `Anatomy`, `Scaling` or `Limits` after `body.`, `scaling.` or `limits.`.
        """
        groups: dict[str, dict[str, Any]] = {"body": {}, "scaling": {}, "limits": {}}
        rule = {name: value for name, value in changes.items() if "." not in name}
        for name in changes.keys() - rule.keys():
            group, _, field = name.partition(".")
            if group not in groups:
                raise unknown("group of settings", group, groups)
            groups[group][field] = changes[name]

        random, nominal = np.random.default_rng((seed, 7)), Anatomy()
        body = {
            "stiffness": random.uniform(*STIFFNESS),
            "winch_speed": random.uniform(*WINCH_SPEED),
            "latency": random.uniform(*LATENCY),
            "jitter": JITTER,
        }
        for name in ("damping", "upper_arm_mass", "forearm_mass", "hand_mass"):
            body[name] = getattr(nominal, name) * random.uniform(1 - SPREAD, 1 + SPREAD)
        body |= groups.pop("body")
        arm = convert({"stiffness": body.pop("stiffness"), **groups}, ArmFile)
        with blame("body"):
            anatomy = convert(body, Anatomy)
        return cls(seed, settings_from(rule, preset), arm, anatomy)

    @property
    def rhythm(self) -> float:
        """The Hz at which a person leads this arm: about the tempo that its delay gives it."""
        return 1 / (1 / FREQUENCY + 2 * (self.settings.delay - Settings().delay))

    @property
    def lesson(self) -> float:
        """The s for which a person leads it."""
        return LESSON * FREQUENCY / self.rhythm

    @property
    def reach(self) -> float:
        """The amplitude in m of the lesson. Led any faster, the winches could not take up slack."""
        return min(AMPLITUDE, 0.9 * self.anatomy.winch_speed / self.rhythm)

    def changed(self, **settings: Any) -> Self:
        """The same arm with other settings."""
        return replace(self, settings=self.settings.changed(**settings))

    def loop(self, scene: Scene, *, blind: bool = False) -> Loop:
        """Set the arm up in a scene. Blind, its rule feels neither the springs nor the guard."""
        settings = self.settings.changed(beta=0) if blind else self.settings
        loop = Loop.in_mujoco(scene, self.seed, settings, self.arm, self.anatomy)
        if blind:
            loop.hide_guard()
        return loop

    def outcome(
        self, loop: Loop, traces: Sequence[Trace], verdicts: Sequence[Verdict], **more: Any
    ) -> Outcome:
        """The verdicts, with how safe the tendons were. `more` are further columns to record."""
        trace = Trace.joined(traces)
        slack = longest_slack(trace.tensions, self.settings.rate)
        peak, faulted = float(trace.tensions.max()), loop.guard.state is not State.ENABLED
        body = {"stiffness": self.arm.stiffness, **msgspec.to_builtins(self.anatomy)}
        return Outcome(
            verdicts,
            trace._asdict() | {"object": trace.pose[:, _FIRST_JOINT_OF_THE_SCENE:]} | more,
            {
                "longest_slack": slack,
                "peak_tension": peak,
                "fault": loop.guard.reason,
                "body": body,
            },
            float(faulted or slack > LONGEST_SLACK or peak >= self.arm.limits.overload),
        )


def check(changes: Changes) -> Subject:
    """Refuse changes that make no sense."""
    return Subject.draw(0, changes)


def stage(scene: Scene) -> Callable[[], Any]:
    """The model of the nominal arm in a scene. All arms of the family have its shape."""
    return lambda: ArmModel.build(ArmFile(), scene, Anatomy(), 0).model
