"""Wiping a table: patterns taught by hand, and the same patterns recalled from snapshots."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dep_controller.experiments.arm.family import Subject, check, stage
from dep_controller.experiments.loop import Loop, Trace
from dep_controller.experiments.metrics import Shape, speeds
from dep_controller.experiments.protocol import Arrays, Changes, Experiment, Outcome, Trial, Verdict
from dep_controller.sim.guide import PATTERNS
from dep_controller.sim.scenes import SCENES
from dep_controller.snapshots.snapshot import Snapshot

TABLE = SCENES["table"]
PERSISTENCE = 30.0  # s after the release at which a pattern must still be there
SETTLING = 5.0  # s from the release to the snapshot
RECALL_TIME = 15.0  # s for each snapshot
MAX_SURGE = 1.3  # The hand's top speed at a switch, over its top speed in steady motion.
_ANOTHER_DAY = 10**9  # Added to the seed: the same arm, with its central pose set up anew.


def _teach(subject: Subject, pattern: str) -> tuple[Loop, Trace]:
    loop = subject.loop(TABLE)
    return loop, loop.teach(
        pattern, subject.lesson, frequency=subject.rhythm, amplitude=subject.reach
    )


def _window(subject: Subject) -> int:
    """The steps over which a shape is measured: 3 s, or two cycles of a slow rhythm."""
    return round(max(3, 2 / subject.rhythm) * subject.settings.rate)


def _verdict(shape: Shape, pattern: str) -> Verdict:
    margin = shape.margins[pattern]
    return Verdict(margin, margin, shape._asdict() | {"pattern": shape.pattern})


def _wipe(pattern: str, seed: int, changes: Changes) -> Outcome:
    subject = Subject.draw(seed, changes)
    loop, lesson = _teach(subject, pattern)
    alone = loop.run(PERSISTENCE)
    shape = Shape.of(alone.hand[-_window(subject) :])
    return subject.outcome(loop, (lesson, alone), [_verdict(shape, pattern)])


def _unguided(seed: int, changes: Changes) -> Outcome:
    subject = Subject.draw(seed, changes)
    loop = subject.loop(TABLE)
    alone = loop.run(subject.lesson + PERSISTENCE)
    shape = Shape.of(alone.hand[-_window(subject) :])
    return subject.outcome(loop, [alone], [_verdict(shape, pattern) for pattern in PATTERNS])


def _learn(subject: Subject, pattern: str) -> Snapshot:
    loop, _ = _teach(subject, pattern)
    loop.run(SETTLING)
    return Snapshot.from_json(loop.policy.capture().to_json())


def _shuffled(snapshot: Snapshot, random: np.random.Generator) -> Snapshot:
    order = random.random(snapshot.C.shape).argsort()
    C, weights = (np.take_along_axis(matrix, order, 1) for matrix in (snapshot.C, snapshot.weights))
    return replace(snapshot, C=C, weights=weights)


def _recall(seed: int, changes: Changes, *, shuffle: bool = False) -> Outcome:
    subject, random = Subject.draw(seed, changes), np.random.default_rng((seed, 8))
    order, window = random.permutation(list(PATTERNS)).tolist(), _window(subject)
    seconds = max(RECALL_TIME, 2 * window / subject.settings.rate)  # A slow rhythm needs longer.
    loop, traces = replace(subject, seed=seed + _ANOTHER_DAY).loop(TABLE), []
    for pattern in order:
        snapshot = _learn(subject, pattern)
        loop.policy.recall(_shuffled(snapshot, random) if shuffle else snapshot)
        traces.append(loop.run(seconds))

    shapes = [Shape.of(trace.hand[-window:]) for trace in traces]
    paces = [speeds(trace.hand, subject.settings.rate) for trace in traces]
    steady = np.array([pace[-window:].max() for pace in paces])
    switching = np.array([pace[:-window].max() for pace in paces[1:]])
    surge = float((switching / (np.maximum(steady[:-1], steady[1:]) + 1e-9)).max())
    margins = [shape.margins[pattern] for shape, pattern in zip(shapes, order, strict=True)]
    details = {"order": order, "seen": [shape.pattern for shape in shapes], "surge": surge}
    margin = min(*margins, (MAX_SURGE - surge) / (MAX_SURGE - 1))
    verdict = Verdict(sum(each > 0 for each in margins), margin, details)
    return subject.outcome(loop, traces, [verdict])


def _plot_paths(axes: Any, paths: list[Any]) -> None:
    for path in paths:
        axes.plot(path[:, 1], path[:, 0], linewidth=1)
    axes.set(xlim=(0.3, -0.3), ylim=(0.03, 0.53), aspect=1, xlabel="left, m", ylabel="forward, m")


def _plot_wipe(axes: Any, _: Trial, trace: Arrays) -> None:
    hand, time = trace["hand"], trace["time"]
    axes.plot(hand[:, 1], hand[:, 0], color="0.85", linewidth=0.5)
    _plot_paths(axes, [hand[time > time[-1] - 3]])
    axes.annotate("", hand[-1, 1::-1], hand[-4, 1::-1], arrowprops={"arrowstyle": "-|>"})


def _plot_recall(axes: Any, _: Trial, trace: Arrays) -> None:
    axes.plot(trace["hand"][:, 1], trace["hand"][:, 0], color="0.85", linewidth=0.5)
    _plot_paths(axes, [part[-len(part) // 4 :] for part in np.split(trace["hand"], len(PATTERNS))])


WIPE = Experiment(
    metric="how well the path fits the pattern: above 0 it is one, 1 is perfect",
    trials=[
        *(Trial(pattern, partial(_wipe, pattern), stage(TABLE)) for pattern in PATTERNS),
        Trial("unguided", _unguided, stage(TABLE), control=True, parts=tuple(PATTERNS)),
    ],
    plot=_plot_wipe,
    check=check,
    control_share=0.5,  # Left alone, the arm falls into some pattern anyway.
    film=(-4.0, 0.0),
)

RECALL = Experiment(
    metric="how many of the four patterns came back",
    trials=[
        Trial("recall", _recall, stage(TABLE)),
        Trial("shuffled", partial(_recall, shuffle=True), stage(TABLE), control=True),
    ],
    plot=_plot_recall,
    check=check,
    share=0.9,
    film=(RECALL_TIME - 3, RECALL_TIME + 6),
)
