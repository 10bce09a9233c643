"""The controller in an arm's own units: lengths and tensions in, length targets out."""

import msgspec
import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arrays import Array
from dep_controller.rule.controller import SETTING_TRANSITION, Controller
from dep_controller.rule.settings import Settings
from dep_controller.snapshots.snapshot import Snapshot

# After an enable the arm blends in and regains its rhythm; learning that would erase the mode.
RESUME_TIME = 7.0  # s
SETTLING_TIME = 1.5  # s that an arm takes to come to rest


class Policy:
    """Scales readings for the controller, and pauses its learning while the arm is held."""

    def __init__(self, arm: ArmFile, settings: Settings) -> None:
        self.arm, scale = arm, arm.scaling
        self.controller = Controller(len(arm.muscles), settings)
        self.arm_enabled = True
        # NumPy takes twice as long to combine a small array with a float as with an array.
        self._travel, self._pretension, self._force = (
            np.array(value) for value in (scale.travel, scale.pretension, scale.force)
        )
        self._steps_to_resume = 0

    @property
    def paused(self) -> bool:
        """Whether learning waits for the arm."""
        return not self.arm_enabled or self._steps_to_resume > 0

    def step(self, lengths: Array, tensions: Array, *, after_gap: bool = False) -> Array:
        """Targets in m for lengths in m and tensions in N."""
        if not self.arm_enabled:
            has_mode = self.controller.dep.C.any()
            self._steps_to_resume = round(has_mode * RESUME_TIME * self.controller.settings.rate)
        elif self._steps_to_resume:
            self._steps_to_resume -= 1
        commands = self.controller.step(
            *self.normalised(lengths, tensions), paused=self.paused, after_gap=after_gap
        )
        targets: Array = self._travel * commands
        return targets

    def normalised(self, lengths: Array, tensions: Array) -> tuple[Array, Array]:
        """The rule's l and f."""
        return lengths / self._travel, (tensions - self._pretension) / self._force

    def capture(self) -> Snapshot:
        """The present mode; during a transition, the one that it leads to."""
        arm, controller = self.arm, self.controller
        matrices = controller.dep.C.copy(), controller.final_weights.copy()
        return Snapshot(*matrices, arm.muscles, controller.settings, arm.scaling, arm.calibration)

    def recall(
        self, snapshot: Snapshot, transition: float = 1.0, *, keep_learning: bool = False
    ) -> list[str]:
        """Blend over to a stored mode, and say what differs. A refused one changes nothing."""
        snapshot = snapshot.for_muscles(self.arm.muscles)
        before = self.controller.settings
        settings = snapshot.settings.changed(learning=keep_learning)
        self.controller.recall(snapshot.C, snapshot.weights, settings, transition)

        now = msgspec.structs.asdict(self.controller.settings)
        notes = [
            f"{name} changes from {old} to {now[name]}"
            for name, old in msgspec.structs.asdict(before).items()
            if old != now[name] and name != "learning"
        ]
        then = {"calibration": snapshot.calibration, "rate": snapshot.settings.rate}
        today = {"calibration": self.arm.calibration, "rate": before.rate}
        then |= msgspec.structs.asdict(snapshot.scaling)
        today |= msgspec.structs.asdict(self.arm.scaling)
        return notes + [
            f"saved with {name} {then[name]!r}, runs with today's {today[name]!r}"
            for name in then
            if then[name] != today[name]
        ]

    def reset(self) -> None:
        """Fade out to C = 0, and learn again at rest: the dying motion would teach itself."""
        s = self.controller.settings
        moving = self.arm_enabled and self.controller.weights.any()
        seconds = SETTING_TRANSITION + SETTLING_TIME + s.delay + s.lag
        self.controller.reset()
        self._steps_to_resume = round(moving * seconds * s.rate)
