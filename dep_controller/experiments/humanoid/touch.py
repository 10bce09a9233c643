"""Humanoids that feel the ground, a shared wheel or each other, and see nothing."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from dep_controller.experiments.humanoid.measures import MIN_MOTION, least_motion, onsets
from dep_controller.experiments.humanoid.troupe import Troupe, Tuning
from dep_controller.experiments.protocol import Arrays, Changes, Experiment, Outcome, Trial, Verdict
from dep_controller.sim.humanoid import HEIGHT
from dep_controller.sim.humanoid_scenes import arena, ground, wheel

CRAWLING = Tuning(kappa=8.0, tau=0.6, delay=0.24, lag=0.04, delayed_model=-1.0, norm="matrix")
CRANKING = Tuning(kappa=1.5, tau=1.0, delay=0.4, lag=0.04, delayed_model=-1.0)
FIGHTING = Tuning(kappa=1.5, tau=0.3, delay=0.4, lag=0.04, delayed_model=0.0)

NUDGE = 25.0  # N on each limb. A full push can throw the crawler on its back.
LEARNING = 20.0  # s of DEP, from which a control takes its matrix or the size of its noise
CRAWL_TIME, MIN_DISTANCE = 120.0, 3.0  # s, body lengths
MINUTE = 60.0
STEADY_TIME, STRETCH, MIN_RATE = 20.0, 2.0, 0.25  # s, s, rev/s
PAUSE, ROUNDS, MIN_CONTACTS = 0.3, 3, 3  # s between two contacts; contacts in each round


def _start(
    scene: Callable[[], Any], tuning: Tuning, control: str, seed: int, changes: Changes
) -> tuple[Troupe, float]:
    """The troupe, and the moment from which it is under the control's or the rule's command."""
    settings = tuning.settings(changes)
    troupe = Troupe(scene(), settings.changed(kappa=0) if control == "kappa-0" else settings, seed)
    troupe.push(NUDGE)
    if control not in ("shuffled", "noise"):
        return troupe, 0.0
    troupe.run_until(LEARNING)
    if control == "shuffled":
        troupe.shuffle_and_freeze()
    else:
        troupe.switch_to_noise(LEARNING / 2)
    return troupe, LEARNING


def _crawl(control: str, seed: int, changes: Changes) -> Outcome:
    robot, start = _start(ground, CRAWLING, control, seed, changes)
    robot.run_until(start + CRAWL_TIME)
    pose = robot.trace["pose"][round(start * robot.rate) :]
    distance = float(np.linalg.norm(pose[:, :2] - pose[0, :2], axis=1).max()) / HEIGHT
    w, x, y, z = pose[:, 3:7].T
    face_down = float(np.mean(x * z < w * y))  # The pelvis's forward axis points downwards.
    return robot.outcome([Verdict(distance, distance / MIN_DISTANCE - 1, {"face_down": face_down})])


def _joint_wheel(control: str, seed: int, changes: Changes) -> Outcome:
    pair, _ = _start(wheel, CRANKING, control, seed, changes)
    pair.run_until(MINUTE)
    trace, marks = pair.trace, np.arange(MINUTE - STEADY_TIME, MINUTE + STRETCH / 2, STRETCH)
    rates = np.diff(np.interp(marks, trace["time"], trace["pose"][:, -1])) / (math.tau * STRETCH)
    direction = np.sign(rates.sum())
    slowest = float((direction * rates).min())
    motion = least_motion(pair.angles(marks[0], MINUTE))
    margin = min(slowest / MIN_RATE - 1, motion / MIN_MOTION - 1)
    return pair.outcome([Verdict(slowest, margin, {"direction": direction, "motion": motion})])


def _fighters(control: str, seed: int, changes: Changes) -> Outcome:
    pair, _ = _start(arena, FIGHTING, control, seed, changes)
    pair.run_until(MINUTE)
    trace = pair.trace
    contacts = onsets(trace["time"], trace["contacts"][:, 0], PAUSE)
    fewest = int(np.histogram(contacts, ROUNDS, (0, MINUTE))[0].min())
    motion = least_motion(pair.angles(MINUTE / 2, MINUTE))
    margin = min((fewest + 0.5) / MIN_CONTACTS - 1, motion / MIN_MOTION - 1)
    return pair.outcome([Verdict(fewest, margin, {"contacts": len(contacts), "motion": motion})])


def _plot_path(axes: Any, trial: Trial, trace: Arrays) -> None:
    path = trace["pose"][trace["time"] >= LEARNING * trial.control, :2] / HEIGHT
    axes.plot(*(path - path[0]).T)
    goal = MIN_DISTANCE * np.exp(1j * np.linspace(0, math.tau))
    axes.plot(goal.real, goal.imag, ":", color="0.6")
    axes.set_aspect("equal", "datalim")
    axes.set(xlabel="body lengths", ylabel="body lengths")


def _plot_turns(axes: Any, _: Trial, trace: Arrays) -> None:
    axes.plot(trace["time"], trace["pose"][:, -1] / math.tau)
    axes.set(xlabel="time, s", ylabel="revolutions", ylim=(-60, 60))


def _plot_contacts(axes: Any, _: Trial, trace: Arrays) -> None:
    contacts = onsets(trace["time"], trace["contacts"][:, 0], PAUSE)
    axes.plot(trace["time"], np.searchsorted(contacts, trace["time"], "right"))
    axes.set(xlabel="time, s", ylabel="contacts so far", ylim=(-1, max(len(contacts), 30) + 1))


def _trials(
    play: Callable[[str, int, Changes], Outcome], scene: Callable[[], Any], *controls: str
) -> list[Trial]:
    return [
        Trial(control or "dep", partial(play, control), scene, control=bool(control))
        for control in ("", *controls)
    ]


CRAWL = Experiment(
    metric="the greatest distance from the start within 2 minutes, body lengths",
    trials=_trials(_crawl, ground, "shuffled", "noise"),
    plot=_plot_path,
    check=CRAWLING.settings,
    film=(-4.0, 0.0),
)
JOINT_WHEEL = Experiment(
    metric="the wheel's rate in its slowest 2 s between 40 and 60 s, rev/s",
    trials=_trials(_joint_wheel, wheel, "kappa-0", "noise"),
    plot=_plot_turns,
    check=CRANKING.settings,
    film=(-3.0, 0.0),
)
FIGHTERS = Experiment(
    metric="separate contacts between the two, in the third of a minute that has fewest",
    trials=_trials(_fighters, arena, "kappa-0"),
    plot=_plot_contacts,
    check=FIGHTING.settings,
    film=(-5.0, 0.0),
)
