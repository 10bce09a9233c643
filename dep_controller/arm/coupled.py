"""A policy that sees a second arm of the same build."""

from dataclasses import replace

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.exploring import ExploringPolicy
from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.rule.settings import Settings
from dep_controller.rule.sighted import SightedController
from dep_controller.snapshots.snapshot import Snapshot


class CoupledPolicy(ExploringPolicy):
    """Its snapshots are those of one arm. `exploring` must stay off."""

    controller: SightedController

    def __init__(
        self, arm: ArmFile, settings: Settings, weight: float = 1.0, delay: float = 0.0
    ) -> None:
        super().__init__(arm, settings)
        self.controller = SightedController(len(arm.muscles), settings, weight, delay)

    def see(self, lengths: Array, tensions: Array) -> None:
        """Take the partner's lengths in m and tensions in N. Raises DepError if beyond belief."""
        self.controller.see(*self.normalised(lengths, tensions))

    def capture(self) -> Snapshot:
        """The present mode, if it is one that the arm would keep alone."""
        if self.controller.relies_on_partner:
            raise DepError(
                "this mode relies on the partner, and a snapshot holds one arm's; "
                "set partner_weight to 0, let the motion settle, and save then"
            )
        both, own = super().capture(), self.controller.own_columns
        return replace(both, C=own(both.C), weights=own(both.weights))

    def recall(
        self, snapshot: Snapshot, transition: float = 1.0, *, keep_learning: bool = False
    ) -> list[str]:
        """Blend over to a stored mode, and say what differs."""
        notes = super().recall(snapshot, transition, keep_learning=keep_learning)
        return notes + ["the partner is ignored until learning resumes"] * (not keep_learning)
