"""A contact sheet of the hand's paths in a library of modes."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from dep_controller.experiments.explore import Library

_COLUMNS = 6
_VIEWS = {  # The coordinate to the right, its sign, and the one upwards; x is forward and y left.
    "from above": (1, -1, 0),
    "from behind": (1, -1, 2),
    "from the right": (0, 1, 2),
}


def contact_sheet(library: Library, names: Sequence[str]) -> Figure:
    """One panel a mode, all to one scale, from the side that shows most of the motion."""
    modes = library.modes
    rows, columns = math.ceil(len(modes) / _COLUMNS), max(min(len(modes), _COLUMNS), 3)
    figure = Figure(figsize=(1.8 * columns, 2 * rows + 0.7), layout="constrained")
    pairs = [[100 * (path - path.mean(0)) for path in (m.hand, m.recalled)] for m in modes]
    extent = np.concatenate([recalled for _, recalled in pairs]).var(0)
    view = max(_VIEWS, key=lambda name: extent[list(_VIEWS[name][::2])].sum())
    across, sign, up = _VIEWS[view]
    reach = 1.1 * max(abs(path).max() for pair in pairs for path in pair)
    for index, (name, mode, pair) in enumerate(zip(names, modes, pairs, strict=True)):
        axes = figure.add_subplot(rows, columns, index + 1, aspect="equal")
        found, recalled = (path[:, [across, up]] * (sign, 1) for path in pair)
        axes.plot(*found.T, color="0.8", linewidth=3)
        axes.plot(*recalled.T, color="C0", linewidth=1)
        quickest = np.linalg.norm(np.diff(recalled, axis=0), axis=1).argmax()
        arrow = {"arrowstyle": "-|>", "color": "C0", "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", recalled[quickest + 1], recalled[quickest], arrowprops=arrow)
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach), xticks=[], yticks=[])
        minutes, seconds = divmod(round(mode.time), 60)
        axes.set_title(f"{name}, {minutes}:{seconds:02}", size=8)
    figure.suptitle(
        f"{library.scene}, seed {library.seed}: the hand {view}, panels {2 * reach:.0f} cm wide\n"
        "grey: as found; blue: recalled on a fresh arm",
        size=10,
    )
    return figure
