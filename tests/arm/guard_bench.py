import numpy as np

from dep_controller.arm.arm_file import ArmFile, Limits
from dep_controller.arm.body import Reading
from dep_controller.arm.guard import Guard

LIMITS, STIFFNESS = Limits(), 8000.0


class Bench:
    """Two ideal winches on springs, whose far ends the test can move."""

    def __init__(self, enabled=True, stiffness=STIFFNESS, **limits):
        self.time, self.faults = 0.0, ()
        arm = ArmFile(muscles=("left", "right"), stiffness=stiffness, limits=Limits(**limits))
        self.stiffness = np.array(arm.stiffnesses)
        self.lengths, self.paths = np.zeros(2), 100 / self.stiffness
        self.guard = Guard(arm, self.read(), enabled=enabled)

    @property
    def tensions(self):
        return np.maximum(self.stiffness * (self.paths - self.lengths), 0)

    def read(self):
        return Reading(self.time, self.lengths.copy(), self.tensions, np.zeros(2), self.faults)

    def run(self, seconds, wanted=None):
        """Returns the commands."""
        commands = []
        for _ in range(round(seconds * 100)):
            self.time = round(self.time + 0.01, 9)
            self.guard.sense(self.read())
            if wanted is not None:
                self.guard.want(np.array(wanted, float))
            commands.append(self.guard.command())
            if commands[-1] is not None:
                self.lengths = commands[-1].copy()
        return commands
