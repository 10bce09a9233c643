"""The attractor paper's figures."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from dep_controller.attractors.circuit import Circuit
from dep_controller.attractors.repelling import Sweep
from dep_controller.attractors.starts import Basins, Census

_ANGLES = colormaps["hsv"].with_extremes(bad="white")
_MOST_LABELS = 20


def _title(circuit: Circuit, *, kappa: bool = True) -> str:
    gain = rf", $\kappa$ = {circuit.kappa:g}" * kappa
    return rf"n = {circuit.n}{gain}, $\tau$ = {circuit.tau:g}"


def count_figure(curve: Sequence[Census]) -> Figure:
    """The number of attractors against kappa."""
    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.add_subplot(title=_title(curve[0].circuit, kappa=False))
    kappas, counts = zip(*sorted((c.circuit.kappa, len(c.attractors)) for c in curve), strict=True)
    axes.plot(kappas, counts, "o-", drawstyle="steps-mid", markersize=4)
    axes.set(xlabel=r"$\kappa$", ylabel="attractors", ylim=(0, None))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    return figure


def basin_figure(basins: Basins) -> Figure:
    """Each start in the colour of the angle that it ends with."""
    figure = Figure(figsize=(8.6, 6.2), layout="constrained")
    axes = figure.add_subplot(title=_title(basins.circuit), xlabel="$x_1$", ylabel="$x_2$")
    angles = np.array([*(each.angle for each in basins.attractors), np.nan])
    colours = _ANGLES(Normalize(0, 360)(angles % 360))
    colours[0] = (0, 0, 0, 1)  # Red, the paper's colour for x = 0, is too like the slow orbits'.
    half = (basins.x1[1] - basins.x1[0]) / 2
    left, right, bottom, top = np.r_[basins.x1[[0, -1]], basins.x2[[0, -1]]] + [-half, half] * 2
    axes.imshow(
        (255 * colours).astype(np.uint8)[basins.labels],
        origin="lower",
        extent=(left, right, bottom, top),
        interpolation="nearest",
    )
    names = ["x = 0", *(f"{angle:.0f}°" for angle in angles[1:-1]), "unsettled"]
    shown = dict(zip(names, colours, strict=True))
    if not basins.unsettled:
        del shown["unsettled"]
    entries = list(shown.items())[:: len(shown) // _MOST_LABELS + 1]
    figure.legend(
        handles=[Patch(fc=colour, ec="0.5", label=name) for name, colour in entries],
        loc="outside right center",
        title="angle per step",
    )
    return figure


def sweep_figure(run: Sweep) -> Figure:
    """The path of C / |C| through the plane of determinant and trace, and the two over time."""
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    panels = figure.subplot_mosaic([["plane", "trace"], ["plane", "determinant"]])
    steps, determinants, traces = np.array(run.path).T
    plane = panels["plane"]
    plane.set(title=_title(run.circuit), xlabel="determinant", ylabel="trace")
    plane.plot(determinants, traces, color="0.9", linewidth=0.4, zorder=0)
    dots = plane.scatter(determinants, traces, c=steps, s=7)
    figure.colorbar(dots, label="step", format=EngFormatter(sep=""))
    centres = np.linalg.det(run.repellers), run.repellers.trace(0, 1, 2)
    plane.plot(*centres, "o", color="C3", fillstyle="none", label="repellers at the end")
    found = [visit.attractor for visit in run.visits]
    plane.plot([a.determinant for a in found], [a.trace for a in found], "ko", label="attractors")
    plane.legend(fontsize=8)
    for name, values in (("trace", traces), ("determinant", determinants)):
        axes = panels[name]
        axes.plot(steps, values, linewidth=0.6)
        axes.plot([v.step for v in run.visits], [getattr(a, name) for a in found], "ko", ms=4)
        axes.set_ylabel(name)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    for index, visit in enumerate(run.visits[:_MOST_LABELS]):
        attractor, shift = visit.attractor, (2, -10 if index % 2 else 4)
        name = f"{attractor.angle:.0f}°" if attractor.C.any() else "x = 0"
        where = (visit.step, attractor.trace)
        panels["trace"].annotate(name, where, shift, textcoords="offset points", fontsize=7)
    panels["trace"].set_title("first visits")
    panels["determinant"].set_xlabel("step")
    return figure
