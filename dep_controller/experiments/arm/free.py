"""The arm with nothing to hold: a rhythm out of nothing, and reaching from pose to pose."""

from functools import partial
from typing import Any

import numpy as np

from dep_controller.arrays import Array
from dep_controller.experiments.arm.family import Subject, check, stage
from dep_controller.experiments.metrics import peak_frequency, repetition, speeds, spread
from dep_controller.experiments.protocol import Arrays, Changes, Experiment, Outcome, Trial, Verdict
from dep_controller.sim.scenes import HOME, SCENES

FREE_SPACE = SCENES["free"]
LOW_GAIN = 0.3  # The controls' share of the preset's kappa.

MIN_SIZE = 0.05  # m RMS
BAND = (0.3, 2.0)  # Hz

STILL, DWELL = 0.05, 0.2  # The hand holds a pose if it is slower than this, m/s, for this long, s.
APART = 0.05  # m between two poses
MIN_REACHES, MIN_POSES = 8, 5
MAX_REPETITION = 0.7


def _subject(seed: int, changes: Changes, preset: str, gain: float) -> Subject:
    subject = Subject.draw(seed, changes, preset)
    return subject.changed(kappa=gain * subject.settings.kappa)


def _rhythm(gain: float, seed: int, changes: Changes) -> Outcome:
    subject = _subject(seed, changes, "default", gain)
    loop = subject.loop(FREE_SPACE)
    start, late = loop.run(30), loop.run(10)
    size, frequency = spread(late.hand), peak_frequency(late.hand, subject.settings.rate)
    margin = min(size / MIN_SIZE - 1, frequency / BAND[0] - 1, BAND[1] - frequency)
    return subject.outcome(loop, (start, late), [Verdict(size, margin, {"frequency": frequency})])


def held_poses(hand: Array, rate: float) -> list[Array]:
    """The places at which the hand stays for a moment, each away from the one before."""
    dwell = max(round(DWELL * rate), 1)
    resting = np.convolve(speeds(hand, rate) < STILL, np.ones(dwell), "valid") == dwell
    poses: list[Array] = []
    for step in np.flatnonzero(resting & ~np.append(False, resting[:-1])):
        if not poses or np.linalg.norm(hand[step] - poses[-1]) > APART:
            poses.append(hand[step])
    return poses


def _reaching(gain: float, seed: int, changes: Changes) -> Outcome:
    subject = _subject(seed, changes, "reaching", gain)
    loop = subject.loop(FREE_SPACE)
    start, late = loop.run(10), loop.run(60)
    poses = held_poses(late.hand, subject.settings.rate)
    distinct: list[Array] = []
    for pose in poses:
        if all(np.linalg.norm(pose - other) > APART for other in distinct):
            distinct.append(pose)
    repeats = repetition(late.hand)
    margin = min(
        (len(poses) + 0.5) / MIN_REACHES - 1,
        (len(distinct) + 0.5) / MIN_POSES - 1,
        (MAX_REPETITION - repeats) / (1 - MAX_REPETITION),
    )
    details = {"reaches": len(poses), "poses": len(distinct), "repetition": repeats}
    return subject.outcome(loop, (start, late), [Verdict(spread(late.hand), margin, details)])


def _plot(axes: Any, _: Trial, trace: Arrays) -> None:
    axes.plot(trace["time"], trace["hand"] - HOME, linewidth=0.7, label=["x", "y", "z"])
    axes.set(xlabel="time, s", ylabel="hand, m", ylim=(-0.4, 0.4))
    axes.legend(ncols=3, fontsize=7, loc="upper center")


FREE = Experiment(
    metric="the hand's RMS distance from the centre of its path, m",
    trials=[
        Trial("rhythm", partial(_rhythm, 1), stage(FREE_SPACE)),
        Trial("rhythm-low-kappa", partial(_rhythm, LOW_GAIN), stage(FREE_SPACE), control=True),
        Trial("reaching", partial(_reaching, 1), stage(FREE_SPACE)),
        Trial("reaching-low-kappa", partial(_reaching, LOW_GAIN), stage(FREE_SPACE), control=True),
    ],
    plot=_plot,
    check=check,
    share=0.95,
)
