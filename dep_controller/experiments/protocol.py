"""What an experiment consists of. A module that defines one is listed in catalogue.py."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.rule.settings import Settings

Changes = Mapping[str, Any]  # One point of the user's grid, such as {"kappa": 0.6}.
Arrays = Mapping[str, Array]  # One row per control step; at least `time`, `targets` and `pose`.


class DivergedError(DepError):
    """The physics blew up, so the run shows nothing."""


@dataclass(frozen=True)
class Verdict:
    """How one run did on one condition."""

    value: float  # The experiment's metric.
    # Above 0 exactly if the run passes, and near 1 if it does so with ease. `dep tune` climbs it.
    margin: float
    details: Mapping[str, Any] = field(default_factory=dict)  # Further entries for the summary.


@dataclass(frozen=True)
class Outcome:
    """What one simulation yields."""

    verdicts: Sequence[Verdict]  # In the order of the trial's conditions.
    trace: Arrays
    details: Mapping[str, Any] = field(default_factory=dict)  # They go with every verdict.
    hazard: float = 0.0  # 0 if the body was safe throughout, 1 if clearly not.


@dataclass(frozen=True)
class Trial:
    """One simulation for each seed, judged on one or more conditions."""

    name: str
    play: Callable[[int, Changes], Outcome]  # May raise DivergedError.
    stage: Callable[[], Any]  # The MjModel whose `qpos` the trace's `pose` holds.
    control: bool = False  # It ought to fail.
    # The share of runs that must pass; for a control, the most that may. None: the experiment's.
    share: float | None = None
    parts: tuple[str, ...] = ()  # If there are several verdicts, a name for each.

    @property
    def conditions(self) -> list[str]:
        """The names under which the verdicts are reported."""
        return [f"{self.name}/{part}" for part in self.parts] or [self.name]


def settings_from(changes: Changes, preset: str = "default", **own: Any) -> Settings:
    """The rule's settings: a preset, an experiment's `own` values, then the user's changes."""
    chosen = own | {name: value for name, value in changes.items() if name != "preset"}
    return Settings.from_preset(str(changes.get("preset", preset)), **chosen)


@dataclass(frozen=True)
class Experiment:
    """Trials and their controls."""

    metric: str  # What a verdict's value is, with its unit.
    trials: Sequence[Trial]
    plot: Callable[[Any, Trial, Arrays], None]  # Draws one run on a Matplotlib Axes.
    # Raises DepError for changes that make no sense, before anything runs.
    check: Callable[[Changes], object] = settings_from
    share: float = 0.8
    control_share: float = 0.25
    film: tuple[float, float] = (-6.0, 0.0)  # The s to animate; 0 and less count from the end.

    def share_for(self, trial: Trial) -> float:
        """The least share of passes, or for a control the largest."""
        if trial.share is not None:
            return trial.share
        return self.control_share if trial.control else self.share
