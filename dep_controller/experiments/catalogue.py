"""The experiments by name. Loads nothing heavy until one is asked for."""

import pkgutil
from typing import TYPE_CHECKING

from dep_controller.errors import unknown

if TYPE_CHECKING:
    from dep_controller.experiments.protocol import Experiment

# The module under dep_controller.experiments, and the Experiment in it.
EXPERIMENTS = {
    "free": "arm.free:FREE",
    "wipe": "arm.table:WIPE",
    "recall": "arm.table:RECALL",
    "wheel": "arm.wheel:WHEEL",
    "pendulum": "arm.loads:PENDULUM",
    "shake": "arm.loads:SHAKE",
    "crawl": "humanoid.touch:CRAWL",
    "joint-wheel": "humanoid.touch:JOINT_WHEEL",
    "fighters": "humanoid.touch:FIGHTERS",
    "synchrony": "humanoid.sight:SYNCHRONY",
    "mirror": "humanoid.sight:MIRROR",
    "blindfold": "humanoid.sight:BLINDFOLD",
    "weakened": "humanoid.sight:WEAKENED",
    "delayed-vision": "humanoid.sight:DELAYED_VISION",
    "alien-body": "humanoid.sight:ALIEN_BODY",
}


def experiment_named(name: str) -> "Experiment":
    """Look an experiment up."""
    if name not in EXPERIMENTS:
        raise unknown("experiment", name, EXPERIMENTS)
    experiment: Experiment = pkgutil.resolve_name(f"{__package__}.{EXPERIMENTS[name]}")
    return experiment
