"""Two humanoids that see each other's joint angles."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from dep_controller.experiments.humanoid.measures import (
    IN_STEP,
    MIN_MOTION,
    correlation,
    in_step,
    joint_speeds,
    least_motion,
)
from dep_controller.experiments.humanoid.troupe import Troupe, Tuning
from dep_controller.experiments.metrics import peak_frequency, repetition
from dep_controller.experiments.protocol import Arrays, Changes, Experiment, Outcome, Trial, Verdict
from dep_controller.sim.humanoid_scenes import ropes, stools

# With a short memory the motion keeps changing, so only vision can keep two robots in step.
RESTLESS = Tuning(kappa=1.2, tau=0.2, delay=0.4, lag=0.04, delayed_model=0.0)
STEADY = Tuning(kappa=1.2, tau=0.55, delay=0.2, lag=0.04, delayed_model=-0.5)

VISION_ON = 10.0  # s
LOCKED = (15.0, 20.0)  # s; the end of the first 10 s of vision
LATE = (30.0, 40.0)  # s
SETTLED = (50.0, 60.0)  # s; delayed vision takes longer.
APART = 0.5  # The correlation below which two robots move independently.
ALIEN = 0.1  # The weight of a robot's own sensors.
STRENGTH_LEFT = 0.4
MIN_ADAPTATION = 0.2  # The share of the weak one's loss of speed that the strong one follows.
VISION_DELAYS = (0.4, 0.8, 1.2)  # s
DELAY_TOLERANCE = 0.15  # half periods
REPEATING = 0.9  # The autocorrelation from which a motion counts as a limit cycle.


def _strangers(
    seed: int,
    changes: Changes,
    scene: Callable[[], Any] = ropes,
    tuning: Tuning = RESTLESS,
    vision_delay: float = 0.0,
) -> Troupe:
    """Two robots that have each moved in their own way until vision is due."""
    pair = Troupe(scene(), tuning.settings(changes), seed, vision_delay)
    pair.push()
    pair.run_until(VISION_ON)
    return pair


def _synchrony(sight: int, seed: int, changes: Changes) -> Outcome:
    pair = _strangers(seed, changes)
    pair.look(sight, sight)
    pair.run_until(LOCKED[1])
    pair.look(0, 0)
    pair.run_until(LATE[1])
    locks, late = in_step(pair.angles(*LOCKED)), pair.angles(*LATE)
    left = correlation(late)
    decays = min(locks.margin, 1 - abs(left) / APART, least_motion(late) / MIN_MOTION - 1)
    return pair.outcome([locks, Verdict(left, decays)])


def _imitation(sign: int, own: float, sight: int, seed: int, changes: Changes) -> Outcome:
    pair = _strangers(seed, changes)
    pair.look(sign * sight, sign * sight, own)
    pair.run_until(LOCKED[1])
    return pair.outcome([in_step(pair.angles(*LOCKED), sign)])


def _blindfold(sight: int, seed: int, changes: Changes) -> Outcome:
    pair = _strangers(seed, changes)
    pair.look(1, 1)
    pair.run_until(LOCKED[1])
    pair.look(0, sight)
    pair.push()
    pair.run_until(LATE[1])
    return pair.outcome([in_step(pair.angles(*LATE))])


def _weakened(sight: int, seed: int, changes: Changes) -> Outcome:
    pair = _strangers(seed, changes, stools)
    pair.look(sight, sight)
    pair.run_until(25)
    pair.weaken(1, STRENGTH_LEFT)
    pair.run_until(LATE[1])
    late = pair.angles(*LATE)
    before, _ = joint_speeds(pair.angles(15, 25), pair.rate)
    strong, weak = joint_speeds(late, pair.rate)
    share = float((before - strong) / (before - weak)) if before > weak else 0.0
    adapts = min(share / MIN_ADAPTATION - 1, least_motion(late) / MIN_MOTION - 1)
    speeds = {"speed_before": before, "strong_speed": strong, "weak_speed": weak}
    return pair.outcome([in_step(late), Verdict(share, adapts, speeds)])


def _delayed(delays: Sequence[float], sight: int, seed: int, changes: Changes) -> Outcome:
    """The pair finds its own k. Without sight, one run serves for several delays."""
    pair = _strangers(seed, changes, ropes, STEADY, delays[0])
    pair.look(sight, sight)
    pair.run_until(SETTLED[1])
    late = pair.angles(*SETTLED)
    joints = late.reshape(len(late), -1)
    frequency = peak_frequency(joints, pair.rate)
    repeats = (repetition(joints) - REPEATING) / (1 - REPEATING)
    verdicts = []
    for delay in delays:
        halves = 2 * delay * frequency
        k = max(round(halves) - 1, 0)
        phase = in_step(late, 1 if k % 2 else -1)
        margin = min(phase.margin, repeats, 1 - abs(halves - (k + 1)) / DELAY_TOLERANCE)
        details = {**phase.details, "half_periods": halves, "k": k}
        verdicts.append(Verdict(phase.value, margin, details))
    return pair.outcome(verdicts)


def _plot(events: dict[float, str], axes: Any, _: Trial, trace: Arrays) -> None:
    time, angles = trace["time"], trace["angles"]
    window = max(int(np.searchsorted(time, 2.0)), 2)
    ends = range(window, len(time), max(window // 10, 1))
    axes.plot(time[ends], [correlation(angles[end - window : end]) for end in ends])
    axes.hlines((-IN_STEP, IN_STEP), 0, time[-1], "0.7", ":")
    for moment, name in ({VISION_ON: "vision"} | events).items():
        axes.axvline(moment, color="0.7", linewidth=0.8)
        axes.text(moment, -0.8, f" {name}", size=8, color="0.4")
    axes.set(xlabel="time, s", ylabel="correlation over 2 s", ylim=(-1.05, 1.05))


def _with_control(
    name: str,
    play: Callable[[int, int, Changes], Outcome],
    control: str = "no-vision",
    scene: Callable[[], Any] = ropes,
    parts: tuple[str, ...] = (),
) -> list[Trial]:
    return [
        Trial(name, partial(play, 1), scene, parts=parts),
        Trial(control, partial(play, 0), scene, control=True, parts=parts),
    ]


def _experiment(
    trials: list[Trial],
    events: dict[float, str],
    film: tuple[float, float] = (-3.0, 0.0),
    metric: str = "the correlation of the two robots' joint angles",
    tuning: Tuning = RESTLESS,
) -> Experiment:
    return Experiment(metric, trials, partial(_plot, events), tuning.settings, film=film)


SYNCHRONY = _experiment(
    _with_control("vision", _synchrony, parts=("locks", "decays")), {LOCKED[1]: "off"}, (17, 20)
)
MIRROR = _experiment(_with_control("inverted", partial(_imitation, -1, 1.0)), {})
BLINDFOLD = _experiment(
    _with_control("one-blind", _blindfold, "both-blind"), {LOCKED[1]: "blindfold, push"}
)
WEAKENED = _experiment(
    _with_control("vision", _weakened, scene=stools, parts=("follows", "adapts")),
    {25: "weakened"},
    metric="follows: the correlation of the joint angles; "
    "adapts: the strong one's loss of speed, as a share of the weak one's",
)
ALIEN_BODY = _experiment(
    _with_control("synchrony", partial(_imitation, 1, ALIEN), "synchrony-no-vision")
    + _with_control("mirror", partial(_imitation, -1, ALIEN), "mirror-no-vision"),
    {},
)
_DELAYS = {f"{delay:g}s": delay for delay in VISION_DELAYS}
DELAYED_VISION = _experiment(
    [
        *(Trial(name, partial(_delayed, [delay], 1), ropes) for name, delay in _DELAYS.items()),
        Trial(
            "no-vision", partial(_delayed, VISION_DELAYS, 0), ropes, control=True, parts=(*_DELAYS,)
        ),
    ],
    {},
    tuning=STEADY,
)
