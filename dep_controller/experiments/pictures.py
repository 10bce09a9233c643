"""The figure and the animation of a finished experiment."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from dep_controller.experiments.catalogue import experiment_named
from dep_controller.experiments.film import FRAME_TIME, Clip, animate
from dep_controller.experiments.grid import describe
from dep_controller.experiments.protocol import Arrays, Experiment, Trial
from dep_controller.files import blame

_COLUMNS = 4
_MOST_BARS = 200


def draw(summary: dict[str, Any], out: Path) -> None:
    """Write figure.png and animation.gif. Each trial is shown by its first run, good or bad."""
    experiment = experiment_named(summary["experiment"])
    examples: list[tuple[Trial, Arrays]] = []
    for trial in experiment.trials:
        runs = (r for r in summary["runs"] if r["condition"] in trial.conditions and r["trace"])
        if run := next(runs, None):
            with np.load(out / run["trace"]) as trace:
                examples.append((trial, dict(trace)))
    with blame(out):
        _figure(summary, experiment, examples).savefig(out / "figure.png", dpi=80)
        if examples:
            animate([_clip(experiment, *example) for example in examples], out / "animation.gif")


def _title(trial: Trial) -> str:
    return f"control: {trial.name}" if trial.control else trial.name


def _figure(
    summary: dict[str, Any], experiment: Experiment, examples: list[tuple[Trial, Arrays]]
) -> Figure:
    conditions = summary["conditions"][:_MOST_BARS]
    rows = max(math.ceil(len(examples) / _COLUMNS), 1)
    heights = 0.9 + 0.2 * len(conditions), 2.5 * rows
    figure = Figure(figsize=(11, sum(heights)), layout="constrained")
    halves = figure.add_gridspec(2, height_ratios=heights)
    top, bottom = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    _rates(top.add_subplot(title=summary["experiment"]), conditions, len(summary["grid"]) > 1)
    for index, (trial, trace) in enumerate(examples):
        axes = bottom.add_subplot(rows, math.ceil(len(examples) / rows), index + 1)
        axes.set_title(_title(trial), size=10)
        experiment.plot(axes, trial, trace)
    return figure


def _rates(axes: Any, conditions: list[dict[str, Any]], with_settings: bool) -> None:
    places = range(len(conditions))
    bars = axes.barh(
        places,
        [each["passed"] / each["runs"] for each in conditions],
        color=["0.65" if each["control"] else "C0" for each in conditions],
    )
    axes.bar_label(bars, [f" {each['passed']}/{each['runs']}" for each in conditions], size=9)
    axes.plot([each["target"] for each in conditions], places, "k|")
    names = [
        f"{each['condition']} {describe(each['settings']) * with_settings}" for each in conditions
    ]
    axes.set_yticks(places, names, size=9)
    axes.set(xlim=(0, 1.1), ylim=(len(conditions) - 0.4, -0.6))
    axes.set_xlabel("share of runs that pass; controls in grey; the mark is the target")


def _clip(experiment: Experiment, trial: Trial, trace: Arrays) -> Clip:
    time = trace["time"]
    start, end = (time[0 if moment > 0 else -1] + moment for moment in experiment.film)
    rows = np.searchsorted(time, np.arange(start, end, FRAME_TIME) - 1e-6)
    return Clip(_title(trial), trial.stage(), trace["pose"][np.minimum(rows, len(time) - 1)])
