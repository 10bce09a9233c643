"""The picture of a recording: traces, spectra and C over time."""

import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dep_controller.recording.series import Event
from dep_controller.recording.summary import HIGHEST_FREQUENCY, MOST_CURVES, PIXELS, Summary

_TRACES = {"lengths": ("mm", 1e3), "targets": ("mm", 1e3), "tensions": ("N", 1.0)}
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # Names and notes are text, whatever dollar signs they hold.
    "agg.path.chunksize": 2500,  # A dense curve drawn in one go takes far more time and memory.
}
_MOST_NAMES, _MOST_EVENTS, _EVENT_SLOTS = 16, 2000, 30


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save inside it."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A name in a script that the font lacks.
        yield


def draw(summary: Summary, title: str) -> Figure:
    """Time runs along the left column; the right one sums each row up."""
    names = [name for name in _TRACES if len(np.unique(summary.traces[name].time)) > 1]
    has_hand, has_weights = np.isfinite(summary.path.values).all(1).any(), summary.last_weights.size
    count = len(names) + bool(has_hand) + bool(has_weights)
    figure = Figure(figsize=(14, 1 + 1.9 * count), layout="constrained")
    if len(summary.muscles) > MOST_CURVES:
        title += (
            f": the first {MOST_CURVES} of {len(summary.muscles)} muscles, and in grey the rest"
        )
    figure.suptitle(title)
    grid = figure.subplots(count, 2, width_ratios=(3.2, 1), squeeze=False)
    panels = iter(grid)
    for name, (left, right) in zip(names, panels, strict=False):
        (unit, scale), (time, values) = _TRACES[name], summary.traces[name]
        lines = left.plot(time, scale * values[:, :MOST_CURVES], linewidth=0.7)
        if values.shape[1] > MOST_CURVES:
            left.fill_between(time, *scale * values[:, -2:].T, color="0.8")
        left.set_ylabel(f"{name.removesuffix('s')}, {unit}")
        frequencies, amplitudes = summary.spectra[name].result()
        right.plot(frequencies, scale * amplitudes, linewidth=0.8)
        right.set(xlabel="Hz", ylabel=f"amplitude, {unit}", xlim=(0, HIGHEST_FREQUENCY))
    labels = [muscle[:24] for muscle in summary.muscles] * (len(summary.muscles) <= _MOST_NAMES)
    if labels:
        figure.legend(lines, labels, loc="outside lower center", ncols=9, frameon=False)
    if has_hand:
        _draw_hand(summary, *next(panels))
    if has_weights:
        _draw_weights(summary, labels, *next(panels))
    for axes in grid[:, 0]:
        axes.set_xlim(summary.start, summary.end)
    grid[-1, 0].set_xlabel("s")
    _mark([e for e in summary.events if summary.start <= e.time <= summary.end], grid[:, 0])
    return figure


def _draw_hand(summary: Summary, left: Axes, right: Axes) -> None:
    centre = np.nanmean(summary.path.values, 0)
    lines = left.plot(summary.hand.time, 100 * (summary.hand.values - centre), linewidth=0.8)
    left.legend(lines, ("forward", "left", "up"), loc="upper right", ncols=3, fontsize=8)
    left.set_ylabel("hand, cm")
    forward, leftward, _ = 100 * (summary.path.values - centre).T
    right.plot(-leftward, forward, color="0.3", linewidth=0.4)
    right.set(xlabel="right, cm", ylabel="forward, cm")
    right.set_aspect(1, adjustable="datalim")


def _draw_weights(summary: Summary, labels: list[str], left: Axes, right: Axes) -> None:
    count, (time, entries) = len(summary.muscles), summary.weights
    columns = count * (1 + summary.has_delay)
    entries = entries[:, summary.entries % (2 * count) < columns]
    # Not the greatest: while C is young, a few entries hold all of its norm.
    top = float(np.percentile(np.nan_to_num(abs(entries)).max(1), 90)) or 1.0
    style: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -top, "vmax": top, "aspect": "auto"}
    end = max(summary.end, time[0] * (1 + 1e-9) + 1e-9)
    shown = time.searchsorted(np.linspace(time[0], end, PIXELS), "right") - 1
    left.imshow(entries[shown].T, extent=(time[0], end, count - 0.5, -0.5), **style)
    left.set_ylabel("C, row by row")
    if labels:
        left.set_yticks(range(count), labels, fontsize=7)
    image = right.imshow(summary.last_weights[:, :columns], **style)
    right.set(xlabel="C at the end: sensors now, then delayed", xticks=[], yticks=[])
    right.figure.colorbar(image, ax=right)


def _mark(events: list[Event], column: Any) -> None:
    """Events too close to label apart share a label."""
    start, end = column[0].get_xlim()
    slots: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        slots[int(_EVENT_SLOTS * (event.time - start) / (end - start))].append(event)
    if events:
        column[0].set_title(" ", pad=50)  # Room for the labels.
    times = [event.time for event in events[:_MOST_EVENTS]]
    for axes in column:
        axes.vlines(times, 0, 1, "0.2", ":", linewidth=0.7, transform=axes.get_xaxis_transform())
    for first, *rest in slots.values():
        text = textwrap.shorten(first.text, 32, placeholder="...") + (
            f" (+{len(rest)})" if rest else ""
        )
        place = column[0].get_xaxis_transform()
        label = column[0].text(first.time, 1.03, text, transform=place, rotation=25, size=7.5)
        label.set_in_layout(False)  # A late one would push the columns apart.
