"""A policy that can go looking for modes by itself."""

from collections import deque

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.policy import Policy
from dep_controller.arrays import Array
from dep_controller.rule.explorer import Explorer
from dep_controller.rule.rhythm import Rhythm
from dep_controller.rule.settings import Settings
from dep_controller.snapshots.snapshot import Snapshot


class ExploringPolicy(Policy):
    """Explores while `exploring` is set and C may learn. New modes collect in `found`."""

    def __init__(
        self,
        arm: ArmFile,
        settings: Settings,
        seed: int | None = None,
        method: type[Explorer] = Explorer,
    ) -> None:
        super().__init__(arm, settings)
        self.found: deque[Snapshot] = deque()
        self.explorer: Explorer | None = None
        self._was_enabled = False
        self._method, self._random = method, np.random.default_rng(seed)
        self._known: list[Rhythm] = []  # Kept while switched off, so that none is found twice.

    @property
    def exploring(self) -> bool:
        """Whether exploration is switched on. Switching it off drops the repellers."""
        return self.explorer is not None

    @exploring.setter
    def exploring(self, on: bool) -> None:
        if on != self.exploring:
            dep = self.controller.dep
            self.explorer = self._method(dep, self._random, self._known) if on else None
            dep.force = self.explorer.repellers if self.explorer else None

    @property
    def searching(self) -> bool:
        """Whether exploration is on, and neither a held arm nor frozen learning makes it wait."""
        return self.exploring and self.controller.settings.learning and not super().paused

    @property
    def paused(self) -> bool:
        """Whether learning waits for the arm, or for the end of a trial."""
        return super().paused or (self.explorer is not None and self.explorer.trying)

    def step(self, lengths: Array, tensions: Array, *, after_gap: bool = False) -> Array:
        """Targets in m for lengths in m and tensions in N."""
        controller = self.controller
        if self._was_enabled and not self.arm_enabled:  # An enable must not bring it back unasked.
            self.exploring = False
        self._was_enabled = self.arm_enabled
        if self.explorer and self.explorer.settings is not controller.settings:
            self._start_over()
        targets = super().step(lengths, tensions, after_gap=after_gap)
        if self.explorer is None:
            return targets
        if after_gap or controller.blending or not self.searching:
            self.explorer.interrupt()
        elif self.explorer.watch(lengths / self.arm.scaling.travel):
            self.found.append(self.capture())
        return targets

    def recall(
        self, snapshot: Snapshot, transition: float = 1.0, *, keep_learning: bool = False
    ) -> list[str]:
        """Whoever asks for one mode does not want to be driven out of it."""
        notes = super().recall(snapshot, transition, keep_learning=keep_learning)
        ended, self.exploring = self.exploring, False
        return notes + ["exploration has ended"] * ended

    def reset(self) -> None:
        """Fade out to C = 0, and drop the repellers."""
        super().reset()
        if self.exploring:
            self._start_over()

    def _start_over(self) -> None:
        self.exploring = False
        self.exploring = True
