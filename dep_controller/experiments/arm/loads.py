"""Loads with a life of their own: a pendulum, and water in a bottle."""

from functools import lru_cache, partial
from typing import Any

import mujoco
import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arrays import Array
from dep_controller.experiments.arm.family import Subject, check, stage
from dep_controller.experiments.loop import Loop, Trace
from dep_controller.experiments.metrics import MIN_SIZE, peak_frequency, spread
from dep_controller.experiments.protocol import Arrays, Changes, Experiment, Outcome, Trial, Verdict
from dep_controller.sim.guide import push
from dep_controller.sim.scenes import BOTTLE_AXES, HOME, PENDULUM_LENGTHS, bottle, pendulum

MAX_DETUNING = 0.1  # of the pendulum's own frequency
MIN_SWING = 0.1  # rad RMS
MIN_ALIGNMENT = 0.6  # The share of the hand's variance that lies along the bottle.
# `scaling.force` goes with this power of the stiffness. At 1, soft arms shake less reliably.
_FORCE_EXPONENTS = {"pendulum": 1.0, "shaking": 0.5}


def _subject(seed: int, changes: Changes, preset: str) -> Subject:
    """Near the border of instability the springs' gain matters, so it is calibrated."""
    stiffness, nominal = Subject.draw(seed, changes).arm.stiffnesses[0], ArmFile()
    force = nominal.scaling.force * (stiffness / nominal.stiffnesses[0]) ** _FORCE_EXPONENTS[preset]
    return Subject.draw(seed, {"scaling.force": force, **changes}, preset)


def _swing(loop: Loop, trace: Trace) -> Array:
    """The level part of the rod's direction: its angles from the vertical, if they are small."""
    model = loop.body.physics.arm.model
    data = mujoco.MjData(model)
    frame, swing = data.body("load").xmat, np.empty((len(trace.pose), 2))
    for step, pose in enumerate(trace.pose):
        data.qpos[:] = pose
        mujoco.mj_kinematics(model, data)
        swing[step] = -frame[2], -frame[5]
    return swing


@lru_cache(maxsize=1024)  # A trial and its two controls ask for the same one.
def own_frequency(subject: Subject, length: float) -> float:
    """The Hz at which the pendulum rings down on this arm after a tap, with the rule off."""
    loop = subject.changed(kappa=0).loop(pendulum(length))
    loop.body.physics.guide = push(np.array((6.0, 6.0, 0.0)), until=0.3)
    loop.run(0.3)
    return peak_frequency(_swing(loop, loop.run(10)), subject.settings.rate)


def _pendulum(length: float, control: str, seed: int, changes: Changes) -> Outcome:
    subject = _subject(seed, changes, "pendulum")
    loop = subject.loop(pendulum(length, rigid=control == "rigid"), blind=control == "blind")
    start, late = loop.run(35), loop.run(15)
    own, found = own_frequency(subject, length), peak_frequency(late.targets, subject.settings.rate)
    swing = spread(_swing(loop, late))
    margin = min(1 - abs(found / own - 1) / MAX_DETUNING, swing / MIN_SWING - 1)
    details = {"own_frequency": own, "frequency": found, "swing": swing}
    return subject.outcome(loop, (start, late), [Verdict(found / own, margin, details)])


def _shake(direction: str, solid: bool, seed: int, changes: Changes) -> Outcome:
    subject = _subject(seed, changes, "shaking")
    loop = subject.loop(bottle(direction, solid=solid))
    start, late = loop.run(50), loop.run(10)
    size = spread(late.hand)
    alignment = float((late.hand @ BOTTLE_AXES[direction]).var() / (size**2 + 1e-30))
    margin = min((alignment - MIN_ALIGNMENT) / (1 - MIN_ALIGNMENT), size / MIN_SIZE - 1)
    return subject.outcome(loop, (start, late), [Verdict(alignment, margin, {"size": size})])


def _plot_swing(axes: Any, _: Trial, trace: Arrays) -> None:
    late = trace["time"] > trace["time"][-1] - 6
    time, targets = trace["time"][late], trace["targets"][late]
    busiest = targets[:, targets.std(0).argmax()]
    axes.plot(time, 100 * (busiest - busiest.mean()), "0.6", linewidth=1, label="a target, cm")
    for hinge, angles in enumerate(trace["object"][late].T):
        axes.plot(time, angles, "C0", linewidth=1, label=None if hinge else "hinges, rad")
    axes.set(xlabel="time, s", ylim=(-1.2, 1.2))
    axes.legend(ncols=2, fontsize=7, loc="upper center")


def _plot_hand(axes: Any, _: Trial, trace: Arrays) -> None:
    late = trace["time"] > trace["time"][-1] - 6
    axes.plot(trace["time"][late], trace["hand"][late] - HOME, linewidth=1, label=["x", "y", "z"])
    axes.set(xlabel="time, s", ylabel="hand, m", ylim=(-0.2, 0.2))
    axes.legend(ncols=3, fontsize=7, loc="upper center")


PENDULUM = Experiment(
    metric="the frequency of the targets over the pendulum's own",
    trials=[
        Trial(
            f"{length * 100:.0f}cm-{control}".rstrip("-"),
            partial(_pendulum, length, control),
            stage(pendulum(length, rigid=control == "rigid")),
            control=bool(control),
        )
        for control in ("", "rigid", "blind")
        for length in PENDULUM_LENGTHS
    ],
    plot=_plot_swing,
    check=check,
    film=(-3.5, 0.0),
)

SHAKE = Experiment(
    metric="the share of the hand's variance that lies along the bottle",
    trials=[
        Trial(
            f"{direction}-solid" if solid else direction,
            partial(_shake, direction, solid),
            stage(bottle(direction, solid=solid)),
            control=solid,
        )
        for direction in BOTTLE_AXES
        for solid in (False, True)
    ],
    plot=_plot_hand,
    check=check,
    share=0.7,
    film=(-4.0, 0.0),
)
