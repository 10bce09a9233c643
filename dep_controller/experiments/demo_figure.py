"""The picture at the end of the demo."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dep_controller.arm.arm_file import DEFAULT_MUSCLES
from dep_controller.arrays import Array
from dep_controller.experiments.metrics import Shape
from dep_controller.sim.scenes import HOME

JUDGED = 300  # The last three seconds of a path decide its pattern.
_REACH = 30  # cm shown around the central position


class Lesson(NamedTuple):
    """One mode's way from guidance to recall. The paths are the hand's."""

    pattern: str
    guided: Array
    alone: Array
    weights: Array
    recalled: Array

    @property
    def result(self) -> Shape:
        """What the recalled mode settled into."""
        return Shape.of(self.recalled[-JUDGED:])


def draw_lessons(lessons: list[Lesson], path: Path) -> None:
    """One row for each mode."""
    figure = Figure(figsize=(14, 3.3 * len(lessons)), layout="constrained")
    rows = figure.subplots(len(lessons), 4, width_ratios=(1, 1, 1.9, 1), squeeze=False)
    for index, (lesson, axes) in enumerate(zip(lessons, rows, strict=True)):
        _draw_path(axes[0], lesson.guided, f"Guided: {lesson.pattern}", f"C{index}")
        _draw_path(axes[1], lesson.alone, "On its own", f"C{index}")
        _draw_weights(figure, axes[2], lesson.weights)
        _draw_path(axes[3], lesson.recalled, f"Recalled: {lesson.result.pattern}", f"C{index}")
    figure.suptitle("The hand on the table, from above. Bold: the last three seconds.")
    figure.savefig(path, dpi=100)


def _draw_path(axes: Axes, hand: Array, title: str, colour: str) -> None:
    forward, left = 100 * (hand - np.array(HOME)).T[:2]
    axes.plot(-left, forward, color="0.8", linewidth=0.7)
    axes.plot(-left[-JUDGED:], forward[-JUDGED:], color=colour, linewidth=1.8)
    arrow = {"arrowstyle": "-|>", "color": colour, "mutation_scale": 22}
    axes.annotate("", (-left[-1], forward[-1]), (-left[-3], forward[-3]), arrowprops=arrow)
    span = (-_REACH, _REACH)
    axes.set(title=title, xlim=span, ylim=span, xlabel="right, cm", ylabel="forward, cm", aspect=1)


def _draw_weights(figure: Figure, axes: Axes, weights: Array) -> None:
    rows, top = len(weights), abs(weights).max()
    image = axes.imshow(weights, cmap="RdBu_r", vmin=-top, vmax=top)
    axes.axvline(rows - 0.5, color="black", linewidth=1)
    axes.set_xticks([(rows - 1) / 2, (3 * rows - 1) / 2], ["sensors now", "delayed"])
    axes.set_yticks(range(rows), DEFAULT_MUSCLES, fontsize=8)
    axes.set_title("The saved matrix")
    figure.colorbar(image, ax=axes, shrink=0.7)
