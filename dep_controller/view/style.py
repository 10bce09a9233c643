"""The page's colours."""

import matplotlib as mpl
import numpy as np
from numpy.typing import NDArray

from dep_controller.arm.arm_file import Limits
from dep_controller.arrays import Array

RED, AMBER, GREEN, GREY = "#d6232a", "#b86e00", "#1f8a3b", "#6b7280"
FULL_TENSION = Limits().max_tension  # N at the end of the colour scale
SHEET = """<style>
.dep { padding: 0.1em 0.9em 0.5em; font-size: 0.8rem; line-height: 1.45; overflow-wrap: anywhere }
.dep-scale { display: flex; gap: 0.6em; align-items: center; white-space: nowrap }
.dep-scale i { flex: 1; height: 0.6em; border-radius: 0.3em }
</style>"""

_TENSION = mpl.colormaps["turbo"].with_extremes(bad=GREY)
_WEIGHT = mpl.colormaps["RdBu_r"]


def muscle_colour(index: int) -> str:
    """The same as in `dep plot`."""
    return mpl.colors.to_hex(mpl.colormaps["tab10"](index % 10))


def tension_colours(tensions: Array) -> NDArray[np.uint8]:
    """RGB. A muscle with no reading is grey."""
    shares = 0.08 + 0.84 * np.clip(tensions / FULL_TENSION, 0, 1)  # Both ends are near black.
    return np.asarray(_TENSION(shares, bytes=True))[..., :3]


def weight_colours(shares: Array) -> NDArray[np.uint8]:
    """RGB for values from -1 to 1."""
    return np.asarray(_WEIGHT(0.5 + shares / 2, bytes=True))[..., :3]


def scale_bar(low: str, colours: NDArray[np.uint8], high: str) -> str:
    """HTML for a colour scale."""
    stops = ",".join(f"#{bytes(colour).hex()}" for colour in colours)
    bar = f'<i style="background:linear-gradient(to right,{stops})"></i>'
    return f'<div class="dep-scale">{low}{bar}{high}</div>'
