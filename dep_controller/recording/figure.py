"""The picture of a recording: traces, spectra and C over time."""

import io
import math
import textwrap
import warnings
from collections import defaultdict
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.recording.recording import Event, Recording, Series

HIGHEST_FREQUENCY = 5.0  # Hz
_WINDOW = 20.0  # s of each stretch whose spectra are averaged
_PIXELS = 1500  # More points than this along an axis would not show.
_MOST_NAMES, _MOST_EVENTS, _EVENT_SLOTS = 16, 2000, 30


def render(recording: Recording, title: str, start: float, end: float, kind: str) -> bytes:
    """A PNG, SVG or PDF of the stretch from `start` to `end`."""
    # Names and notes are text, whatever dollar signs or scripts they hold.
    with mpl.rc_context({"text.parse_math": False, "font.size": 9}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        output = io.BytesIO()
        draw(recording, title, start, end).savefig(output, format=kind, dpi=100)
    return output.getvalue()


def draw(recording: Recording, title: str, start: float = 0, end: float = math.inf) -> Figure:
    """Time runs along the left column; the right one sums each row up."""
    lengths = recording.lengths.between(start, end)
    if len(lengths.time) < 2:
        raise DepError(
            f"fewer than two readings to draw; the recording lasts {recording.lengths.time[-1]:g} s"
        )
    start, end = lengths.time[0], lengths.time[-1]
    tensions, targets, hand, weights = (
        series.between(start, end)
        for series in (recording.tensions, recording.targets, recording.hand, recording.weights)
    )
    rows = [("length", "mm", lengths, 1e3), ("target", "mm", targets, 1e3)]
    rows = [row for row in (*rows, ("tension", "N", tensions, 1.0)) if len(row[2].time) > 1]
    count = len(rows) + bool(len(hand.time)) + bool(len(weights.time))
    figure = Figure(figsize=(14, 1 + 1.9 * count), layout="constrained")
    figure.suptitle(title)
    grid = figure.subplots(count, 2, width_ratios=(3.2, 1), squeeze=False)
    panels = iter(grid)
    for (name, unit, series, scale), (left, right) in zip(rows, panels, strict=False):
        scaled = Series(series.time, scale * series.values)
        lines = left.plot(*_thinned(scaled), linewidth=0.7)
        left.set_ylabel(f"{name}, {unit}")
        right.plot(*spectrum(scaled), linewidth=0.8)
        right.set(xlabel="Hz", ylabel=f"amplitude, {unit}", xlim=(0, HIGHEST_FREQUENCY))
    if len(recording.muscles) <= _MOST_NAMES:
        figure.legend(lines, recording.muscles, loc="outside lower center", ncols=9, frameon=False)
    if len(hand.time):
        _draw_hand(hand, *next(panels))
    if len(weights.time):
        _draw_weights(weights, recording.muscles, end, *next(panels))
    for axes in grid[:, 0]:
        axes.set_xlim(start, end)
    grid[-1, 0].set_xlabel("s")
    _mark([event for event in recording.events if start <= event.time <= end], grid[:, 0])
    return figure


def spectrum(series: Series) -> tuple[Array, Array]:
    """Frequencies in Hz, and each column's amplitude at them, by Welch's method."""
    from scipy.signal import welch

    span = series.time[-1] - series.time[0]
    step = max(float(np.median(np.diff(series.time))), span / (10 * len(series.time)))
    even = series.time[0] + step * np.arange(round(span / step) + 1)
    columns = np.nan_to_num(series.values, posinf=0, neginf=0).T
    window = min(len(even), max(round(_WINDOW / step), 2))
    found = [
        welch(np.interp(even, series.time, each), 1 / step, nperseg=window, scaling="spectrum")
        for each in columns
    ]
    shown = found[0][0] <= HIGHEST_FREQUENCY
    return found[0][0][shown], np.sqrt(2 * np.array([power[shown] for _, power in found]).T)


def _thinned(series: Series) -> tuple[Array, Array]:
    """The least and the greatest value in each pixel, so that no peak is lost."""
    if len(series.time) <= 4 * _PIXELS:
        return series
    starts = np.linspace(0, len(series.time), _PIXELS, endpoint=False).astype(int)
    extremes = [extreme.reduceat(series.values, starts) for extreme in (np.fmin, np.fmax)]
    return series.time[starts].repeat(2), np.stack(extremes, 1).reshape(2 * _PIXELS, -1)


def _draw_hand(hand: Series, left: Axes, right: Axes) -> None:
    centred = 100 * (hand.values - hand.values.mean(0))
    lines = left.plot(*_thinned(Series(hand.time, centred)), linewidth=0.8)
    left.legend(lines, ("forward", "left", "up"), loc="upper right", ncols=3, fontsize=8)
    left.set_ylabel("hand, cm")
    forward, leftward, _ = centred[:: 1 + len(centred) // 50_000].T
    right.plot(-leftward, forward, color="0.3", linewidth=0.4)
    right.set(xlabel="right, cm", ylabel="forward, cm")
    right.set_aspect(1, adjustable="datalim")


def _draw_weights(
    weights: Series, muscles: tuple[str, ...], end: float, left: Axes, right: Axes
) -> None:
    count, matrices = len(muscles), weights.values
    if not matrices[:, :, count:].any():
        matrices = matrices[:, :, :count]
    # Not the greatest: while C is young, a few entries hold all of its norm.
    top = float(np.percentile(np.nan_to_num(abs(matrices), posinf=0).max((1, 2)), 90)) or 1.0
    style: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -top, "vmax": top, "aspect": "auto"}
    moments = np.linspace(weights.time[0], end, _PIXELS)
    shown = weights.time.searchsorted(moments, "right") - 1
    entries = matrices.reshape(len(matrices), -1)[:, :: 1 + matrices[0].size // _PIXELS][shown]
    left.imshow(entries.T, extent=(moments[0], end + 1e-9, count - 0.5, -0.5), **style)
    left.set_ylabel("C, row by row")
    if count <= _MOST_NAMES:
        left.set_yticks(range(count), muscles, fontsize=7)
    image = right.imshow(matrices[-1], **style)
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
