"""DEP's attractors in a short circuit: their list, their basins, and a sweep through them."""

from dep_controller.attractors.classify import Attractor
from dep_controller.attractors.repelling import Sweep, sweep, sweeps
from dep_controller.attractors.starts import Basins, Census, basins, census, count_curve

__all__ = [
    "Attractor",
    "Basins",
    "Census",
    "Sweep",
    "basins",
    "census",
    "count_curve",
    "sweep",
    "sweeps",
]
