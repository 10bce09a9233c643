"""The simulated arm builds its own library of modes, and each is checked on a fresh arm."""

import functools
import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.exploring import ExploringPolicy
from dep_controller.arm.guard import State
from dep_controller.arrays import Array
from dep_controller.errors import DepError, unknown
from dep_controller.experiments.arm.family import Subject
from dep_controller.experiments.loop import Loop
from dep_controller.experiments.metrics import MIN_SIZE, longest_slack
from dep_controller.experiments.protocol import DivergedError
from dep_controller.experiments.spread import HERE, Report, Spread, require_range, silent
from dep_controller.rule.explorer import Explorer
from dep_controller.rule.repellers import distance
from dep_controller.rule.rhythm import ALIKE, DISTINCT, Rhythm
from dep_controller.rule.settings import Settings
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.scenes import scene_named
from dep_controller.snapshots.snapshot import Snapshot

MINUTES = 30.0
RECALL_WINDOWS = 5  # that a recall lasts, of which the last is measured
FRESH = 1_000_000  # The fresh arm's seed lies this much above the explorer's.
KICK = 1.5  # times |C|; the best of 0.7, 1.5, 3 and 10


class _LeftAlone(Explorer):
    """Plain DEP, watched and tried in the same way."""

    def _repel(self) -> None:
        pass


class _Kicked(Explorer):
    """A random matrix is added to C wherever a repeller would be placed."""

    _due = False

    def watch(self, lengths: Array) -> bool:
        if self._due:  # One step later, so that a find is captured as it was tried.
            C, self._due = self._dep.C, False
            C += self._random.normal(0, KICK * distance(C, 0) / math.sqrt(C.size), C.shape)
        return super().watch(lengths)

    def _repel(self) -> None:
        self._due = True


METHODS = {"repellers": Explorer, "kicks": _Kicked, "plain": _LeftAlone}


class Mode(NamedTuple):
    """A rhythm that the explorer found, and what a fresh arm made of it."""

    snapshot: Snapshot
    time: float  # s into the exploration
    hand: Array  # The hand's path just before it was captured.
    recalled: Array  # The fresh arm's.


@dataclass(frozen=True)
class Library:
    """What one exploration found."""

    scene: str
    seed: int
    method: str
    modes: list[Mode]  # Those that count.
    candidates: int  # Rhythms that were new at the muscles.
    seconds: float
    max_tension: float  # N
    longest_slack: float  # s
    fault: str  # Why the guard ended the run early, if it did.

    def as_dict(self) -> dict[str, Any]:
        """Plain data, for JSON."""
        modes = [{"time": m.time, "size": Rhythm.of(m.recalled).size} for m in self.modes]
        return vars(self) | {"modes": modes}


class _Setup(NamedTuple):
    scene: str
    seconds: float
    settings: Settings
    family: bool


def explore(*, seed: int = 0, method: str = "repellers", **options: Any) -> Library:
    """One exploration; `options` are those of `explorations`."""
    return explorations([seed], [method], **options)[0]


def explorations(
    seeds: Iterable[int],
    methods: Iterable[str] = ("repellers",),
    *,
    scene: str = "table",
    minutes: float = MINUTES,
    settings: Settings | None = None,
    family: bool = False,
    spread: Spread = HERE,
) -> list[Library]:
    """One exploration for each method and seed, from C = 0 and with no reset.

    The arm is that of `dep run --seed`, or with `family` that of `dep experiment --seeds`.
    """
    seeds, settings = list(seeds), settings or Settings()
    jobs = [(method, seed) for method in methods for seed in seeds]
    scene_named(scene)
    require_range("minutes", minutes, 0.1, 24 * 60)
    require_range("the number of explorations", len(jobs), 1, 1000)
    for method, seed in jobs:
        require_range("seed", seed, 0, 10**9)
        if method not in METHODS:
            raise unknown("method", method, METHODS)
    if not settings.learning:
        raise DepError("learning: must be true, or there is nothing to explore with")
    setup = _Setup(scene, 60 * minutes, settings, family)
    return spread.map(functools.partial(_explore, setup), jobs)


def _explore(setup: _Setup, job: tuple[str, int], report: Report = silent) -> Library:
    (method, seed), rate = job, setup.settings.rate
    subject = Subject(seed, setup.settings, ArmFile(), Anatomy())
    if setup.family:
        subject = replace(Subject.draw(seed, {}), settings=setup.settings)
    scene, fresh = scene_named(setup.scene), replace(subject, seed=seed + FRESH)
    loop = subject.loop(scene)
    policy = loop.policy = ExploringPolicy(subject.arm, setup.settings, seed, METHODS[method])
    policy.exploring = True
    assert policy.explorer is not None
    window = policy.explorer.window / rate
    modes: list[Mode] = []
    tensions: deque[Array] = deque(maxlen=2)  # Slack may last from one window into the next.
    time = max_tension = slack = 0.0
    candidates = 0
    while time < setup.seconds and loop.guard.state is State.ENABLED:
        try:
            trace = loop.run(min(window, setup.seconds - time))
        except DivergedError:  # The guard has the cause, and the modes so far are kept.
            break
        time = min(time + window, setup.seconds)
        tensions.append(trace.tensions)
        max_tension = float(trace.tensions.max(initial=max_tension))
        slack = max(slack, longest_slack(np.concatenate(tensions), rate))
        while policy.found:  # Captures fall on the ends of windows.
            note = f"explored in the scene {setup.scene}, seed {seed}, after {time:.0f} s"
            snapshot = replace(policy.found.popleft(), note=note)
            candidates += 1
            try:
                recalled = _recall(fresh.loop(scene), snapshot, window)
            except DivergedError:
                continue
            mode = Mode(snapshot, time, trace.hand, recalled)
            if counts(mode, modes):
                modes.append(mode)
        report(time / setup.seconds)
    fault = "" if loop.guard.state is State.ENABLED else loop.guard.reason
    return Library(setup.scene, seed, method, modes, candidates, time, max_tension, slack, fault)


def counts(mode: Mode, others: Iterable[Mode]) -> bool:
    """Whether a recall gave the hand the mode's own pattern, unlike each of the others'."""
    recalled = Rhythm.of(mode.recalled)
    return (
        recalled.beats(MIN_SIZE)
        and recalled.distance(Rhythm.of(mode.hand)) < ALIKE
        and all(recalled.distance(Rhythm.of(other.recalled)) > DISTINCT for other in others)
    )


def _recall(loop: Loop, snapshot: Snapshot, window: float) -> Array:
    loop.policy.recall(snapshot)
    loop.run((RECALL_WINDOWS - 1) * window)
    return loop.run(window).hand
