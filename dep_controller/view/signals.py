"""C as a heat map, and the lengths and tensions over time."""

import base64
import io
from html import escape
from typing import Any

import numpy as np
import viser
from PIL import Image

from dep_controller.view.live import WINDOW, Live
from dep_controller.view.style import (
    FULL_TENSION,
    muscle_colour,
    scale_bar,
    tension_colours,
    weight_colours,
)

MOST_CURVES = 32
_MOST_NAMES = 16
_MAP_HEIGHT, _PLOT_HEIGHT = 135, 180  # px


class Signals:
    """The panel on the left."""

    def __init__(self, gui: viser.GuiApi, live: Live) -> None:
        self._gui, self._live = gui, live
        panel = gui.add_panel()
        self._tab = panel.add_tab("Signals")
        with self._tab:
            self._map = gui.add_html("", order=0)
            colours = tension_colours(np.linspace(0, FULL_TENSION, 12))
            bar = scale_bar("Tendons in 3D: 0", colours, f"{FULL_TENSION:g} N")
            gui.add_html(f'<div class="dep">{bar}</div>', order=9)
        panel.dock_left()
        panel.set_width(370)
        self._muscles: tuple[str, ...] = ()
        self._plots: list[Any] = []

    def draw(self) -> None:
        """Show the present state."""
        live = self._live
        if (weights := live.latest("dep/weights")) is not None:
            self._map.content = heat_map(weights)
        if live.muscles != self._muscles:
            self._muscles = live.muscles
            for plot in self._plots:
                plot.remove()
            self._plots = [self._plot("Length, mm", 1), self._plot("Tension, N", 2)]
        for plot, trace, scale in zip(
            self._plots, (live.lengths, live.tensions), (1e3, 1), strict=False
        ):
            times, values = trace.recent()
            if len(times):
                plot.data = (times, *np.ascontiguousarray(scale * values.T[:MOST_CURVES]))

    def _plot(self, title: str, order: int) -> viser.GuiUplotHandle:
        count = min(len(self._muscles), MOST_CURVES)
        curves: Any = [{"stroke": muscle_colour(index), "width": 1.2} for index in range(count)]
        if count < len(self._muscles):
            title += f" (the first {count} muscles)"
        with self._tab:
            return self._gui.add_uplot(
                data=(np.zeros(1),) * (count + 1),
                series=({}, *curves),
                title=f"{title}, over the last {WINDOW:g} s",
                scales={"x": {"time": False, "auto": False, "range": (-WINDOW, 0)}},
                axes=({"size": 34}, {"size": 40}),
                legend={"show": False},
                cursor={"show": False},
                height=_PLOT_HEIGHT,
                padding=(6, 10, 0, 0),
                order=order,
            )


def heat_map(weights: Any) -> str:
    """HTML. The rows' names have the colours of their curves, and so serve as the legend."""
    if not 0 < len(weights.data) == weights.rows * weights.columns:
        return ""
    matrix = np.nan_to_num(np.reshape(weights.data, (weights.rows, weights.columns)))
    top = max(float(abs(matrix).max()), 0.01)
    png = io.BytesIO()
    Image.fromarray(weight_colours(matrix / top)).save(png, "png")
    names = "".join(
        f'<span style="color:{muscle_colour(index)}">{escape(name)}</span>'
        for index, name in enumerate(weights.muscles if weights.rows <= _MOST_NAMES else ())
    )
    halves = ["sensors now", "delayed"][: weights.columns // weights.rows]
    height = max(_MAP_HEIGHT, 13 * weights.rows if names else 0)
    bar = scale_bar(f"{-top:.2f}", weight_colours(np.linspace(-1, 1, 11)), f"{top:.2f}")
    return f"""<div class="dep" id="dep-weights"><b>C, as it acts</b>
<div style="display:grid;grid-template-columns:fit-content(35%) 1fr;gap:0 0.5em;font-size:11px">
<div style="display:grid;align-items:center;text-align:right;line-height:1;white-space:nowrap;\
overflow:hidden">{names}</div>
<img alt="C" style="width:100%;height:{height}px;image-rendering:pixelated;outline:1px solid #ddd"
 src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"><span></span>
<div><div style="display:flex;justify-content:space-around">\
{"".join(f"<span>{half}</span>" for half in halves)}</div>{bar}</div></div></div>"""
